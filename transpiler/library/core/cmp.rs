//! Comparison and ordering.

pub use ordering::Ordering;
pub use reverse::Reverse;

mod ordering;
mod reverse;
#[impls] mod references;
#[impls] mod scalars;
#[impls] mod sequences;
#[impls] mod tuples;

pub trait PartialEq<Rhs: ?Sized = Self> {
    fn eq(&self, other: &Rhs) -> bool;
    fn ne(&self, other: &Rhs) -> bool { !PartialEq::eq(self, other) }
}

pub trait Eq: PartialEq<Self> {}

pub trait PartialOrd<Rhs: ?Sized = Self>: PartialEq<Rhs> {
    fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;

    fn lt(&self, other: &Rhs) -> bool { holds(self.partial_cmp(other), Ordering::is_lt) }
    fn le(&self, other: &Rhs) -> bool { holds(self.partial_cmp(other), Ordering::is_le) }
    fn gt(&self, other: &Rhs) -> bool { holds(self.partial_cmp(other), Ordering::is_gt) }
    fn ge(&self, other: &Rhs) -> bool { holds(self.partial_cmp(other), Ordering::is_ge) }
}

fn holds(order: Option<Ordering>, test: impl FnOnce(Ordering) -> bool) -> bool {
    match order {
        Some(order) => test(order),
        None => false,
    }
}

pub trait Ord: Eq + PartialOrd<Self> {
    fn cmp(&self, other: &Self) -> Ordering;

    fn max(self, other: Self) -> Self { if other < self { self } else { other } }
    fn min(self, other: Self) -> Self { if other < self { other } else { self } }

    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max);
        if self < min { min } else if self > max { max } else { self }
    }

    /// Whether `cmp` gives `Greater`. Integers answer without making an `Ordering`.
    #[doc(hidden)]
    fn __above(&self, other: &Self) -> bool { Ord::cmp(self, other).is_gt() }
}

pub fn min<T: Ord>(a: T, b: T) -> T { Ord::min(a, b) }
pub fn max<T: Ord>(a: T, b: T) -> T { Ord::max(a, b) }

pub fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, compare: F) -> T {
    if compare(&a, &b).is_gt() { b } else { a }
}

pub fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, compare: F) -> T {
    if compare(&a, &b).is_gt() { a } else { b }
}

pub fn min_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { b } else { a }
}

pub fn max_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { a } else { b }
}
