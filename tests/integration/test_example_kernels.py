"""The kernels of fixtures/kernels match NumPy at whole and ragged sizes, and build in NVRTC."""

import numpy as np
import pytest

import rs2cu
from benchmarks.implementations import check, transpiled
from benchmarks.workloads import BODY, WORKLOADS
from support.paths import ROOT

KERNELS = ROOT / "fixtures" / "kernels"
TILED = [name for name, each in WORKLOADS.items() if each.problem(each.small[0]).tile]


@pytest.mark.parametrize("name", TILED)
def test_tile_kernel_matches_numpy(name, device):
    workload = WORKLOADS[name]
    implementation = transpiled(workload, device, bounds_checks=True)
    for size in workload.small:
        check(implementation, workload, size)


@pytest.mark.parametrize("bounds_checks", [True, False], ids=["checked", "unchecked"])
@pytest.mark.parametrize("name", [name for name in WORKLOADS if name not in TILED])
def test_matches_numpy(name, bounds_checks, device):
    workload = WORKLOADS[name]
    implementation = transpiled(workload, device, bounds_checks=bounds_checks)
    for size in workload.small:
        check(implementation, workload, size)
    if device == "cpu":
        for arch in ("sm_75", "sm_90"):
            assert (
                implementation.compile(arch, workload.problem(workload.small[-1])).spill_bytes == 0
            )


def test_nested_structs_have_the_dtype_that_numpy_would_give_them():
    assert rs2cu.load(KERNELS / "nbody.rs", device="cpu").dtype("Body") == BODY


def test_a_short_operand_panics_at_its_line_and_hangs_no_barrier(device):
    source = KERNELS / "matmul_tiled.rs"
    a, b, c = np.ones(16 * 16 - 1, "f4"), np.ones(16 * 16, "f4"), np.zeros(16 * 16, "f4")
    with pytest.raises(rs2cu.KernelPanic) as raised:
        rs2cu.load(source, device=device)["matmul_tiled"]((1,), (16, 16), (a, b, c, 16, 16, 16))
    panic = raised.value
    assert panic.message == "index out of bounds: the len is 255 but the index is 255"
    assert "let from_a" in source.read_text().splitlines()[panic.line - 1]
    assert panic.thread == (15, 15, 0)
