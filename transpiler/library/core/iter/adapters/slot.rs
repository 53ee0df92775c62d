//! The inner iterator of `fuse`, `chain` and `flatten`, which is dropped as soon as it has ended.
//!
//! This is an `Option` in effect. A separate flag lets the passes split the iterator into scalars.

use crate::builtin::{drop_in_place, forget, read, uninit};
use crate::mem::ManuallyDrop;

#[drops_argument]
pub(crate) struct Slot<I> {
    iter: ManuallyDrop<I>,
    done: bool,
}

impl<I: Iterator> Slot<I> {
    pub(crate) fn new(iter: I) -> Self { Slot { iter: ManuallyDrop::new(iter), done: false } }

    /// Asks the iterator for an item, unless it has been dropped.
    pub(crate) fn ask(&mut self, f: impl FnOnce(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        if self.done { None } else { f(&mut self.iter.value) }
    }

    /// Like `ask`, but drops the iterator if it has no item. An indexed one can be asked again.
    pub(crate) fn fuse(&mut self, f: impl FnOnce(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        if I::__INDEXED {
            f(&mut self.iter.value)
        } else if self.done {
            None
        } else {
            let item = f(&mut self.iter.value);
            self.done = item.is_none();
            if self.done {
                unsafe { drop_in_place(&raw mut self.iter.value) }
            }
            item
        }
    }

    /// Gives `f` the iterator and `acc`, or returns `acc` if the iterator has been dropped.
    pub(crate) fn consume<A>(self, acc: A, f: impl FnOnce(I, A) -> A) -> A {
        if self.done {
            acc
        } else {
            let iter = unsafe { read(&raw const self.iter.value) };
            forget(self);
            f(iter, acc)
        }
    }

    pub(crate) fn size_hint(&self) -> (usize, Option<usize>) {
        if self.done { (0, Some(0)) } else { self.iter.value.size_hint() }
    }
}

impl<I: Clone> Clone for Slot<I> {
    fn clone(&self) -> Self {
        let iter = if self.done { unsafe { uninit() } } else { self.iter.clone() };
        Slot { iter, done: self.done }
    }
}

impl<I> Drop for Slot<I> {
    fn drop(&mut self) {
        if !self.done {
            unsafe { drop_in_place(&raw mut self.iter.value) }
        }
    }
}
