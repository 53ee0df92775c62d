//! `start..=end`.
//!
//! Rust leaves the bounds of a finished range unspecified. Here `start` passes `end` where the type
//! has room for that, so that `exhausted` disappears from a loop whose end is known to be small.

use super::char_steps;
use super::range::{has_room, too_many};
use crate::builtin::{Int, exact_add, exact_sub};
use crate::iter::FusedIterator;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RangeInclusive<Idx> {
    pub(crate) start: Idx,
    pub(crate) end: Idx,
    pub(crate) exhausted: bool,
}

impl<Idx> RangeInclusive<Idx> {
    #[promotable]
    pub const fn new(start: Idx, end: Idx) -> Self { Self { start, end, exhausted: false } }
    pub const fn start(&self) -> &Idx { &self.start }
    pub const fn end(&self) -> &Idx { &self.end }
    pub fn into_inner(self) -> (Idx, Idx) { (self.start, self.end) }
}

impl<Idx: PartialOrd> RangeInclusive<Idx> {
    pub fn contains<U: ?Sized + PartialOrd<Idx>>(&self, item: &U) -> bool where Idx: PartialOrd<U> {
        !self.exhausted && <Idx as PartialOrd<U>>::le(&self.start, item) && U::le(item, &self.end)
    }

    pub fn is_empty(&self) -> bool { self.exhausted || !(self.start <= self.end) }
}

fn has_items<T: Int>(range: &RangeInclusive<T>) -> bool {
    !range.exhausted && range.start <= range.end
}

/// Whether a non-empty range has more than `count` items.
fn has_more_than<T: Int>(range: &RangeInclusive<T>, count: usize) -> bool {
    let steps = (range.end - range.start) as T::Unsigned;
    too_many(steps) || count <= steps as usize
}

impl<T: Int> Iterator for RangeInclusive<T> {
    type Item = T;
    const __EXACT: bool = true;

    fn next(&mut self) -> Option<T> {
        if has_items(self) {
            let item = self.start;
            if self.end < T::MAX || item < T::MAX {
                self.start = unsafe { exact_add(item, 1) };
            } else {
                self.exhausted = true;
            }
            Some(item)
        } else {
            None
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if !has_items(self) {
            (0, Some(0))
        } else if has_more_than(self, usize::MAX) {
            (usize::MAX, None)
        } else {
            let len = (self.end - self.start) as T::Unsigned as usize + 1;
            (len, Some(len))
        }
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        if has_items(self) && has_more_than(self, n) {
            self.start += n as T;
            self.next()
        } else {
            self.exhausted = true;
            None
        }
    }

    fn count(self) -> usize { self.size_hint().1.expect("count overflowed usize") }
    fn last(mut self) -> Option<T> { self.next_back() }
    fn min(mut self) -> Option<T> { self.next() }
    fn max(mut self) -> Option<T> { self.next_back() }

    const __STEPS_AT_ONCE: bool = true;

    fn __next_step(&mut self, _first: &mut bool, step: usize) -> Option<T> {
        if has_items(self) {
            let item = self.start;
            if has_room(self.end, step) || has_room(item, step) {
                self.start = item + step as T;
            } else {
                self.exhausted = true;
            }
            Some(item)
        } else {
            None
        }
    }
}

impl<T: Int> DoubleEndedIterator for RangeInclusive<T> {
    fn next_back(&mut self) -> Option<T> {
        if has_items(self) {
            let item = self.end;
            if self.start > T::MIN || item > T::MIN {
                self.end = unsafe { exact_sub(item, 1) };
            } else {
                self.exhausted = true;
            }
            Some(item)
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        if has_items(self) && has_more_than(self, n) {
            self.end -= n as T;
            self.next_back()
        } else {
            self.exhausted = true;
            None
        }
    }
}

impl<T: Int> ExactSizeIterator for RangeInclusive<T> {}
impl<T: Int> FusedIterator for RangeInclusive<T> {}

impl Iterator for RangeInclusive<char> {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        if self.is_empty() {
            return None;
        }
        let item = self.start;
        if item < self.end { self.start = char_steps::after(item) } else { self.exhausted = true }
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.is_empty() {
            return (0, Some(0));
        }
        let len = char_steps::rank(self.end) - char_steps::rank(self.start) + 1;
        (len, Some(len))
    }
}

impl DoubleEndedIterator for RangeInclusive<char> {
    fn next_back(&mut self) -> Option<char> {
        if self.is_empty() {
            return None;
        }
        let item = self.end;
        if self.start < item { self.end = char_steps::before(item) } else { self.exhausted = true }
        Some(item)
    }
}
