"""Wrapping pointer arithmetic costs nothing, unless the kernel looks at addresses."""

import pytest

import rs2cu

STRIDED = """#[kernel] fn k(data: &[f32], out: &mut [f32; 2], n: usize) { unsafe {
    let mut p = data.as_ptr().wrapping_offset(1);
    for _ in 0..n { out[0] += *p; p = p.wrapping_add(32); }
    %s
} }"""


def test_plain_accesses_keep_their_pointers():
    plain = STRIDED.replace("wrapping_", "")
    assert rs2cu.transpile_source(STRIDED % "").cuda == rs2cu.transpile_source(plain % "").cuda


@pytest.mark.parametrize(
    "test", ["p.is_null()", "p < data.as_ptr()", "core::mem::transmute::<_, u64>(p) == 0"]
)
def test_an_observed_address_is_computed_as_an_integer(test):
    cuda = rs2cu.transpile_source(STRIDED % f"if {test} {{ out[1] = 1.0; }}").cuda
    assert "(unsigned long long)p + 128" in cuda
