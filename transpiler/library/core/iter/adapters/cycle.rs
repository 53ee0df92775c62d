//! `cycle`.

use crate::iter::FusedIterator;

#[derive(Clone)]
pub struct Cycle<I> {
    pub(crate) start: I,
    pub(crate) iter: I,
}

impl<I: Iterator + Clone> FusedIterator for Cycle<I> {}

impl<I: Iterator + Clone> Iterator for Cycle<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if let Some(item) = self.iter.next() {
            return Some(item);
        }
        self.iter = self.start.clone();
        self.iter.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self.start.size_hint() {
            (0, Some(0)) => (0, Some(0)),
            (0, _) => (0, None),
            _ => (usize::MAX, None),
        }
    }
}
