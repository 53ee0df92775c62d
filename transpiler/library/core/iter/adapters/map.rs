//! `map` and `inspect`. The closure sees every item that is passed over, so neither is indexed.

use crate::iter::FusedIterator;

#[derive(Clone)]
pub struct Map<I, F> {
    pub(crate) iter: I,
    pub(crate) f: F,
}

impl<B, I: Iterator, F: FnMut(I::Item) -> B> Iterator for Map<I, F> {
    type Item = B;
    const __EXACT: bool = I::__EXACT;
    const __DIRECT: bool = I::__DIRECT;
    const __SINGLE: bool = I::__SINGLE;

    fn next(&mut self) -> Option<B> {
        match self.iter.next() { Some(item) => Some((self.f)(item)), None => None }
    }

    fn size_hint(&self) -> (usize, Option<usize>) { self.iter.size_hint() }

    fn fold<A, G: FnMut(A, B) -> A>(self, init: A, mut g: G) -> A {
        let mut f = self.f;
        self.iter.fold(init, move |acc, item| g(acc, f(item)))
    }
}

impl<B, I: DoubleEndedIterator, F: FnMut(I::Item) -> B> DoubleEndedIterator for Map<I, F> {
    fn next_back(&mut self) -> Option<B> {
        match self.iter.next_back() { Some(item) => Some((self.f)(item)), None => None }
    }

    fn rfold<A, G: FnMut(A, B) -> A>(self, init: A, mut g: G) -> A {
        let mut f = self.f;
        self.iter.rfold(init, move |acc, item| g(acc, f(item)))
    }
}

impl<B, I: ExactSizeIterator, F: FnMut(I::Item) -> B> ExactSizeIterator for Map<I, F> {
    fn len(&self) -> usize { self.iter.len() }
}

impl<B, I: FusedIterator, F: FnMut(I::Item) -> B> FusedIterator for Map<I, F> {}

#[derive(Clone)]
pub struct Inspect<I, F> {
    pub(crate) iter: I,
    pub(crate) f: F,
}

impl<I: Iterator, F: FnMut(&I::Item)> Iterator for Inspect<I, F> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> { self.iter.next().inspect(&mut self.f) }
    fn size_hint(&self) -> (usize, Option<usize>) { self.iter.size_hint() }

    fn fold<A, G: FnMut(A, I::Item) -> A>(self, init: A, mut g: G) -> A {
        let mut f = self.f;
        self.iter.fold(init, move |acc, item| { f(&item); g(acc, item) })
    }
}

impl<I: DoubleEndedIterator, F: FnMut(&I::Item)> DoubleEndedIterator for Inspect<I, F> {
    fn next_back(&mut self) -> Option<I::Item> { self.iter.next_back().inspect(&mut self.f) }

    fn rfold<A, G: FnMut(A, I::Item) -> A>(self, init: A, mut g: G) -> A {
        let mut f = self.f;
        self.iter.rfold(init, move |acc, item| { f(&item); g(acc, item) })
    }
}

impl<I: ExactSizeIterator, F: FnMut(&I::Item)> ExactSizeIterator for Inspect<I, F> {
    fn len(&self) -> usize { self.iter.len() }
}

impl<I: FusedIterator, F: FnMut(&I::Item)> FusedIterator for Inspect<I, F> {}
