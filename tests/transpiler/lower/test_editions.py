"""A crate's edition decides when temporaries are dropped, and what closures capture."""

import pytest

import rs2cu
from fuzz.oracle import Call, difference, run_kernel, run_rustc
from support.oracle import needs_rustc

SOURCE = """
use core::cell::Cell;
struct Noisy<'a>(u64, &'a Cell<u64>);
impl Drop for Noisy<'_> {
    fn drop(&mut self) { note(self.1, self.0) }
}
fn note(log: &Cell<u64>, digit: u64) { log.set(log.get() << 4 | digit) }
struct Pair<'a> { a: Noisy<'a>, b: Noisy<'a> }
enum One<'a> { Of(Noisy<'a>, Noisy<'a>) }
#[repr(packed)]
struct Packed<'a>(Noisy<'a>, Noisy<'a>, u64);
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
    if let Some(_) = Noisy(input[0], log).even() {} else { note(log, 0xb) }
    output[1] = log.take();
    {
        let both = (Noisy(1, log), Noisy(2, log));
        let first = || drop(both.0);
        first();
        note(log, 0xc);
    }
    output[2] = log.take();
    Some(1).map(|_| { let _first = Noisy(1, log); Noisy(2, log).even() });
    Some(1).map(|_| if let Some(_) = Noisy(3, log).even() {} else { note(log, 0xb) });
    output[3] = log.take();
    {
        let unused = Noisy(1, log);
        { let _mention = move || { let _ = unused; }; }
        note(log, 0xc);
    }
    output[4] = log.take();
    {
        let holder = Noisy(1, log);
        { let through = || note(holder.1, 0xa); through(); }
        note(log, 0xc);
    }
    output[5] = log.take();
    {
        let base = Pair { a: Noisy(1, log), b: Noisy(2, log) };
        drop(|| Pair { a: Noisy(3, log), ..base });
        note(log, 0xc);
    }
    output[6] = log.take();
    {
        let only = One::Of(Noisy(1, log), Noisy(2, log));
        drop(|| { let One::Of(_first, _) = only; });
        note(log, 0xc);
    }
    output[7] = log.take();
    {
        let moved = Packed(Noisy(1, log), Noisy(2, log), 0);
        let read = Packed(Noisy(3, log), Noisy(4, log), 0);
        drop(|| drop(moved.0));
        drop(move || read.2);
        note(log, 0xc);
    }
    output[8] = log.take();
    {
        let (a, b) = ((Noisy(1, log), Noisy(2, log)), Noisy(3, log));
        drop(move || { (&a.1, &b, &a.0); });
        let (mut a, b) = (Noisy(4, log), (Noisy(5, log), 0));
        drop(move || { a.0 = b.0.0 + (&b).1; &a; });
    }
    output[9] = log.take();
}
"""


@needs_rustc
@pytest.mark.parametrize("edition", [2018, 2021, 2024])
def test_drop_order_follows_the_edition(edition, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "lib.rs").write_text(SOURCE)
    (tmp_path / "Cargo.toml").write_text(f'[package]\nname = "k"\nedition = "{edition}"\n')
    call = Call([3], 10)
    (expected,) = run_rustc(SOURCE, [call], edition=edition)
    assert difference(expected, run_kernel(rs2cu.load(tmp_path, device="cpu"), call)) is None
