//! `start..end`.

use super::char_steps;
use crate::builtin::{Int, exact_add, exact_sub, size_of};
use crate::iter::FusedIterator;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Range<Idx> {
    pub start: Idx,
    pub end: Idx,
}

impl<Idx: PartialOrd> Range<Idx> {
    pub fn contains<U: ?Sized + PartialOrd<Idx>>(&self, item: &U) -> bool where Idx: PartialOrd<U> {
        <Idx as PartialOrd<U>>::le(&self.start, item) && U::lt(item, &self.end)
    }

    pub fn is_empty(&self) -> bool { !(self.start < self.end) }
}

/// Whether the unsigned `count` is more than a `usize` holds.
pub(super) fn too_many<U: Int>(count: U) -> bool {
    if size_of::<U>() > 8 { count > usize::MAX as U } else { false }
}

/// Whether `value + step` is still a `T`. The bound depends on `step` alone, so a loop hoists it.
pub(super) fn has_room<T: Int>(value: T, step: usize) -> bool {
    if size_of::<T>() < 8 {
        step <= <T::Unsigned>::MAX as usize && value <= T::MAX - step as T
    } else {
        value <= T::MAX - step as T
    }
}

impl<T: Int> Iterator for Range<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        if self.start < self.end {
            let item = self.start;
            self.start = unsafe { exact_add(item, 1) };
            Some(item)
        } else {
            None
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.start < self.end && too_many((self.end - self.start) as T::Unsigned) {
            (usize::MAX, None)
        } else {
            (self.__len(), Some(self.__len()))
        }
    }

    fn count(self) -> usize { self.size_hint().1.expect("count overflowed usize") }
    fn last(mut self) -> Option<T> { self.next_back() }
    fn min(mut self) -> Option<T> { self.next() }
    fn max(mut self) -> Option<T> { self.next_back() }

    const __INDEXED: bool = size_of::<T>() <= 8;

    fn __len(&self) -> usize {
        if self.start < self.end { (self.end - self.start) as T::Unsigned as usize } else { 0 }
    }

    unsafe fn __at(&self, index: usize) -> T { self.start + index as T }
    unsafe fn __skip(&mut self, count: usize) { self.start += count as T }
    unsafe fn __keep(&mut self, count: usize) { self.end = self.start + count as T }

    const __STEPS_AT_ONCE: bool = true;

    fn __next_step(&mut self, _first: &mut bool, step: usize) -> Option<T> {
        if self.start < self.end {
            let item = self.start;
            self.start = if has_room(item, step) { item + step as T } else { T::MAX };
            Some(item)
        } else {
            None
        }
    }
}

impl<T: Int> DoubleEndedIterator for Range<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.start < self.end {
            self.end = unsafe { exact_sub(self.end, 1) };
            Some(self.end)
        } else {
            None
        }
    }
}

impl<T: Int> ExactSizeIterator for Range<T> {}
impl<T: Int> FusedIterator for Range<T> {}

impl Iterator for Range<char> {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        if self.start >= self.end {
            return None;
        }
        let item = self.start;
        self.start = char_steps::after(item);
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = char_steps::rank(self.end).saturating_sub(char_steps::rank(self.start));
        (len, Some(len))
    }
}

impl DoubleEndedIterator for Range<char> {
    fn next_back(&mut self) -> Option<char> {
        if self.start >= self.end {
            return None;
        }
        self.end = char_steps::before(self.end);
        Some(self.end)
    }
}
