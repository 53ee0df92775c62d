//! `flatten` and `flat_map`. `front` and `back` are the inner iterators that have been started.

use super::chain::add_hints;
use crate::iter::{Fuse, Map};

pub type FlatMap<I, U, F> = Flatten<Map<I, F>>;

type Inner<I> = <<I as Iterator>::Item as IntoIterator>::IntoIter;

pub struct Flatten<I: Iterator> where I::Item: IntoIterator {
    outer: Fuse<I>,
    front: Option<Inner<I>>,
    back: Option<Inner<I>>,
}

impl<I: Iterator> Flatten<I> where I::Item: IntoIterator {
    pub(crate) fn new(outer: I) -> Self { Flatten { outer: outer.fuse(), front: None, back: None } }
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
        let (lower, upper) = add_hints(hint(&self.front), hint(&self.back));
        (lower, if let (0, Some(0)) = self.outer.size_hint() { upper } else { None })
    }

    fn fold<A, G: FnMut(A, Self::Item) -> A>(self, init: A, mut g: G) -> A {
        let mut acc = init;
        if let Some(front) = self.front {
            acc = front.fold(acc, &mut g);
        }
        acc = self.outer.fold(acc, |acc, items| items.into_iter().fold(acc, &mut g));
        if let Some(back) = self.back {
            acc = back.fold(acc, &mut g);
        }
        acc
    }
}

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
}
