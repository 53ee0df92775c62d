//! `start..`, `..end`, `..=end` and `..`.

use super::char_steps;
use crate::builtin::Int;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RangeFrom<Idx> {
    pub start: Idx,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RangeTo<Idx> {
    pub end: Idx,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RangeToInclusive<Idx> {
    pub end: Idx,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RangeFull;

impl<Idx> RangeFrom<Idx> {
    pub fn contains<U: ?Sized>(&self, item: &U) -> bool where Idx: PartialOrd<U> {
        self.start <= *item
    }
}

impl<Idx> RangeTo<Idx> {
    pub fn contains<U: ?Sized + PartialOrd<Idx>>(&self, item: &U) -> bool where Idx: PartialOrd<U> {
        U::lt(item, &self.end)
    }
}

impl<Idx> RangeToInclusive<Idx> {
    pub fn contains<U: ?Sized + PartialOrd<Idx>>(&self, item: &U) -> bool where Idx: PartialOrd<U> {
        U::le(item, &self.end)
    }
}

// An unbounded range of integers wraps on overflow.
impl<T: Int> Iterator for RangeFrom<T> {
    type Item = T;
    const __EXACT: bool = true;

    fn next(&mut self) -> Option<T> { self.__next_step(&mut true, 1) }
    fn size_hint(&self) -> (usize, Option<usize>) { (usize::MAX, None) }

    fn nth(&mut self, n: usize) -> Option<T> {
        self.start += n as T;
        self.next()
    }

    const __STEPS_AT_ONCE: bool = true;

    fn __next_step(&mut self, _first: &mut bool, step: usize) -> Option<T> {
        let item = self.start;
        self.start = item + step as T;
        Some(item)
    }
}

impl Iterator for RangeFrom<char> {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        let item = self.start;
        assert!(item < char::MAX, "overflow in `Step::forward`");
        self.start = char_steps::after(item);
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) { (usize::MAX, None) }
}
