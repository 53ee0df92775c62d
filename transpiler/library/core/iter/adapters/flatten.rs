//! `flatten` and `flat_map`. `front` and `back` are the inner iterators that have been started.

use super::chain::add_hints;
use crate::iter::{Fuse, FusedIterator, Map};

pub type FlatMap<I, U, F> = Flatten<Map<I, F>>;

type Inner<I> = <<I as Iterator>::Item as IntoIterator>::IntoIter;

pub struct Flatten<I: Iterator> where I::Item: IntoIterator {
    outer: Fuse<I>,
    front: Option<Inner<I>>,
    back: Option<Inner<I>>,
}

impl<I: Iterator> Flatten<I> where I::Item: IntoIterator {
    pub(crate) fn new(outer: I) -> Self { Flatten { outer: outer.fuse(), front: None, back: None } }

    /// Folds over the inner iterators themselves.
    fn fold_inner<A>(self, init: A, mut f: impl FnMut(A, Inner<I>) -> A) -> A {
        let mut acc = init;
        if let Some(front) = self.front {
            acc = f(acc, front);
        }
        acc = self.outer.fold(acc, |acc, items| f(acc, items.into_iter()));
        if let Some(back) = self.back {
            acc = f(acc, back);
        }
        acc
    }
}

impl<I: Iterator + Clone> Clone for Flatten<I> where I::Item: IntoIterator, Inner<I>: Clone {
    fn clone(&self) -> Self {
        Flatten { outer: self.outer.clone(), front: self.front.clone(), back: self.back.clone() }
    }
}

/// Takes an item from an inner iterator, and drops the iterator if it has none.
fn pull<U: Iterator>(
    inner: &mut Option<U>,
    next: impl FnOnce(&mut U) -> Option<U::Item>,
) -> Option<U::Item> {
    let item = match inner { Some(iter) => next(iter), None => return None };
    if item.is_none() {
        *inner = None;
    }
    item
}

fn hint<U: Iterator>(inner: &Option<U>) -> (usize, Option<usize>) {
    match inner { Some(iter) => U::size_hint(iter), None => (0, Some(0)) }
}

impl<I: Iterator> Iterator for Flatten<I> where I::Item: IntoIterator {
    type Item = <I::Item as IntoIterator>::Item;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(item) = pull(&mut self.front, Iterator::next) {
                return Some(item);
            }
            match self.outer.next() {
                Some(items) => self.front = Some(items.into_iter()),
                None => return pull(&mut self.back, Iterator::next),
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (lower, upper) = self.outer.size_hint();
        let rest = match <I::Item as IntoIterator>::__LENGTH {
            Some(n) => (lower.saturating_mul(n), upper.and_then(|upper| upper.checked_mul(n))),
            None if <Inner<I>>::__SINGLE => (0, upper),
            None => (0, if let (0, Some(0)) = (lower, upper) { upper } else { None }),
        };
        if <Inner<I>>::__SINGLE {
            rest
        } else {
            add_hints(add_hints(hint(&self.front), hint(&self.back)), rest)
        }
    }

    #[inherit_overflow_checks]
    fn count(self) -> usize { self.fold_inner(0, |count, inner| count + inner.count()) }
    fn last(self) -> Option<Self::Item> { self.fold_inner(None, |last, it| it.last().or(last)) }

    fn fold<A, G: FnMut(A, Self::Item) -> A>(self, init: A, mut g: G) -> A {
        self.fold_inner(init, |acc, inner| inner.fold(acc, &mut g))
    }
}

impl<I: FusedIterator> FusedIterator for Flatten<I> where I::Item: IntoIterator {}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Flatten<I>
where I::Item: IntoIterator, Inner<I>: DoubleEndedIterator {
    fn next_back(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(item) = pull(&mut self.back, DoubleEndedIterator::next_back) {
                return Some(item);
            }
            match self.outer.next_back() {
                Some(items) => self.back = Some(items.into_iter()),
                None => return pull(&mut self.front, DoubleEndedIterator::next_back),
            }
        }
    }

    fn rfold<A, G: FnMut(A, Self::Item) -> A>(self, init: A, mut g: G) -> A {
        let mut acc = init;
        if let Some(back) = self.back {
            acc = back.rfold(acc, &mut g);
        }
        acc = self.outer.rfold(acc, |acc, items| items.into_iter().rfold(acc, &mut g));
        if let Some(front) = self.front {
            acc = front.rfold(acc, &mut g);
        }
        acc
    }
}
