//! `skip`. An indexed iterator skips eagerly, and any other when its first item is requested.

use crate::gpu::integer::min;
use crate::iter::FusedIterator;

#[derive(Clone)]
pub struct Skip<I> {
    iter: I,
    pending: usize,
}

impl<I: Iterator> Skip<I> {
    pub(crate) fn new(mut iter: I, n: usize) -> Self {
        if I::__INDEXED {
            let count = min(n, iter.__len());
            unsafe { iter.__skip(count) };
            Skip { iter, pending: 0 }
        } else {
            Skip { iter, pending: n }
        }
    }

    /// Skips what is pending, and says whether there may be more items.
    fn catch_up(&mut self) -> bool {
        if I::__INDEXED {
            true
        } else {
            let pending = self.pending;
            self.pending = 0;
            pending == 0 || self.iter.nth(pending - 1).is_some()
        }
    }
}

impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;
    const __EXACT: bool = I::__DIRECT;
    const __DIRECT: bool = I::__DIRECT;

    fn next(&mut self) -> Option<I::Item> {
        if I::__INDEXED || self.pending == 0 { self.iter.next() } else { self.nth(0) }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (lower, upper) = self.iter.size_hint();
        (lower.saturating_sub(self.pending), upper.map(|n| n.saturating_sub(self.pending)))
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        if I::__INDEXED {
            self.iter.nth(n)
        } else if let Some(total) = self.pending.checked_add(n) {
            self.pending = 0;
            self.iter.nth(total)
        } else if self.catch_up() {
            self.iter.nth(n)
        } else {
            None
        }
    }

    fn count(mut self) -> usize { if self.catch_up() { self.iter.count() } else { 0 } }
    fn last(mut self) -> Option<I::Item> { if self.catch_up() { self.iter.last() } else { None } }

    fn fold<A, G: FnMut(A, I::Item) -> A>(mut self, init: A, g: G) -> A {
        if self.catch_up() { self.iter.fold(init, g) } else { init }
    }

    const __INDEXED: bool = I::__INDEXED;
    fn __len(&self) -> usize { self.iter.__len() }
    unsafe fn __at(&self, index: usize) -> I::Item { self.iter.__at(index) }
    unsafe fn __skip(&mut self, count: usize) { self.iter.__skip(count) }
    unsafe fn __keep(&mut self, count: usize) { self.iter.__keep(count) }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if I::__INDEXED || self.iter.len() > self.pending { self.iter.next_back() } else { None }
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let len = Self::len(self);
        let item = if len > 0 { self.iter.nth_back(min(n, len - 1)) } else { None };
        item.filter(|_| n < len)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {
    fn len(&self) -> usize { self.iter.len().saturating_sub(self.pending) }
}

impl<I: FusedIterator> FusedIterator for Skip<I> {}
