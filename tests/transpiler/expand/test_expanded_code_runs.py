"""Kernels built from derives and macros compute what rustc's do."""

from support.oracle import assert_matches_rustc, needs_rustc

DERIVES = """
use core::hash::{Hash, Hasher};

struct Fnv(u64);
impl Hasher for Fnv {
    fn finish(&self) -> u64 { self.0 }
    fn write(&mut self, bytes: &[u8]) {
        for &b in bytes { self.0 = (self.0 ^ b as u64).wrapping_mul(0x100000001b3); }
    }
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Shape<T> { #[default] Dot, Line(T, u8), Box { r#in: T } }

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u64)]
enum Wide { High = 1 << 63, Low = 1 }

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Only { One(u16) }

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Pair<const N: usize>(i8, Shape<u32>);

fn survey<T: Clone + Ord + Hash>(a: T, b: T) -> u64 {
    let mut hasher = Fnv(1);
    a.hash(&mut hasher);
    let order = (a.cmp(&b) as i8 + 1) as u64;
    hasher.finish() << 8 | order << 4 | ((a < b) as u64) << 2 | ((a.clone() == b) as u64)
}

#[kernel]
pub fn run(input: &[u64], out: &mut [u64]) {
    let (x, y) = (input[0] as u32, input[1] as u32);
    out[0] = survey(Shape::Line(x, 2), Shape::Line(y, 1));
    out[1] = survey(Shape::Box { r#in: x }, Shape::Line(y, 1));
    out[2] = survey(Shape::<u32>::default(), Shape::Dot);
    out[3] = survey(Wide::High, Wide::Low);
    out[4] = survey(Only::One(x as u16), Only::One(y as u16));
    out[5] = survey(Pair::<2>(x as i8 - 3, Shape::Dot), Pair::default());
}
"""

MACROS = """
macro_rules! square { ($e:expr) => { $e * $e } }
macro_rules! count { () => { 0u64 }; ($h:tt $($t:tt)*) => { 1 + count!($($t)*) } }
macro_rules! shadow { ($e:expr) => {{ let x = 100; 'a: loop { break 'a x + $e } }} }
macro_rules! widths { ($($t:ty)*) => { 0 $(+ <$t>::BITS as u64)* } }
macro_rules! name { () => { "bound" } }

fn tail(x: u64) -> u64 { square!(if x > 2 { x } else { 7 }) }

#[kernel]
pub fn run(input: &[u64], out: &mut [u64]) {
    let x = input[0];
    out[0] = square!(x + 1) + tail(x);
    out[1] = count!(a [b c] 1.5) + widths!(u8 i32 usize);
    out[2] = 'a: loop { break shadow!(if x == 3 { break 'a 5 } else { x }) };
    out[3] = matches!(x, 1..=2 | 9 if x != 2) as u64 + input[..=1].len() as u64;
    debug_assert!(x > 50);
    assert_ne!(x, 9, concat!("the ", name!(), " is {:>3}"), input[1]);
    assert!(x<10||input[1]==0);
}
"""


@needs_rustc
def test_derives():
    assert_matches_rustc(DERIVES, [1, 1], [3, 9], [9, 3])


@needs_rustc
def test_macros():
    assert_matches_rustc(MACROS, [1, 1], [3, 9], [9, 3], [11, 1])
