//! The adapters whose closure decides where the items start or stop.

use crate::iter::FusedIterator;

#[derive(Clone)]
pub struct TakeWhile<I, P> {
    pub(crate) iter: I,
    pub(crate) predicate: P,
    pub(crate) done: bool,
}

impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for TakeWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if self.done {
            return None;
        }
        let Some(item) = self.iter.next() else { return None };
        if (self.predicate)(&item) {
            Some(item)
        } else {
            self.done = true;
            None
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, if self.done { Some(0) } else { self.iter.size_hint().1 })
    }
}

impl<I: FusedIterator, P: FnMut(&I::Item) -> bool> FusedIterator for TakeWhile<I, P> {}

#[derive(Clone)]
pub struct SkipWhile<I, P> {
    pub(crate) iter: I,
    pub(crate) predicate: P,
    pub(crate) started: bool,
}

impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for SkipWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        while let Some(item) = self.iter.next() {
            if self.started || !(self.predicate)(&item) {
                self.started = true;
                return Some(item);
            }
        }
        None
    }

    fn size_hint(&self) -> (usize, Option<usize>) { (0, self.iter.size_hint().1) }

    fn fold<A, G: FnMut(A, I::Item) -> A>(mut self, mut acc: A, mut g: G) -> A {
        if !self.started {
            let Some(item) = self.next() else { return acc };
            acc = g(acc, item);
        }
        self.iter.fold(acc, g)
    }
}

impl<I: FusedIterator, P: FnMut(&I::Item) -> bool> FusedIterator for SkipWhile<I, P> {}

#[derive(Clone)]
pub struct MapWhile<I, F> {
    pub(crate) iter: I,
    pub(crate) f: F,
}

impl<B, I: Iterator, F: FnMut(I::Item) -> Option<B>> Iterator for MapWhile<I, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        match self.iter.next() { Some(item) => (self.f)(item), None => None }
    }

    fn size_hint(&self) -> (usize, Option<usize>) { (0, self.iter.size_hint().1) }
}

#[derive(Clone)]
pub struct Scan<I, S, F> {
    pub(crate) iter: I,
    pub(crate) state: S,
    pub(crate) f: F,
}

impl<B, I: Iterator, S, F: FnMut(&mut S, I::Item) -> Option<B>> Iterator for Scan<I, S, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        match self.iter.next() { Some(item) => (self.f)(&mut self.state, item), None => None }
    }

    fn size_hint(&self) -> (usize, Option<usize>) { (0, self.iter.size_hint().1) }
}
