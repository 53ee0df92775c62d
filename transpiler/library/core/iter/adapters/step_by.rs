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

    /// How many items of `iter` follow the last one that is yielded.
    fn surplus(&self) -> usize where I: ExactSizeIterator {
        self.iter.len().wrapping_sub(self.first as usize) % self.step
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
                jump(&mut self.iter, n, self.step)?;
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
        if n == usize::MAX {
            self.next()?;
            n -= 1;
        }
        jump(&mut self.iter, n + 1, self.step)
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

/// The last of the next `steps * step` items, reached with as few calls of `nth` as possible.
fn jump<I: Iterator>(iter: &mut I, mut steps: usize, step: usize) -> Option<I::Item> {
    while steps.checked_mul(step).is_none() {
        let most = usize::MAX / step;
        I::nth(iter, most * step - 1)?;
        steps -= most;
    }
    I::nth(iter, steps * step - 1)
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let surplus = self.surplus();
        self.iter.nth_back(surplus)
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let skipped = n.saturating_mul(self.step).saturating_add(self.surplus());
        self.iter.nth_back(skipped)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {
    fn len(&self) -> usize { self.yielded(self.iter.len()) }
}
