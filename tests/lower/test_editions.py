"""A crate's edition decides when temporaries are dropped, and what closures capture."""

import pytest

import rs2cu
from fuzz.oracle import Call, difference, run_kernel, run_rustc
from support.oracle import needs_rustc

SOURCE = """
use core::cell::Cell;
struct Noisy<'a>(u64, &'a Cell<u64>);
impl Drop for Noisy<'_> {
    fn drop(&mut self) { self.1.set(self.1.get() << 4 | self.0) }
}
impl Noisy<'_> {
    fn even(&self) -> Option<u64> { (self.0 % 2 == 0).then_some(self.0) }
}
fn tail(log: &Cell<u64>) -> Option<u64> {
    let _first = Noisy(1, log);
    Noisy(2, log).even()
}

#[kernel]
pub fn run(input: &[u64], output: &mut [u64]) {
    let log = &Cell::new(0);
    tail(log);
    output[0] = log.take();
    if let Some(_) = Noisy(input[0], log).even() {} else { log.set(log.get() << 4 | 0xb) }
    output[1] = log.take();
    {
        let both = (Noisy(1, log), Noisy(2, log));
        let first = || drop(both.0);
        first();
        log.set(log.get() << 4 | 0xc);
    }
    output[2] = log.take();
}
"""


@needs_rustc
@pytest.mark.parametrize("edition", [2018, 2021, 2024])
def test_drop_order_follows_the_edition(edition, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "lib.rs").write_text(SOURCE)
    (tmp_path / "Cargo.toml").write_text(f'[package]\nname = "k"\nedition = "{edition}"\n')
    call = Call([3], 3)
    (expected,) = run_rustc(SOURCE, [call], edition=edition)
    assert difference(expected, run_kernel(rs2cu.load(tmp_path, device="cpu"), call)) is None
