//! Iterators made from values and closures.

use super::FusedIterator;

pub const fn empty<T>() -> Empty<T> { Empty }
pub fn once<T>(value: T) -> Once<T> { Once { item: Some(value) } }
pub fn once_with<A, F: FnOnce() -> A>(make: F) -> OnceWith<F> { OnceWith { make: Some(make) } }
pub fn repeat<T: Clone>(value: T) -> Repeat<T> { Repeat { value } }
pub fn repeat_with<A, F: FnMut() -> A>(make: F) -> RepeatWith<F> { RepeatWith { make } }
pub fn from_fn<T, F: FnMut() -> Option<T>>(f: F) -> FromFn<F> { FromFn { f } }

pub fn repeat_n<T: Clone>(value: T, count: usize) -> RepeatN<T> {
    RepeatN { value: if count == 0 { None } else { Some(value) }, count }
}

pub fn successors<T, F: FnMut(&T) -> Option<T>>(first: Option<T>, f: F) -> Successors<T, F> {
    Successors { upcoming: first, f }
}

pub struct Empty<T>;

impl<T> Iterator for Empty<T> {
    type Item = T;
    const __EXACT: bool = true;
    fn next(&mut self) -> Option<T> { None }
    fn size_hint(&self) -> (usize, Option<usize>) { (0, Some(0)) }
}

impl<T> Clone for Empty<T> { fn clone(&self) -> Self { Empty } }
impl<T> Default for Empty<T> { fn default() -> Self { Empty } }
impl<T> DoubleEndedIterator for Empty<T> { fn next_back(&mut self) -> Option<T> { None } }
impl<T> ExactSizeIterator for Empty<T> {}
impl<T> FusedIterator for Empty<T> {}

/// At most one item. It also iterates over an `Option` or a `Result`.
#[derive(Clone)]
pub struct Once<T> {
    pub(crate) item: Option<T>,
}

impl<T> Iterator for Once<T> {
    type Item = T;
    const __EXACT: bool = true;
    const __SINGLE: bool = true;
    fn next(&mut self) -> Option<T> { self.item.take() }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.item.is_some() as usize;
        (len, Some(len))
    }

    fn fold<B, F: FnMut(B, T) -> B>(self, init: B, mut f: F) -> B {
        match self.item { Some(item) => f(init, item), None => init }
    }
}

impl<T> DoubleEndedIterator for Once<T> { fn next_back(&mut self) -> Option<T> { self.next() } }
impl<T> ExactSizeIterator for Once<T> {}
impl<T> FusedIterator for Once<T> {}

#[derive(Clone)]
pub struct OnceWith<F> {
    make: Option<F>,
}

impl<A, F: FnOnce() -> A> Iterator for OnceWith<F> {
    type Item = A;
    const __SINGLE: bool = true;
    fn next(&mut self) -> Option<A> { self.make.take().map(|make| make()) }
    fn size_hint(&self) -> (usize, Option<usize>) { self.make.iter().size_hint() }
}

impl<A, F: FnOnce() -> A> DoubleEndedIterator for OnceWith<F> {
    fn next_back(&mut self) -> Option<A> { self.next() }
}

impl<A, F: FnOnce() -> A> ExactSizeIterator for OnceWith<F> {}
impl<A, F: FnOnce() -> A> FusedIterator for OnceWith<F> {}

#[derive(Clone)]
pub struct Repeat<T> {
    value: T,
}

impl<T: Clone> Iterator for Repeat<T> {
    type Item = T;
    const __EXACT: bool = true;
    fn next(&mut self) -> Option<T> { Some(self.value.clone()) }
    fn size_hint(&self) -> (usize, Option<usize>) { (usize::MAX, None) }
    fn nth(&mut self, _n: usize) -> Option<T> { self.next() }
    fn count(self) -> usize { panic!("iterator is infinite") }
    fn last(self) -> Option<T> { panic!("iterator is infinite") }
}

impl<T: Clone> DoubleEndedIterator for Repeat<T> {
    fn next_back(&mut self) -> Option<T> { self.next() }
    fn nth_back(&mut self, _n: usize) -> Option<T> { self.next() }
}

impl<T: Clone> FusedIterator for Repeat<T> {}

#[derive(Clone)]
pub struct RepeatN<T> {
    value: Option<T>,
    count: usize,
}

impl<T: Clone> Iterator for RepeatN<T> {
    type Item = T;
    const __EXACT: bool = true;

    /// The last item is the original, not a clone.
    fn next(&mut self) -> Option<T> {
        if self.count == 0 {
            return None;
        }
        self.count -= 1;
        if self.count == 0 { self.value.take() } else { self.value.clone() }
    }

    fn size_hint(&self) -> (usize, Option<usize>) { (self.count, Some(self.count)) }
    fn count(self) -> usize { self.count }

    /// The items that are passed over are never cloned.
    fn nth(&mut self, n: usize) -> Option<T> {
        self.count = self.count.saturating_sub(n);
        if self.count == 0 {
            self.value = None;
        }
        self.next()
    }

    fn last(self) -> Option<T> { self.value }
}

impl<T: Clone> DoubleEndedIterator for RepeatN<T> {
    fn next_back(&mut self) -> Option<T> { self.next() }
    fn nth_back(&mut self, n: usize) -> Option<T> { self.nth(n) }
}

impl<T: Clone> ExactSizeIterator for RepeatN<T> {}
impl<T: Clone> FusedIterator for RepeatN<T> {}

#[derive(Clone, Copy)]
pub struct RepeatWith<F> {
    make: F,
}

impl<A, F: FnMut() -> A> Iterator for RepeatWith<F> {
    type Item = A;
    const __EXACT: bool = true;
    fn next(&mut self) -> Option<A> { Some((self.make)()) }
    fn size_hint(&self) -> (usize, Option<usize>) { (usize::MAX, None) }
}

impl<A, F: FnMut() -> A> FusedIterator for RepeatWith<F> {}
impl<T, F: FnMut(&T) -> Option<T>> FusedIterator for Successors<T, F> {}

#[derive(Clone)]
pub struct FromFn<F> {
    f: F,
}

impl<T, F: FnMut() -> Option<T>> Iterator for FromFn<F> {
    type Item = T;
    fn next(&mut self) -> Option<T> { (self.f)() }
}

#[derive(Clone)]
pub struct Successors<T, F> {
    upcoming: Option<T>,
    f: F,
}

impl<T, F: FnMut(&T) -> Option<T>> Iterator for Successors<T, F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let Some(item) = self.upcoming.take() else { return None };
        self.upcoming = (self.f)(&item);
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.upcoming.is_some() { (1, None) } else { (0, Some(0)) }
    }
}
