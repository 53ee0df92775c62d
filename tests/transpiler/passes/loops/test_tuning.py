"""Launched kernels test their indices ahead of loops, and still panic as Rust would."""

import numpy as np
import pytest

import rs2cu
from rs2cu.cli import main

ITEMS = """
struct Matrix<'a> { data: &'a [u32], width: usize }
impl Matrix<'_> {
    fn at(&self, row: usize, col: usize) -> u32 { self.data[flat(row, col, self.width)] }
}
fn flat(row: usize, col: usize, width: usize) -> usize { row * width + col }
#[inline(never)]
fn apart(a: &[u32], i: usize) -> u32 { a[i] }
"""
PARAMS = "a: &[u32], out: &mut [u32], n: usize, w: usize, m: i32"


def source(body):
    return f"#[kernel]\npub fn k({PARAMS}) {{\n{body}\n}}\n{ITEMS}"


def lines_checked_in_loops(body):
    kernel = rs2cu.load_source(source(body), device="cpu")["k"]
    return [line for _, line in kernel.signature.checks_in_loops]


@pytest.mark.parametrize(
    "body",
    [
        "for i in 0..n { out[i] = a[i * w + 1]; }",
        "for i in (w..n).rev() { out[n - i] = a[i]; }",
        "for i in w..=n { out[i] = a[i << 1]; }",
        "for i in (1..n).step_by(w) { out[i] = a[i]; }",
        "for i in 0..m { out[0] += a[(i * m + 3) as usize]; }",
        "for y in 0..n { for x in 0..w { out[y * w + x] = a[x * n + y]; } }",
        "for y in 0..n { for x in 0..y { out[y * y + x] = a[x]; } }",
        "let mut i = 0; while i < n { out[i] = a[i]; i += w; }",
        "let mut at = 1; for _ in 0..n { out[at] = 1; at += w; }",
        "for i in 0..n { out[i] = 1; unsafe { core::arch::nvptx::_syncthreads() } }",
        "for i in -m..=m { out[0] += a[(i + m) as usize]; }",
        "for i in 0..n { out[i] = a[(i + 1).min(n - 1)] + a[i.saturating_sub(1)]; }",
        "let x = Matrix { data: a, width: w }; for i in 0..n { out[i] = x.at(i, 2); }",
    ],
)
def test_affine_indices_are_tested_ahead_of_the_loop(body):
    assert lines_checked_in_loops(body) == []


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("for i in 0..n {\nlet j = a[i];\nout[j as usize] = 1; }", [5]),
        ("for i in 0..n { out[i.reverse_bits()] = 1; }", [3]),
        ("for i in 0..n { out[i] = apart(a, i); }", [12]),
    ],
)
def test_other_checks_stay(body, lines):
    assert lines_checked_in_loops(body) == lines


def test_inspect_lists_them(tmp_path, capsys):
    path = tmp_path / "gather.rs"
    path.write_text(source("for i in 0..n {\nlet j = a[i];\nout[j as usize] = 1; }"))
    assert main(["inspect", str(path)]) == 0
    listed = [line for line in capsys.readouterr().out.splitlines() if "checked" in line]
    assert listed == [f"  checked   each time round a loop, at {path}:5"]


def test_code_for_reading_has_one_copy_of_a_loop():
    text = source("for i in 0..n { out[i] = a[i]; }")
    assert rs2cu.transpile_source(text).cuda.count("out[i] = a[i];") == 1


def launch(kernel, a_len, out, n, w, m=0):
    a = np.arange(1, a_len + 1, dtype=np.uint32)
    kernel(1, 1, (a, out, n, w, m))


@pytest.mark.parametrize(
    "body",
    [
        "for i in 0..n {\nout[i] = 7;\nout[i] = a[i * w]; }",
        "let mut i = 0; while i < n {\nout[i] = 7;\nout[i] = a[i * w]; i += 1; }",
        "out[0] = a[0]; out[1] = a[w];\nout[2] = 7;\nout[2] = a[2 * w]; out[3] = a[3 * w];",
    ],
    ids=["for", "while", "straight"],
)
def test_a_panic_keeps_its_line_its_index_and_the_stores_before_it(body, device):
    kernel = rs2cu.load_source(source(body), device=device)["k"]
    out = np.zeros(4, np.uint32)
    launch(kernel, 10, out, 4, 3)
    assert out.tolist() == [1, 4, 7, 10]
    out[:] = 0
    with pytest.raises(rs2cu.KernelPanic, match="the len is 8 but the index is 8") as caught:
        launch(kernel, 8, out, 4, 4)
    assert (caught.value.line, out.tolist()) == (5, [1, 5, 7, 0])


def test_an_index_that_wraps_back_into_bounds_is_still_checked_on_the_way(device):
    body = "for i in 0..n { out[0] += a[i * w]; }\nfor i in 0..3 { out[1] += a[(i * m) as usize]; }"
    kernel = rs2cu.load_source(source(body), device=device)["k"]
    for n, w, m, index in [(3, 2**63, 0, 2**63), (0, 0, -(2**31), 2**64 - 2**31)]:
        with pytest.raises(rs2cu.KernelPanic, match=f"the index is {index}"):
            launch(kernel, 4, np.zeros(2, np.uint32), n, w, m)


def test_an_unrolled_stride_visits_each_element_once_and_in_order(device):
    body = "for i in (m as usize..n).step_by(w) { out[0] = out[0] * 3 + a[i]; }"
    kernel = rs2cu.load_source(source(body), device=device)["k"]
    for n in range(18):
        for w in (1, 2, 5, 2**62, 2**63 + 1, 2**64 - 1):
            out, expected = np.zeros(1, np.uint32), 0
            launch(kernel, 17, out, n, w, 1)
            for i in range(1, n, w):
                expected = (expected * 3 + i + 1) % 2**32
            assert out[0] == expected, (n, w)
