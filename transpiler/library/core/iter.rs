//! Iterators.

pub use adapters::chain::{Chain, chain};
pub use adapters::copied::{Cloned, Copied};
pub use adapters::cycle::Cycle;
pub use adapters::enumerate::Enumerate;
pub use adapters::filter::{Filter, FilterMap};
pub use adapters::flatten::{FlatMap, Flatten};
pub use adapters::fuse::Fuse;
pub use adapters::map::{Inspect, Map};
pub use adapters::peekable::Peekable;
pub use adapters::rev::Rev;
pub use adapters::skip::Skip;
pub use adapters::step_by::StepBy;
pub use adapters::take::Take;
pub use adapters::until::{MapWhile, Scan, SkipWhile, TakeWhile};
pub use adapters::zip::{Zip, zip};
pub use double_ended::DoubleEndedIterator;
pub use iterator::Iterator;
pub use sources::{Empty, FromFn, Once, OnceWith, Repeat, RepeatN, RepeatWith, Successors};
pub use sources::{empty, from_fn, once, once_with, repeat, repeat_n, repeat_with, successors};
pub use sum::{Product, Sum};
pub use collect::{Extend, FromIterator};

mod adapters {
    pub mod chain;
    pub mod copied;
    pub mod cycle;
    pub mod enumerate;
    pub mod filter;
    pub mod flatten;
    pub mod fuse;
    pub mod map;
    pub mod peekable;
    pub mod rev;
    pub mod skip;
    pub mod slot;
    pub mod step_by;
    pub mod take;
    pub mod until;
    pub mod zip;
}
mod collect;
mod double_ended;
mod iterator;
mod sources;
mod sum;

use crate::{array, slice};

pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize {
        let (lower, upper) = self.size_hint();
        if !Self::__EXACT && upper.is_none_or(|upper| upper != lower) {
            assert_eq!(upper, Some(lower));
        }
        lower
    }
}

pub trait FusedIterator: Iterator {}

impl<I: ExactSizeIterator + ?Sized> ExactSizeIterator for &mut I {
    fn len(&self) -> usize { I::len(&**self) }
}

impl<I: FusedIterator + ?Sized> FusedIterator for &mut I {}

pub trait IntoIterator {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;
    fn into_iter(self) -> Self::IntoIter;

    /// How many items every value of this type has. `flatten` bases its `size_hint` on that.
    #[doc(hidden)]
    const __LENGTH: Option<usize> = None;
}

impl<I: Iterator> IntoIterator for I {
    type Item = I::Item;
    type IntoIter = I;
    fn into_iter(self) -> I { self }
}

impl<'a, T> IntoIterator for &'a [T] {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;
    fn into_iter(self) -> slice::Iter<'a, T> { slice::Iter::new(self) }
}

impl<'a, T> IntoIterator for &'a mut [T] {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;
    fn into_iter(self) -> slice::IterMut<'a, T> { slice::IterMut::new(self) }
}

impl<'a, T, const N: usize> IntoIterator for &'a [T; N] {
    const __LENGTH: Option<usize> = Some(N);
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;
    fn into_iter(self) -> slice::Iter<'a, T> { slice::Iter::new(self) }
}

impl<'a, T, const N: usize> IntoIterator for &'a mut [T; N] {
    const __LENGTH: Option<usize> = Some(N);
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;
    fn into_iter(self) -> slice::IterMut<'a, T> { slice::IterMut::new(self) }
}

impl<T, const N: usize> IntoIterator for [T; N] {
    const __LENGTH: Option<usize> = Some(N);
    type Item = T;
    type IntoIter = array::IntoIter<T, N>;
    fn into_iter(self) -> array::IntoIter<T, N> { array::IntoIter::new(self) }
}
