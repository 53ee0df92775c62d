"""A fiber's stack holds the kernel's locals, and a recursion that overflows it is a panic."""

import subprocess
import sys

import numpy as np
import pytest

import rs2cu

LARGE = """
#[inline(never)]
fn leaf(seed: u64, i: usize, j: usize) -> u64 {
    let (mut a, mut b) = ([seed; 60000], [seed; 60000]);
    a[i] = 10; b[i] = 20;
    cuda_std::thread::sync_threads();
    a[j] + b[j]
}
#[kernel]
fn run(out: &mut [u64], i: usize, j: usize) {
    let t = cuda_std::thread::thread_idx_x() as usize;
    let (mut a, mut b, mut c) = ([t as u64; 50000], [t as u64; 50000], [t as u64; 50000]);
    a[i] = 1; b[i] = 2; c[i] = 3;
    let inner = leaf(t as u64, i, j);
    out[t] = inner + a[j] + b[j] + c[j];
}
"""
RECURSIVE = """
fn descend(depth: u32, at: usize) -> u32 {
    let mut padding = [depth; 2000];
    padding[at] = 1;
    if depth == 0 { 0 } else { descend(depth - 1, at) + padding[at * 2] }
}
#[kernel]
fn run(out: &mut [u32], depth: u32) {
    cuda_std::thread::sync_threads();
    if cuda_std::thread::thread_idx_x() == 1 { out[0] = descend(depth, out[1] as usize); }
}
"""


def test_large_locals_in_nested_calls():
    kernel, out = rs2cu.load_source(LARGE, device="cpu")["run"], np.zeros(3, np.uint64)
    kernel(1, 3, (out, 5, 5))
    assert out.tolist() == [36] * 3
    kernel(1, 3, (out, 5, 49999))
    assert out.tolist() == [0, 5, 10]


def test_too_deep_a_recursion_is_a_panic():
    kernel, out = rs2cu.load_source(RECURSIVE, device="cpu")["run"], np.zeros(2, np.uint32)
    for _ in range(2):
        with pytest.raises(rs2cu.KernelPanic, match="stack overflow") as caught:
            kernel(1, 2, (out, 1_000_000))
        assert caught.value.thread == (1, 0, 0)
    kernel(1, 2, (out, 20))
    assert out[0] == 20


def test_other_faults_reach_the_handler_from_before():
    script = (
        "import ctypes, rs2cu;"
        "rs2cu.load_source('#[kernel] fn k() {}', device='cpu')['k'](1, 1, ());"
        "ctypes.string_at(8)"
    )
    done = subprocess.run([sys.executable, "-X", "faulthandler", "-c", script], capture_output=True)
    assert done.returncode < 0 and b"Segmentation fault" in done.stderr
