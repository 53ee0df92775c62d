//! `fuse`: after the first `None`, the iterator is not asked again.

use crate::iter::FusedIterator;

#[derive(Clone)]
pub struct Fuse<I> {
    pub(crate) iter: I,
    pub(crate) done: bool,
}

impl<I: Iterator> Fuse<I> {
    fn ask(&mut self, f: impl FnOnce(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        if I::__INDEXED {
            f(&mut self.iter)
        } else if self.done {
            None
        } else {
            let item = f(&mut self.iter);
            self.done = item.is_none();
            item
        }
    }
}

impl<I: Iterator> Iterator for Fuse<I> {
    type Item = I::Item;
    const __EXACT: bool = I::__EXACT;
    const __DIRECT: bool = I::__DIRECT;
    fn next(&mut self) -> Option<I::Item> { self.ask(I::next) }
    fn nth(&mut self, n: usize) -> Option<I::Item> { self.ask(|iter| I::nth(iter, n)) }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.done { (0, Some(0)) } else { self.iter.size_hint() }
    }

    fn fold<A, G: FnMut(A, I::Item) -> A>(self, init: A, g: G) -> A {
        if self.done { init } else { self.iter.fold(init, g) }
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Fuse<I> {
    fn next_back(&mut self) -> Option<I::Item> { self.ask(I::next_back) }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Fuse<I> {}
impl<I: Iterator> FusedIterator for Fuse<I> {}
