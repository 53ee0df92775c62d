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
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let surplus = (self.iter.len() - self.first as usize) % self.step;
        self.iter.nth_back(surplus)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {}
