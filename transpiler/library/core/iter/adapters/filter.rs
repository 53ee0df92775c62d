//! `filter` and `filter_map`.

use crate::iter::FusedIterator;

#[derive(Clone)]
pub struct Filter<I, P> {
    pub(crate) iter: I,
    pub(crate) predicate: P,
}

impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for Filter<I, P> {
    type Item = I::Item;
    const __SINGLE: bool = I::__SINGLE;
    fn next(&mut self) -> Option<I::Item> { self.iter.find(&mut self.predicate) }
    fn size_hint(&self) -> (usize, Option<usize>) { (0, self.iter.size_hint().1) }

    fn fold<A, G: FnMut(A, I::Item) -> A>(self, init: A, mut g: G) -> A {
        let mut predicate = self.predicate;
        self.iter.fold(init, move |acc, item| if predicate(&item) { g(acc, item) } else { acc })
    }
}

impl<I: DoubleEndedIterator, P: FnMut(&I::Item) -> bool> DoubleEndedIterator for Filter<I, P> {
    fn next_back(&mut self) -> Option<I::Item> { self.iter.rfind(&mut self.predicate) }

    fn rfold<A, G: FnMut(A, I::Item) -> A>(self, init: A, mut g: G) -> A {
        let mut predicate = self.predicate;
        self.iter.rfold(init, move |acc, item| if predicate(&item) { g(acc, item) } else { acc })
    }
}

impl<I: FusedIterator, P: FnMut(&I::Item) -> bool> FusedIterator for Filter<I, P> {}

#[derive(Clone)]
pub struct FilterMap<I, F> {
    pub(crate) iter: I,
    pub(crate) f: F,
}

impl<B, I: Iterator, F: FnMut(I::Item) -> Option<B>> Iterator for FilterMap<I, F> {
    type Item = B;
    const __SINGLE: bool = I::__SINGLE;
    fn next(&mut self) -> Option<B> { self.iter.find_map(&mut self.f) }
    fn size_hint(&self) -> (usize, Option<usize>) { (0, self.iter.size_hint().1) }

    fn fold<A, G: FnMut(A, B) -> A>(self, init: A, mut g: G) -> A {
        let mut f = self.f;
        self.iter.fold(init, move |acc, item| match f(item) { Some(x) => g(acc, x), None => acc })
    }
}

impl<B, I, F> DoubleEndedIterator for FilterMap<I, F>
where I: DoubleEndedIterator, F: FnMut(I::Item) -> Option<B> {
    fn next_back(&mut self) -> Option<B> {
        while let Some(item) = self.iter.next_back() {
            if let Some(found) = (self.f)(item) {
                return Some(found);
            }
        }
        None
    }

    fn rfold<A, G: FnMut(A, B) -> A>(self, init: A, mut g: G) -> A {
        let mut f = self.f;
        self.iter.rfold(init, move |acc, item| match f(item) { Some(x) => g(acc, x), None => acc })
    }
}

impl<B, I: FusedIterator, F: FnMut(I::Item) -> Option<B>> FusedIterator for FilterMap<I, F> {}
