//! Iterators over the subslices that a predicate delimits. `start..end` is what remains.

use super::at;
use super::chunks::Whole;
use crate::iter::Rev;

pub type Split<'a, T, P> = Separated<&'a [T], P>;
pub type SplitMut<'a, T, P> = Separated<&'a mut [T], P>;
pub type RSplit<'a, T, P> = Rev<Split<'a, T, P>>;
pub type RSplitMut<'a, T, P> = Rev<SplitMut<'a, T, P>>;
pub type SplitN<'a, T, P> = Limited<&'a [T], P, false>;
pub type SplitNMut<'a, T, P> = Limited<&'a mut [T], P, false>;
pub type RSplitN<'a, T, P> = Limited<&'a [T], P, true>;
pub type RSplitNMut<'a, T, P> = Limited<&'a mut [T], P, true>;
pub type SplitInclusive<'a, T, P> = Terminated<&'a [T], P>;
pub type SplitInclusiveMut<'a, T, P> = Terminated<&'a mut [T], P>;
pub type ChunkBy<'a, T, P> = Groups<&'a [T], P>;
pub type ChunkByMut<'a, T, P> = Groups<&'a mut [T], P>;

pub trait Elements: Whole {
    type Element;
    unsafe fn element(whole: &Self, index: usize) -> &Self::Element;
}

impl<T> Elements for &[T] {
    type Element = T;
    unsafe fn element(whole: &Self, index: usize) -> &T { at(&**whole, index) }
}

impl<T> Elements for &mut [T] {
    type Element = T;
    unsafe fn element(whole: &Self, index: usize) -> &T { at(&**whole, index) }
}

#[derive(Clone)]
pub struct Rest<S> {
    whole: S,
    start: usize,
    end: usize,
}

impl<S: Elements> Rest<S> {
    pub(super) fn new(whole: S) -> Self { Rest { start: 0, end: S::size(&whole), whole } }
    fn get(&self, index: usize) -> &S::Element { unsafe { S::element(&self.whole, index) } }
    fn is_empty(&self) -> bool { self.start == self.end }

    /// Takes the elements before `end`, and then passes over `gap` more.
    fn take_front(&mut self, end: usize, gap: usize) -> S::Piece {
        let start = self.start;
        self.start = end + gap;
        unsafe { S::piece(&self.whole, start, end - start) }
    }

    fn take_back(&mut self, start: usize, gap: usize) -> S::Piece {
        let end = self.end;
        self.end = start - gap;
        unsafe { S::piece(&self.whole, start, end - start) }
    }
}

#[derive(Clone)]
pub struct Separated<S, P> {
    rest: Rest<S>,
    is_separator: P,
    done: bool,
}

impl<S: Elements, P> Separated<S, P> {
    pub(super) fn new(whole: S, is_separator: P) -> Self {
        Separated { rest: Rest::new(whole), is_separator, done: false }
    }

    fn finish(&mut self) -> Option<S::Piece> {
        if self.done {
            return None;
        }
        self.done = true;
        let end = self.rest.end;
        Some(self.rest.take_front(end, 0))
    }
}

impl<S: Elements, P: FnMut(&S::Element) -> bool> Iterator for Separated<S, P> {
    type Item = S::Piece;

    fn next(&mut self) -> Option<S::Piece> {
        for index in self.rest.start..self.rest.end {
            if (self.is_separator)(self.rest.get(index)) {
                return Some(self.rest.take_front(index, 1));
            }
        }
        self.finish()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.done { (0, Some(0)) } else { (1, Some(self.rest.end - self.rest.start + 1)) }
    }
}

impl<S: Elements, P: FnMut(&S::Element) -> bool> DoubleEndedIterator for Separated<S, P> {
    fn next_back(&mut self) -> Option<S::Piece> {
        for index in (self.rest.start..self.rest.end).rev() {
            if (self.is_separator)(self.rest.get(index)) {
                return Some(self.rest.take_back(index + 1, 1));
            }
        }
        self.finish()
    }
}

pub struct Limited<S, P, const BACKWARDS: bool> {
    pub(super) pieces: Separated<S, P>,
    pub(super) left: usize,
}

impl<S, P, const BACKWARDS: bool> Iterator for Limited<S, P, BACKWARDS>
where S: Elements, P: FnMut(&S::Element) -> bool {
    type Item = S::Piece;

    fn next(&mut self) -> Option<S::Piece> {
        if self.left == 0 {
            return None;
        }
        self.left -= 1;
        if self.left == 0 {
            self.pieces.finish()
        } else if BACKWARDS {
            self.pieces.next_back()
        } else {
            self.pieces.next()
        }
    }
}

#[derive(Clone)]
pub struct Terminated<S, P> {
    pub(super) rest: Rest<S>,
    pub(super) is_last: P,
}

impl<S: Elements, P: FnMut(&S::Element) -> bool> Iterator for Terminated<S, P> {
    type Item = S::Piece;

    fn next(&mut self) -> Option<S::Piece> {
        if self.rest.is_empty() {
            return None;
        }
        let mut end = self.rest.start + 1;
        while !(self.is_last)(self.rest.get(end - 1)) && end < self.rest.end {
            end += 1;
        }
        Some(self.rest.take_front(end, 0))
    }
}

impl<S: Elements, P: FnMut(&S::Element) -> bool> DoubleEndedIterator for Terminated<S, P> {
    fn next_back(&mut self) -> Option<S::Piece> {
        if self.rest.is_empty() {
            return None;
        }
        let mut start = self.rest.end - 1;
        while start > self.rest.start && !(self.is_last)(self.rest.get(start - 1)) {
            start -= 1;
        }
        Some(self.rest.take_back(start, 0))
    }
}

#[derive(Clone)]
pub struct Groups<S, P> {
    pub(super) rest: Rest<S>,
    pub(super) together: P,
}

impl<S: Elements, P: FnMut(&S::Element, &S::Element) -> bool> Iterator for Groups<S, P> {
    type Item = S::Piece;

    fn next(&mut self) -> Option<S::Piece> {
        if self.rest.is_empty() {
            return None;
        }
        let mut end = self.rest.start + 1;
        while end < self.rest.end && (self.together)(self.rest.get(end - 1), self.rest.get(end)) {
            end += 1;
        }
        Some(self.rest.take_front(end, 0))
    }
}

impl<S: Elements, P: FnMut(&S::Element, &S::Element) -> bool> DoubleEndedIterator for Groups<S, P> {
    fn next_back(&mut self) -> Option<S::Piece> {
        if self.rest.is_empty() {
            return None;
        }
        let mut at = self.rest.end - 1;
        while at > self.rest.start && (self.together)(self.rest.get(at - 1), self.rest.get(at)) {
            at -= 1;
        }
        Some(self.rest.take_back(at, 0))
    }
}
