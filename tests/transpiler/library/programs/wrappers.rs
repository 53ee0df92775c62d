// Types that forward to something else, and the impls that only generic code reaches.

use core::borrow::Borrow;
use core::cell::{Cell, Ref, RefCell, RefMut};
use core::marker::PhantomData;
use core::num::{NonZeroI8, NonZeroU8, Saturating, Wrapping};
use core::ops::{AddAssign, BitXor, Deref, Not, RangeBounds, Rem, Shl};
use core::ptr::NonNull;
use core::sync::atomic::{AtomicPtr, AtomicU32, Ordering::*, compiler_fence};

fn operate<T>(mut a: T, b: T) -> T
where T: Copy + AddAssign + BitXor<Output = T> + Not<Output = T> + Rem<Output = T> {
    a += b;
    (a ^ !b) % b
}

fn compare<T: Ord + Clone>(a: T, b: T) -> u64 {
    let tests = [a == b, a != b, a < b, a <= b, a > b, a >= b];
    (tests, a.partial_cmp(&b), a.clone().max(b).cmp(&a)).digest()
}

fn total(values: impl AsRef<[u8]>, extra: impl Borrow<u8>, more: impl Deref<Target = u8>) -> u8 {
    values.as_ref().iter().fold(*extra.borrow() ^ *more, u8::bitxor)
}

fn ends(range: impl RangeBounds<u8>) -> u64 { all((0..9).filter(|x| range.contains(x))) }

fn numbers(o: &mut [u64], a: u8, b: u8) {
    see!(o, operate(a, b | 1));
    see!(o, operate(Wrapping(a as i8), Wrapping(b as i8 | 1)).0, (&a).shl(&3i64));
    see!(o, operate(Saturating(a), Saturating(b | 1)).0, (-Saturating(a as i8)).abs().0);
    see!(o, compare(a, b), compare(&a, &b), compare(a as char, b as char), compare([a, 1], [b, 0]));
    see!(o, compare(Cell::new(a), Cell::new(b)));
    see!(o, compare(core::cmp::Reverse(a), core::cmp::Reverse(b)));
    see!(o, compare((), ()), compare(PhantomData::<f32>, PhantomData), compare(a > 2, b > 2));
    see!(o, total([a, b], a, &b), total(&[a][..], &b, &a));
    see!(o, total("ab", 0, &mut { a }), a.to_owned());
    see!(o, ends(a..b), ends(a..=b), ends(a..), ends(..b), ends(..=b), ends(..));
    see!(o, TryInto::<i8>::try_into(a).ok(), u64::try_from(a).ok(), Into::<f32>::into(a));
    if let (Some(n), Ok(m)) = (NonZeroU8::new(a), NonZeroI8::try_from(b as i8)) {
        see!(o, [n.checked_add(b), n.checked_mul(n), n.checked_pow(3)].map(|x| x.map(u8::from)));
        see!(o, [n.saturating_add(b), n.isqrt(), n | b, m.unsigned_abs()].map(NonZeroU8::get));
        see!(o, [m.saturating_abs(), m.wrapping_neg(), -m, NonZeroI8::MIN].map(NonZeroI8::get));
        see!(o, n.trailing_zeros(), n.count_ones().get(), n.is_power_of_two(), m.is_negative());
    }
}

unsafe fn places(o: &mut [u64], n: u32) {
    let mut words = [n, 2, 3, 4];
    let p = NonNull::new_unchecked(words.as_mut_ptr());
    p.add(1).swap(p);
    p.add(2).copy_from_nonoverlapping(p, 1);
    p.byte_add(12).write_volatile(p.add(1).replace(9));
    see!(o, compare(p, p.add(n as usize % 2)), p.add(3).offset_from(p), p.cast::<u8>().read());
    see!(o, NonNull::slice_from_raw_parts(p, 4).as_ref(), p.is_aligned());
    let q = p.as_ptr();
    see!(o, *q.map_addr(|at| at + 4), q.wrapping_add(3).byte_offset_from(q));
    see!(o, q.cast_const().as_ref());
    let (pointer, word) = (AtomicPtr::new(q), AtomicU32::from_ptr(q));
    compiler_fence(SeqCst);
    see!(o, *pointer.swap(q.add(1), Relaxed), *pointer.load(Relaxed));
    see!(o, word.update(Relaxed, Relaxed, |x| x + n), word.load(Relaxed));
    let pair = RefCell::new((n, 1));
    *RefMut::map(pair.borrow_mut(), |both| &mut both.1) += 5;
    see!(o, *Ref::map(pair.borrow(), |both| &both.1));
    see!(o, pair.replace_with(|x| (x.1, x.0)), pair.take());
    see!(o, Cell::from_mut(&mut words).as_array_of_cells()[3].get());
}

pub fn run(input: &[u64], o: &mut [u64]) {
    for &i in &input[..6] {
        unsafe { places(o, i as u32) };
        for &j in &input[..6] {
            numbers(o, [0, 1, 3, 7, 128, 255][i as usize], [0, 1, 3, 7, 128, 255][j as usize]);
        }
    }
}
