//! `step_by`. The stepping itself is `Iterator::__next_step`.

#[derive(Clone)]
pub struct StepBy<I> {
    iter: I,
    step: usize,
    first: bool,
}

impl<I> StepBy<I> {
    pub(crate) fn new(iter: I, step: usize) -> Self {
        assert!(step != 0);
        StepBy { iter, step, first: true }
    }

    /// How many items are yielded, if `iter` has `len`.
    fn yielded(&self, len: usize) -> usize {
        if self.first { len.div_ceil(self.step) } else { len / self.step }
    }
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> { self.iter.__next_step(&mut self.first, self.step) }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (lower, upper) = self.iter.size_hint();
        (self.yielded(lower), upper.map(|len| self.yielded(len)))
    }

    fn nth(&mut self, mut n: usize) -> Option<I::Item> {
        if I::__STEPS_AT_ONCE {
            if n > 0 {
                jump(&mut self.iter, n as u128 * self.step as u128)?;
            }
            return self.next();
        }
        if self.first {
            self.first = false;
            let item = self.iter.next();
            if n == 0 {
                return item;
            }
            n -= 1;
        }
        jump(&mut self.iter, (n as u128 + 1) * self.step as u128)
    }

    fn fold<A, G: FnMut(A, I::Item) -> A>(mut self, mut acc: A, mut g: G) -> A {
        if !I::__STEPS_AT_ONCE && self.first {
            let Some(item) = self.nth(0) else { return acc };
            acc = g(acc, item);
        }
        while let Some(item) = self.next() {
            acc = g(acc, item);
        }
        acc
    }
}

/// The last of the next `count` items, reached with as few calls of `nth` as possible.
fn jump<I: Iterator>(iter: &mut I, mut count: u128) -> Option<I::Item> {
    while count > usize::MAX as u128 {
        I::nth(iter, usize::MAX - 1)?;
        count -= usize::MAX as u128;
    }
    I::nth(iter, count as usize - 1)
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> { self.nth_back(0) }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let surplus = self.iter.len().wrapping_sub(self.first as usize) % self.step;
        self.iter.nth_back(n.saturating_mul(self.step).saturating_add(surplus))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {}
