//! `take`. An indexed iterator is cut short at once, and `left` is then not used.

use crate::gpu::integer::min;
use crate::iter::{FusedIterator, Repeat, RepeatWith};

#[derive(Clone)]
pub struct Take<I> {
    iter: I,
    left: usize,
}

impl<I: Iterator> Take<I> {
    pub(crate) fn new(mut iter: I, n: usize) -> Self {
        if I::__INDEXED {
            let count = min(n, iter.__len());
            unsafe { iter.__keep(count) };
        }
        Take { iter, left: n }
    }
}

impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;
    const __EXACT: bool = I::__EXACT;
    const __DIRECT: bool = false;

    fn next(&mut self) -> Option<I::Item> {
        if I::__INDEXED {
            self.iter.next()
        } else if self.left != 0 {
            self.left -= 1;
            self.iter.next()
        } else {
            None
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (lower, upper) = self.iter.size_hint();
        (min(lower, self.left), Some(min(upper.unwrap_or(usize::MAX), self.left)))
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        if I::__INDEXED {
            self.iter.nth(n)
        } else if n < self.left {
            self.left -= n + 1;
            self.iter.nth(n)
        } else {
            if self.left != 0 {
                self.iter.nth(self.left - 1);
                self.left = 0;
            }
            None
        }
    }

    const __INDEXED: bool = I::__INDEXED;
    fn __len(&self) -> usize { self.iter.__len() }
    unsafe fn __at(&self, index: usize) -> I::Item { self.iter.__at(index) }
    unsafe fn __skip(&mut self, count: usize) { self.iter.__skip(count) }
    unsafe fn __keep(&mut self, count: usize) { self.iter.__keep(count) }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if I::__INDEXED {
            self.iter.next_back()
        } else if self.left != 0 {
            let surplus = self.iter.len().saturating_sub(self.left);
            self.left -= 1;
            self.iter.nth_back(surplus)
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let len = self.iter.len();
        if I::__INDEXED {
            self.iter.nth_back(n)
        } else if n < self.left {
            let surplus = len.saturating_sub(self.left);
            self.left -= n + 1;
            self.iter.nth_back(surplus + n)
        } else {
            if len > 0 {
                self.iter.nth_back(len - 1);
            }
            None
        }
    }

    fn rfold<A, G: FnMut(A, I::Item) -> A>(mut self, init: A, g: G) -> A {
        if !I::__INDEXED {
            let surplus = self.iter.len().saturating_sub(self.left);
            if self.left == 0 || surplus > 0 && self.iter.nth_back(surplus - 1).is_none() {
                return init;
            }
        }
        self.iter.rfold(init, g)
    }
}

impl<T: Clone> DoubleEndedIterator for Take<Repeat<T>> {
    fn next_back(&mut self) -> Option<T> { self.next() }
    fn nth_back(&mut self, n: usize) -> Option<T> { self.nth(n) }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> {
    fn len(&self) -> usize { min(self.iter.len(), self.left) }
}

impl<T: Clone> ExactSizeIterator for Take<Repeat<T>> {}
impl<A, F: FnMut() -> A> ExactSizeIterator for Take<RepeatWith<F>> {}
impl<I: FusedIterator> FusedIterator for Take<I> {}
