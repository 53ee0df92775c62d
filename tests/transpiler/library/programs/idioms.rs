// The library as kernels use it, where inference and method lookup have the most to do.

use core::cmp::Reverse;
use core::f64;
use core::iter::{StepBy, Sum};
use core::ops::{Add, Mul, Range};
use core::slice::{ChunksExact, Iter};

#[derive(Clone, Copy, Default)]
struct Point(f32, f32);

impl Add for Point {
    type Output = Point;
    fn add(self, other: Point) -> Point { Point(self.0 + other.0, self.1 + other.1) }
}

impl Mul<Point> for f32 {
    type Output = Point;
    fn mul(self, p: Point) -> Point { Point(self * p.0, self * p.1) }
}

impl Sum for Point {
    fn sum<I: Iterator<Item = Point>>(all: I) -> Point { all.fold(Point::default(), Add::add) }
}

struct Shifted<'a>(Iter<'a, u64>, StepBy<Range<u64>>);

impl Iterator for Shifted<'_> {
    type Item = u64;
    fn next(&mut self) -> Option<u64> { Some(self.0.next()? + self.1.next()?) }
}

/// Rust has no stable `div_ceil` for signed integers, so this one must be the one that is called.
trait Rounding { fn div_ceil(self, other: Self) -> Self; }
impl Rounding for i32 { fn div_ceil(self, other: i32) -> i32 { (self + other - 1) / other } }

fn evens(s: &[u64]) -> impl DoubleEndedIterator<Item = u64> + '_ {
    s.iter().copied().filter(|x| x % 2 == 0)
}

fn heads(chunks: ChunksExact<'_, u64>) -> u64 { chunks.map(|chunk| chunk[0]).sum() }
fn total<T: for<'a> Sum<&'a T>>(values: &[T]) -> T { values.iter().sum() }

fn dot<T: Copy + Mul<Output = T> + Sum>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).map(|(&x, &y)| x * y).sum()
}

const TABLE: [u8; 6] = {
    let mut table = *b"abcdef";
    table.swap(0, 5);
    let (left, right) = table.split_at_mut(2);
    left.copy_from_slice(right.split_at(2).1);
    table.reverse();
    table.rotate_left(1);
    table.make_ascii_uppercase();
    table
};

const WORD: Option<u32> =
    u32::from_be_bytes(*TABLE.first_chunk().unwrap()).checked_add("é".len() as u32);

fn degenerate(o: &mut [u64], n: usize) {
    let (mut units, mut nothing) = ([(); 5], [0u64; 0]);
    units.reverse();
    units.swap(0, n);
    nothing.sort();
    see!(o, units.iter().count(), units[n..].chunks(2).len(), units.map(|()| n), units == [(); 5]);
    see!(o, all(units.into_iter().enumerate()), units.get(9), core::mem::take(&mut units[n]));
    see!(o, nothing.iter().max(), nothing.map(|x| x + 1), all(nothing.into_iter()), &nothing[..]);
    see!(o, core::array::from_fn::<u8, 0, _>(|_| 1), 5u32.to_be_bytes().first_chunk::<0>());
}

pub fn run(input: &[u64], o: &mut [u64]) {
    degenerate(o, input[2] as usize);
    see!(o, input.iter().map(|&x| 2.0 * Point(x as f32, 0.1)).sum::<Point>().1, TABLE, WORD);
    see!(o, all(evens(input).rev()), heads(input.chunks_exact(3)), total(input), dot(input, input));
    see!(o, Shifted(input.iter(), (0..9).step_by(2)).skip(1).step_by(2).max());
    see!(o, f64::consts::E, f64::from(3u8), f64::EPSILON);
    see!(o, core::u32::MAX, (-(input[7] as i32)).div_ceil(2));
    let mut floats = [3.0f32, 1.0, 2.0];
    floats.sort_by(f32::total_cmp);
    see!(o, floats, floats.iter().cloned().fold(f32::NEG_INFINITY, f32::max));
    see!(o, floats.iter().enumerate().max_by(|a, b| a.1.partial_cmp(b.1).unwrap()));
    let bytes = input[9].to_le_bytes();
    let [x, y]: [u64; 2] = input[2..4].try_into().unwrap();
    see!(o, u32::from_le_bytes(bytes[..4].try_into().unwrap()), x * y, [9, 0] == bytes[..2]);
    let triangle = (0..x + y).flat_map(|i| (0..i).map(move |j| (i, j)));
    see!(o, all(triangle.filter(|&(i, j)| (i + j) % 2 == 1)));
    see!(o, [[x, 2], [3, y]].iter().flatten().sum::<u64>());
    see!(o, all([Some(x), None].into_iter().flatten()));
    see!(o, input.iter().fold((u64::MAX, 0), |(low, high), &x| (low.min(x), high.max(x))));
    see!(o, input.iter().map(|x| x.pow(2) >> 1).map(u64::count_ones).map(u64::from).sum::<u64>());
    let mut keyed = [(2, 'a'), (1, 'b'), (2, 'c')];
    keyed.sort_by_key(|&(key, _)| Reverse(key));
    see!(o, keyed, (1..).find(|n| n * n > input[19]), (1..=5).product::<u64>());
    let mut ones = [1u64; 7];
    let mut pairs = ones.chunks_exact_mut(2);
    pairs.by_ref().for_each(|pair| pair[0] = 5);
    pairs.into_remainder()[0] = 9;
    see!(o, ones, all(input[..3].into_iter()), input[1..].as_ref().len());
}
