//! Iterators that also run backwards.

use crate::gpu::integer::min;
use crate::ops::Try;

pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    fn nth_back(&mut self, mut n: usize) -> Option<Self::Item> {
        if Self::__INDEXED {
            let len = Self::__len(self);
            unsafe { self.__keep(len - min(n, len)) };
            self.next_back()
        } else {
            while let Some(item) = self.next_back() {
                if n == 0 {
                    return Some(item);
                }
                n -= 1;
            }
            None
        }
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(mut self, init: B, mut f: F) -> B {
        let mut acc = init;
        while let Some(item) = self.next_back() {
            acc = f(acc, item);
        }
        acc
    }

    fn try_rfold<B, F, R>(&mut self, init: B, mut f: F) -> R
    where F: FnMut(B, Self::Item) -> R, R: Try<Output = B> {
        let mut acc = init;
        while let Some(item) = self.next_back() {
            acc = f(acc, item)?;
        }
        R::from_output(acc)
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<Self::Item> {
        while let Some(item) = self.next_back() {
            if predicate(&item) {
                return Some(item);
            }
        }
        None
    }
}

impl<I: DoubleEndedIterator + ?Sized> DoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> { I::next_back(&mut **self) }
    fn nth_back(&mut self, n: usize) -> Option<I::Item> { I::nth_back(&mut **self, n) }
}
