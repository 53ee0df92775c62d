"""Correct C++ that NVRTC is known to miscompile is not what we emit."""

import numpy as np
import pytest

import rs2cu

RANGES = ["(T::MIN..=T::MIN + (from[0] & 7)).rev()", "T::MAX - (from[0] & 3)..=T::MAX"]
LOOP = """#[kernel] fn k(from: &[T], out: &mut [u64]) {
    for _ in RANGE { out[0] = out[0] * 3 + 1; }
    out[1] = 77;
}"""
NAN_SUM = """#[kernel] fn k(out: &mut [u64]) {
    let mut value = 2.0 * T::NAN;
    value += 0.5;
    out[0] = if value.is_nan() { 77 } else { 1 };
}"""


def kernel(source, type, device):
    return rs2cu.load_source(f"type T = {type};\n{source}", device=device, bounds_checks=False)["k"]


@pytest.mark.parametrize(("type", "dtype"), [("i16", "i2"), ("i32", "i4"), ("i64", "i8")])
@pytest.mark.parametrize("range", RANGES, ids=["down", "up"])
def test_a_loop_to_the_types_limit_ends(range, type, dtype, device):
    built, out = kernel(LOOP.replace("RANGE", range), type, device), np.zeros(2, np.uint64)
    assert ", 77;" in built.compile(arch="sm_90").ptx
    built((1,), (1,), (np.array([2], dtype), out))
    assert out.tolist() == [13, 77]


@pytest.mark.parametrize("type", ["f32", "f64"])
def test_a_constant_nan_stays_nan(type, device):
    built, out = kernel(NAN_SUM, type, device), np.zeros(1, np.uint64)
    assert ", 77" in built.compile(arch="sm_90").ptx
    built((1,), (1,), (out,))
    assert out[0] == 77
