"""Iterators, options and closures come out as the code that a person would write."""

import re

import pytest

import rs2cu
from rs2cu.runtime.cuda.nvrtc import compile_cuda

PRELUDE = "use core::arch::nvptx::*;\n"
PARAMS = "a: &[f32], b: &[f32], out: &mut [f32], i: usize, n: i32"


def cuda_of(body, items="", **options):
    source = f"{PRELUDE}{items}\n#[kernel] pub unsafe fn k({PARAMS}) {{ {body} }}"
    return rs2cu.transpile_source(source, **options).cuda


def body_of(body, items="", bounds_checks=False):
    """The kernel's statements on one line, with Rust's shorter name for the index type."""
    cuda = cuda_of(body, items, bounds_checks=bounds_checks)
    text = cuda[cuda.index("{", cuda.index("__global__")) + 1 : cuda.rindex("}")]
    return " ".join(text.replace("unsigned long long", "usize").split())


SHAPES = {
    "get_mut": (
        "if let Some(e) = out.get_mut(i) { *e = a[i] + b[i]; }",
        "if (i < out_len) { out[i] = a[i] + b[i]; }",
    ),
    "zip_fold": (
        "let dot = a.iter().zip(b).fold(0.0, |sum, (x, y)| sum + x * y); out[0] = dot;",
        "float dot = 0.0f; for (usize j = 0; j < min(a_len, b_len); j++) { dot += a[j] * b[j]; } "
        "out[0] = dot;",
    ),
    "enumerate": (
        "for (at, slot) in out.iter_mut().enumerate() { *slot = a[at]; }",
        "for (usize at = 0; at < out_len; at++) { out[at] = a[at]; }",
    ),
    "filter": (
        "for x in a.iter().filter(|x| **x > 0.0) { out[0] += x; }",
        "for (usize j = 0; j < a_len; j++) { if (a[j] > 0.0f) { out[0] += a[j]; } }",
    ),
    "step_by": (
        "for j in (i..out.len()).step_by(32) { out[j] = 0.0; }",
        "for (usize j = i; j < out_len; j += 32) { out[j] = 0.0f; }",
    ),
    "grid_stride": (
        "for slot in out.iter_mut().skip(i).step_by(32) { *slot = 0.0; }",
        "for (usize j = min(i, out_len); j < out_len; j += 32) { out[j] = 0.0f; }",
    ),
    "array_by_value": (
        "for x in [a[0], b[0]] { out[0] += x; }",
        "const float array[2] = {a[0], b[0]}; "
        "for (usize j = 0; j < 2; j++) { const float x = array[j]; out[0] += x; }",
    ),
    "inclusive": (
        "for d in -2..=2 { out[0] += d as f32; }",
        "for (int d = -2; d <= 2; d++) { out[0] += (float)d; }",
    ),
    "unwrap_or": (
        "out[0] = a.get(i).copied().unwrap_or(1.0);",
        "out[0] = i < a_len ? a[i] : 1.0f;",
    ),
    "let_else": (
        "let Some(&x) = a.get(i) else { return }; out[0] = x; out[1] = x;",
        "if (i >= a_len) return; const float x = a[i]; out[0] = x; out[1] = x;",
    ),
    "search": (
        "let bad = a.iter().any(|x| *x < 0.0); if bad { out[0] = 1.0 }",
        "bool bad = false; for (usize j = 0; j < a_len; j++) { if (a[j] < 0.0f) "
        "{ bad = true; break; } } if (bad) { out[0] = 1.0f; }",
    ),
    "closure": (
        "let mut total = a[0]; let mut add = |x: f32| total += x; add(a[1]); out[0] = total;",
        "float total = a[0]; total += a[1]; out[0] = total;",
    ),
    "contains": (
        "if (a[0]..a[1]).contains(&b[0]) { out[0] = 1.0 }",
        "if (a[0] <= b[0] && b[0] < a[1]) { out[0] = 1.0f; }",
    ),
    "uninit": (
        "let mut t = [core::mem::MaybeUninit::uninit(); 8]; t[i].write(a[0]);"
        "out[0] = t[0].assume_init();",
        "float t[8]; t[i] = a[0]; out[0] = t[0];",
    ),
    "own_while": (
        "let mut j = i; while j < a.len() { out[j] = a[j]; j += 2; }",
        "usize j = i; while (j < a_len) { out[j] = a[j]; j += 2; }",
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_shape(name):
    rust, expected = SHAPES[name]
    assert body_of(rust) == expected


def test_calls_return_to_their_expression():
    items = "fn half(x: f32) -> f32 { x / 2.0 }"
    assert (
        body_of("out[i] = half(a[i]) + half(b[i]);", items) == "out[i] = half_(a[i]) + half_(b[i]);"
    )


def test_calls_with_effects_keep_their_order():
    items = "fn bump(x: &mut f32) -> f32 { *x += 1.0; *x }"
    text = body_of("let p = &mut out[0]; out[1] = bump(p) - bump(p);", items)
    assert all(statement.count("bump(") <= 1 for statement in text.split(";"))


def test_a_pipeline_needs_no_local_memory():
    cuda = cuda_of(
        """let scale = |x: f32| x * a[0];
        for (slot, w) in out.iter_mut().zip(a.windows(3)).skip(i).take(n as usize) {
            let top = w.iter().copied().chain(b.iter().copied()).map(scale).reduce(f32::max);
            *slot = top.unwrap_or_default();
        }""",
        bounds_checks=False,
    )
    assert compile_cuda(cuda, "sm_90").stack_bytes == 0
    assert not re.search(r"\b(struct|goto)\b", cuda[cuda.index("__global__") :])


@pytest.mark.parametrize(
    ("body", "checks"),
    [
        ("for j in 0..out.len() { out[j] = 0.0 }", 0),
        ("for j in (1..out.len()).rev() { out[j] = out[j - 1] }", 0),
        ("for j in 0..a.len().min(out.len()) { out[j] = a[j] }", 0),
        ("if i < out.len() { out[i] += 1.0 }", 0),
        ("out[i] = 1.0; out[i] += 1.0;", 1),
        ("out[3] = 1.0; out[2] = 1.0;", 1),
        ("out[2] = 1.0; out[3] = 1.0;", 2),
        ("let t = [1.0, 2.0, 3.0, 4.0]; out[0] = t[i % 4] + t[i & 3];", 1),
        ("for j in 0..=out.len() { out[j] = 0.0 }", 1),
        ("if i + 1 < out.len() { out[i] = 0.0 }", 1),
        ("if i <= out.len() { out[i - 1] = 0.0 }", 1),
        ("let mut j = i; if j < out.len() { j += 1; out[j] = 0.0 }", 1),
        ("if (n as usize) < out.len() { out[n as u32 as usize] = 0.0 }", 1),
    ],
)
def test_only_proven_checks_go(body, checks):
    assert body_of(body, bounds_checks=True).count("check_index") == checks


def test_a_derived_comparison_of_tags_is_no_call():
    items = "#[derive(PartialEq)] enum Side { Left, Right }"
    side = "let side = if n < 0 { Side::Left } else { Side::Right };"
    text = body_of(side + "if side == Side::Left { out[0] = 1.0 }", items)
    assert "if (side == Side::Left)" in text


def test_a_division_is_checked_once():
    text = body_of("out[0] = (a.len() / i + b.len() % i) as f32;")
    assert text.count("panic") == 1


def test_bounded_signed_arithmetic_is_bare():
    text = body_of(
        "let t = _thread_idx_x() as i32; out[0] = (t * 4 - 7) as f32; out[1] = (n + t) as f32;"
    )
    assert "(float)(t * 4 - 7)" in text
    assert "(float)(n + t)" not in text


def test_each_place_in_the_source_has_its_own_shared_memory():
    """`chain` inlines the closure once for each half, but the closure is still one place."""
    cuda = rs2cu.transpile_source(
        """fn k(a: &[f32], out: &mut [f32]) {
            let mut first = SharedArray::<f32, 8>::new();
            let mut second = SharedArray::<f32, 8>::new();
            first[0] = a[0];
            second[0] = a[1];
            a.iter().chain(&a[1..]).for_each(|x| {
                let mut third = SharedArray::<f32, 8>::new();
                third[thread_idx_x() as usize] += x;
            });
            out[0] = first[1] + second[1];
        }"""
    ).cuda
    assert sorted(re.findall(r"__shared__ float (\w+)", cuda)) == ["first", "second", "third"]
