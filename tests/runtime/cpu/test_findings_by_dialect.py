"""One exchange through shared memory, in each dialect's own words, with each kind of fault."""

import functools
from contextlib import nullcontext

import numpy as np
import pytest

import rs2cu
from support.paths import ROOT

EXCHANGE = """
    if fault != 4 || t != 7 { SLOT(t + (fault == 3) as usize) = t as u32; }
    if fault == 2 && t < 5 { SYNC; } else if fault != 1 { SYNC; }
    OUT = SLOT(63 - t);
"""
FINDINGS = {
    1: ("race", 2),
    2: ("divergent_barrier", 3),
    3: ("out_of_bounds", 2),
    4: ("uninitialized", 4),
}
"""By the value of `fault`: the kind of finding, and its line."""
DIALECTS = {
    "cuda_std": (
        "use cuda_std::{prelude::*, shared_array}; #[kernel] unsafe fn k(out: *mut u32, fault: u32)"
        "{ let (t, s) = (thread::thread_idx_x() as usize, shared_array![u32; 64]);",
        *("*s.add", "thread::sync_threads()", "*out.add(t)"),
    ),
    "cuda_device": (
        "use cuda_device::*; #[kernel] unsafe fn k(out: *mut u32, fault: u32)"
        "{ let (t, s) = (thread::threadIdx_x() as usize, DynamicSharedArray::<u32>::get());",
        *("*s.add", "thread::sync_threads()", "*out.add(t)"),
    ),
    "nvptx": (
        'use core::arch::{*, nvptx::*}; global_asm!(".extern .shared .align 4 .b8 S[];");'
        'unsafe extern "ptx-kernel" fn k(out: *mut u32, fault: u32) { let s: *mut u32;'
        'asm!("cvta.shared.u64 {}, S;", out(reg64) s); let t = _thread_idx_x() as usize;',
        *("*s.add", "_syncthreads()", "*out.add(t)"),
    ),
    "rust_cuda": (
        "use rust_cuda::{device::thread::*, kernel::param::*, utils::shared::*};"
        "#[rust_cuda::kernel::kernel(pub use link! for impl)] pub unsafe fn k("
        "out: &mut DeepPerThreadBorrow<&mut [u32]>, fault: PerThreadShallowCopy<u32>,"
        "s: &mut ThreadBlockShared<[u32; 64]>) { let t = Thread::this().index();",
        *("*s.index_mut_unchecked", "Thread::this().block().synchronize()", "out[t]"),
    ),
    "ringkernel": (
        "fn k(out: &mut [u32], fault: u32) { let t = thread_idx_x() as usize;"
        "let mut tile = SharedArray::<u32, 64>::new(); let s: *mut u32 = &mut tile[0];",
        *("*s.add", "sync_threads()", "out[t]"),
    ),
}


@functools.cache
def kernel_in(dialect):
    head, slot, sync, out = DIALECTS[dialect]
    body = EXCHANGE.replace("SLOT", slot).replace("SYNC", sync).replace("OUT", out)
    kernel = rs2cu.load_source(f"{head}{body}}}", sanitize=True)["k"]
    assert kernel.signature.dialect == dialect
    return kernel


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_correct_exchange_raises_no_alarm(dialect):
    out = np.zeros(64, np.uint32)
    kernel_in(dialect)(1, 64, (out, 0), shared_mem=256)
    assert out.tolist() == list(range(63, -1, -1))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("fault", FINDINGS)
def test_each_fault_is_found_at_its_line(dialect, fault):
    with pytest.raises(rs2cu.SanitizerError) as raised:
        kernel_in(dialect)(1, 64, (np.zeros(64, np.uint32), fault), shared_mem=256)
    assert (raised.value.kind, raised.value.line) == FINDINGS[fault]


@pytest.mark.parametrize("last", [7, 8])
def test_a_tile_of_pointers_is_checked(last):
    module = rs2cu.load(ROOT / "fixtures/cutile/memory.rs", sanitize=True)
    numbers, bins = np.zeros(2, np.int32), np.zeros(8, np.int32)
    args = np.int32([0, last]), bins, np.ones(8, np.float16), np.zeros(2, np.float16)
    with pytest.raises(rs2cu.SanitizerError, match="`bins`") if last == 8 else nullcontext():
        module["draw"].launch(rs2cu.partition(numbers, (2,)), *args)
    assert bins[0] == 1
