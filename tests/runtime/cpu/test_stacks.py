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
DESCEND = """
fn descend(depth: u32, at: usize) -> u32 {
    let mut padding = [depth; 2000];
    padding[at] = 1;
    if depth == 0 { 0 } else { descend(depth - 1, at) + padding[at * 2] }
}
"""
RECURSIVE = f"""{DESCEND}
#[kernel]
fn run(out: &mut [u32], depth: u32) {{
    cuda_std::thread::sync_threads();
    if cuda_std::thread::thread_idx_x() == 1 {{ out[0] = descend(depth, out[1] as usize); }}
}}
"""
CROWDED = f"""{DESCEND}
use core::sync::atomic::{{AtomicU32, Ordering::SeqCst}};
use cuda_std::thread::*;
#[kernel]
fn run(out: &mut [u32], started: &[AtomicU32], block: u32, depth: u32) {{
    if thread_idx_x() == 0 {{
        started[0].fetch_add(1, SeqCst);
        while started[0].load(SeqCst) < 9 {{}}
    }}
    sync_threads();
    if (block_idx_x(), thread_idx_x()) == (block, 1000) {{
        out[0] = descend(depth, out[1] as usize);
    }}
}}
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


def test_an_overflow_is_caught_on_stacks_beyond_the_limit_on_guards(monkeypatch):
    """Nine blocks of 1,024 threads run at once. One thread overflows, by less than a stack."""
    monkeypatch.setenv("RS2CU_CPU_THREADS", "9")
    kernel = rs2cu.load_source(CROWDED, device="cpu")["run"]
    for block in range(9):
        out = np.zeros(2, np.uint32)
        with pytest.raises(rs2cu.KernelPanic, match="stack overflow") as caught:
            kernel(9, 1024, (out, np.zeros(1, np.uint32), block, 180))
        assert (caught.value.block, caught.value.thread) == ((block, 0, 0), (1000, 0, 0))
    kernel(9, 1024, (out, np.zeros(1, np.uint32), 8, 20))
    assert out[0] == 20


def test_faulthandler_keeps_its_faults_whenever_it_is_enabled():
    script = f"""
import ctypes, faulthandler, os, numpy, rs2cu
kernel = rs2cu.load_source({RECURSIVE!r}, device="cpu")["run"]
def overflow():
    try:
        kernel(1, 2, (numpy.zeros(2, numpy.uint32), 1_000_000))
    except rs2cu.KernelPanic:
        print("caught", flush=True)
for change in (faulthandler.disable, faulthandler.enable):
    overflow()
    change()
if os.fork() == 0:
    overflow()
    os._exit(0)
os.wait()
overflow()
ctypes.string_at(8)
"""
    done = subprocess.run([sys.executable, "-X", "faulthandler", "-c", script], capture_output=True)
    assert done.stdout.split() == [b"caught"] * 4
    assert done.returncode < 0 and done.stderr.count(b"Segmentation fault") == 1
