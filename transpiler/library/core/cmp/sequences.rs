//! Slices, arrays and strings compare element by element, and then by length.

use super::Ordering::{self, Equal};

fn equal<A: PartialEq<B>, B>(a: &[A], b: &[B]) -> bool {
    a.len() == b.len() && !a.iter().zip(b).any(|(x, y)| *x != *y)
}

impl<A: PartialEq<B>, B> PartialEq<[B]> for [A] {
    fn eq(&self, other: &[B]) -> bool { equal::<A, B>(self, other) }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for [A; N] {
    fn eq(&self, other: &[B; N]) -> bool { equal::<A, B>(self, other) }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B]> for [A; N] {
    fn eq(&self, other: &[B]) -> bool { equal::<A, B>(self, other) }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<&[B]> for [A; N] {
    fn eq(&self, other: &&[B]) -> bool { equal::<A, B>(self, &**other) }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<&mut [B]> for [A; N] {
    fn eq(&self, other: &&mut [B]) -> bool { equal::<A, B>(self, &**other) }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for [A] {
    fn eq(&self, other: &[B; N]) -> bool { equal::<A, B>(self, other) }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for &[A] {
    fn eq(&self, other: &[B; N]) -> bool { equal::<A, B>(&**self, other) }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for &mut [A] {
    fn eq(&self, other: &[B; N]) -> bool { equal::<A, B>(&**self, other) }
}

impl PartialEq for str {
    fn eq(&self, other: &str) -> bool { equal::<u8, u8>(self.as_bytes(), other.as_bytes()) }
}

impl<T: Eq> Eq for [T] {}
impl<T: Eq, const N: usize> Eq for [T; N] {}
impl Eq for str {}

impl<T: PartialOrd> PartialOrd for [T] {
    fn partial_cmp(&self, other: &[T]) -> Option<Ordering> {
        for (x, y) in self.iter().zip(other) {
            match T::partial_cmp(x, y) {
                Some(Equal) => {}
                order => return order,
            }
        }
        Some(Ord::cmp(&self.len(), &other.len()))
    }
}

impl<T: Ord> Ord for [T] {
    fn cmp(&self, other: &[T]) -> Ordering {
        for (x, y) in self.iter().zip(other) {
            match T::cmp(x, y) {
                Equal => {}
                order => return order,
            }
        }
        Ord::cmp(&self.len(), &other.len())
    }
}

impl<T: PartialOrd, const N: usize> PartialOrd for [T; N] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        PartialOrd::partial_cmp(self.as_slice(), other.as_slice())
    }
}

impl<T: Ord, const N: usize> Ord for [T; N] {
    fn cmp(&self, other: &Self) -> Ordering { Ord::cmp(self.as_slice(), other.as_slice()) }
}

impl PartialOrd for str {
    fn partial_cmp(&self, other: &str) -> Option<Ordering> { Some(Ord::cmp(self, other)) }
}

impl Ord for str {
    fn cmp(&self, other: &str) -> Ordering { Ord::cmp(self.as_bytes(), other.as_bytes()) }
}
