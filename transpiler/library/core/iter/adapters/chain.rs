//! `chain`. Each half is fused only in the direction that continues into the other half.

use crate::iter::Fuse;

#[derive(Clone)]
pub struct Chain<A, B> {
    pub(crate) a: Fuse<A>,
    pub(crate) b: B,
    pub(crate) b_done: bool,
}

pub fn chain<A, B>(a: A, b: B) -> Chain<A::IntoIter, B::IntoIter>
where A: IntoIterator, B: IntoIterator<Item = A::Item> {
    a.into_iter().chain(b)
}

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;
    const __EXACT: bool = A::__EXACT && B::__EXACT;

    fn next(&mut self) -> Option<A::Item> {
        match self.a.next() {
            Some(item) => Some(item),
            None => if self.b_done { None } else { self.b.next() },
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let a = self.a.size_hint();
        add_hints(a, if self.b_done { (0, Some(0)) } else { self.b.size_hint() })
    }

    fn fold<T, G: FnMut(T, A::Item) -> T>(self, init: T, mut g: G) -> T {
        let acc = self.a.fold(init, &mut g);
        if self.b_done { acc } else { self.b.fold(acc, g) }
    }
}

impl<A, B> DoubleEndedIterator for Chain<A, B>
where A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item> {
    fn next_back(&mut self) -> Option<A::Item> {
        if !self.b_done {
            match self.b.next_back() {
                Some(item) => return Some(item),
                None => self.b_done = true,
            }
        }
        if self.a.done { None } else { self.a.iter.next_back() }
    }
}

type Hint = (usize, Option<usize>);

pub(crate) fn add_hints(a: Hint, b: Hint) -> Hint {
    (a.0.saturating_add(b.0), a.1.zip(b.1).and_then(|(x, y)| x.checked_add(y)))
}
