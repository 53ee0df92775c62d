//! `zip`. Two indexed iterators stay as they are, and share the counter `index..end`.

use crate::builtin::{exact_add, exact_sub};
use crate::gpu::integer::min;
use crate::iter::FusedIterator;

#[derive(Clone)]
pub struct Zip<A, B> {
    a: A,
    b: B,
    index: usize,
    end: usize,
}

pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
    Zip::new(a.into_iter(), b.into_iter())
}

impl<A: Iterator, B: Iterator> Zip<A, B> {
    pub(crate) fn new(a: A, b: B) -> Self {
        let end = if Self::__INDEXED { min(a.__len(), b.__len()) } else { 0 };
        Zip { a, b, index: 0, end }
    }

    /// Whether `b` is exhausted while advancing `a` could still have side effects.
    fn would_waste(&self) -> bool { !A::__INDEXED && self.b.size_hint().0 == 0 }
}

impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);
    const __EXACT: bool = A::__EXACT && B::__EXACT;
    const __DIRECT: bool = A::__DIRECT && B::__DIRECT;

    fn next(&mut self) -> Option<(A::Item, B::Item)> {
        if Self::__INDEXED {
            if self.index < self.end {
                let index = self.index;
                self.index = unsafe { exact_add(index, 1) };
                Some(unsafe { (self.a.__at(index), self.b.__at(index)) })
            } else {
                None
            }
        } else if Self::__DIRECT && self.would_waste() {
            None
        } else {
            let Some(a) = self.a.next() else { return None };
            let Some(b) = self.b.next() else { return None };
            Some((a, b))
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if Self::__INDEXED {
            (self.__len(), Some(self.__len()))
        } else {
            let (a, b) = (self.a.size_hint(), self.b.size_hint());
            let upper = match (a.1, b.1) {
                (Some(x), Some(y)) => Some(min(x, y)),
                (x, y) => x.or(y),
            };
            (min(a.0, b.0), upper)
        }
    }

    fn fold<T, G: FnMut(T, Self::Item) -> T>(mut self, init: T, mut g: G) -> T {
        let mut acc = init;
        while !(Self::__EXACT && !Self::__DIRECT && self.would_waste()) {
            let Some(pair) = self.next() else { break };
            acc = g(acc, pair);
        }
        acc
    }

    const __INDEXED: bool = A::__INDEXED && B::__INDEXED;
    fn __len(&self) -> usize { unsafe { exact_sub(self.end, self.index) } }
    unsafe fn __skip(&mut self, count: usize) { self.index = exact_add(self.index, count) }
    unsafe fn __keep(&mut self, count: usize) { self.end = exact_add(self.index, count) }

    unsafe fn __at(&self, index: usize) -> (A::Item, B::Item) {
        let index = exact_add(self.index, index);
        (self.a.__at(index), self.b.__at(index))
    }
}

impl<A, B> DoubleEndedIterator for Zip<A, B>
where A: DoubleEndedIterator + ExactSizeIterator, B: DoubleEndedIterator + ExactSizeIterator {
    fn next_back(&mut self) -> Option<(A::Item, B::Item)> {
        if Self::__INDEXED {
            if self.index < self.end {
                self.end = unsafe { exact_sub(self.end, 1) };
                Some(unsafe { (self.a.__at(self.end), self.b.__at(self.end)) })
            } else {
                None
            }
        } else {
            let (a_len, b_len) = (self.a.len(), self.b.len());
            for _ in b_len..a_len {
                self.a.next_back();
            }
            for _ in a_len..b_len {
                self.b.next_back();
            }
            self.a.next_back().zip(self.b.next_back())
        }
    }
}

impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {}
impl<A: FusedIterator, B: FusedIterator> FusedIterator for Zip<A, B> {}
