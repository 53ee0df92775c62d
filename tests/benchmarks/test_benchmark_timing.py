"""The benchmark's GPU part at small sizes: on a GPU where there is one, and on the simulator."""

import functools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import __main__ as command
from benchmarks import static_counts, timing
from benchmarks.equivalents import EQUIVALENTS
from benchmarks.tables import Section
from benchmarks.workloads import WORKLOADS, assert_close


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    for name, workload in WORKLOADS.items():
        size = workload.small[-2]  # It has no ragged block.
        monkeypatch.setitem(WORKLOADS, name, replace(workload, small=(size,), large=size))
    for name, value in {
        "ROUNDS": 1,
        "LAUNCHES": 2,
        "HOST_LAUNCHES": 2,
        "COPY_BYTES": 10**6,
    }.items():
        monkeypatch.setattr(timing, name, value)
    monkeypatch.setattr(static_counts, "measure", lambda by_kernel, arch: Section([]))


@pytest.fixture
def numpy_equivalents(simulator, monkeypatch):
    """NumPy computes CuPy's equivalents, in 0.5 µs of the simulator's clock."""

    def queued(equivalent, xp, *args):
        arrays = [simulator.peek(arg) if isinstance(arg, xp.ndarray) else arg for arg in args]
        simulator.enqueue(0, lambda: equivalent(np, *arrays), 0.5)

    for name, equivalent in EQUIVALENTS.items():
        monkeypatch.setitem(EQUIVALENTS, name, functools.partial(queued, equivalent))


@pytest.mark.parametrize("name", EQUIVALENTS)
def test_an_equivalent_gives_the_same_answer(name):
    problem = WORKLOADS[name].problem(WORKLOADS[name].large)
    expected = problem.expected()
    EQUIVALENTS[name](np, *problem.args)
    assert_close(problem.args[problem.result], expected, 10 * problem.tolerance, name)


def test_times_become_ratios_and_bandwidth(simulator, numpy_equivalents, capsys):
    assert command.main(["softmax"]) == 0
    printed = capsys.readouterr().out
    assert "matches NumPy on the GPU" in printed
    assert "Simulated GPU" in printed and "a device copy's 500 GB/s" in printed
    assert "| softmax | 0.002 | 1.00 | 1.00 | 4.00 | 16 (3%) |" in printed
    assert "| at most 1.05 | 1.00 (above 1.05: none) | met |" in printed


def test_a_library_that_is_missing_is_named_and_the_rest_goes_on(simulator, capsys, monkeypatch):
    def without_cublas(*args):
        raise ImportError("libcublas.so.13: cannot open\nshared object file")

    monkeypatch.setitem(EQUIVALENTS, "saxpy", without_cublas)
    assert command.main(["saxpy"]) == 0
    printed = capsys.readouterr().out
    assert "`saxpy` is not measured: ImportError: libcublas.so.13: cannot open shared" in printed
    assert "| saxpy | 0.002 | 1.00 | 1.00 |  | 3 (1%) |" in printed


def test_a_wrong_answer_at_the_large_size_is_not_timed(cupy, numpy_equivalents):
    right = SimpleNamespace(launch=lambda problem, args: EQUIVALENTS["saxpy"](cupy, *args))
    idle = SimpleNamespace(name="idle", launch=lambda problem, args: None)
    with pytest.raises(AssertionError, match="saxpy, idle"):
        timing.Gpu().times(WORKLOADS["saxpy"], [right, idle])


@pytest.mark.parametrize(
    ("library", "found", "is_met"),
    [(0.25, "0.62 (344 / 550 TFLOP/s)", True), (0.1, "0.25", False), ("ImportError", "344", None)],
)
def test_the_gemm_is_set_beside_cublas(library, found, is_met, monkeypatch):
    monkeypatch.setitem(WORKLOADS, "gemm", replace(WORKLOADS["gemm"], large=(4096,) * 3))
    target = timing.gemm_target(timing.Times([1, 1, 0.4], library, 0))
    assert target.found.startswith(found) and target.is_met is is_met


@pytest.mark.gpu
@pytest.mark.hardware("it runs CuPy's own kernels")
def test_every_part_is_timed_on_a_gpu(capsys):
    assert command.main(["saxpy", "scan", "reduce_shared", "softmax", "rms_norm"]) == 0
    printed = capsys.readouterr().out
    assert "Times on" in printed and "is not measured" not in printed
