"""The part that needs a GPU: kernels timed with events, and the host's time for a launch."""

from __future__ import annotations

import importlib
import math
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

import rs2cu
from benchmarks import tables
from benchmarks.equivalents import EQUIVALENTS
from benchmarks.implementations import Implementation
from benchmarks.tables import ON, Panel, Section, Target
from benchmarks.workloads import ROOT, WORKLOADS, Array, Workload, assert_close
from rs2cu.runtime.cuda import nvrtc

ROUNDS = 3
LAUNCHES = 10
HOST_LAUNCHES = 200
COPY_BYTES = 2**29
HEAD_STARTS = (4, 16, 64)
"""How many copies keep the GPU busy while the host queues a burst, at each attempt."""
SAMPLE = 2**20
"""How many elements of a large result are compared, at each end."""
TIME_BOUND = 1.05

_TIME = "GPU time with checks on, over hand-written (geometric mean)"
_LAUNCH = "The host's time for a launch, over `RawKernel`'s"
_GEMM = "Speed of the f16 GEMM at 4096 cubed, over cuBLAS's"
_WANTED = {_TIME: f"at most {TIME_BOUND}", _LAUNCH: "at most 2", _GEMM: "at least 0.5"}


@dataclass(frozen=True, slots=True)
class Times:
    """Milliseconds of each implementation, and of CuPy's equivalent or else why that has none.
    `gigabytes` are what a launch must read and write, or 0 if memory does not limit it."""

    implementations: list[float]
    library: float | str
    gigabytes: float


class Gpu:
    """CuPy's current device and stream."""

    def __init__(self) -> None:
        self.cupy: Any = importlib.import_module("cupy")
        self._buffers = [self.cupy.zeros(COPY_BYTES, np.uint8) for _ in range(2)]

    def name(self) -> str:
        runtime = self.cupy.cuda.runtime
        return str(runtime.getDeviceProperties(runtime.getDevice())["name"].decode())

    def copy_rate(self) -> float:
        """Gigabytes read and written in a second by a copy within the GPU."""
        return 2 * COPY_BYTES / statistics.median(self._burst(self._copy)) / 1e6

    def times(self, workload: Workload, compared: Sequence[Implementation]) -> Times:
        """Medians at the large size. NumPy is too slow there, so the first answer is
        the reference. They take turns, so that a drifting clock favours none."""
        cupy, problem = self.cupy, workload.problem(workload.large)
        args = [cupy.asarray(arg) if isinstance(arg, np.ndarray) else arg for arg in problem.args]

        def answer(launch: Callable[[], object]) -> Array:
            args[problem.result] = cupy.asarray(problem.args[problem.result])
            launch()
            result = cupy.asnumpy(args[problem.result]).ravel()
            return np.concatenate([result[:SAMPLE], result[-SAMPLE:]])

        launches: list[Callable[[], object]] = [partial(x.launch, problem, args) for x in compared]
        reference, tolerance = answer(launches[0]), 10 * problem.tolerance
        for implementation, launch in zip(compared[1:], launches[1:], strict=True):
            label = f"{workload.name}, {implementation.name}, size {workload.large}"
            assert_close(answer(launch), reference, tolerance, label)
        fault = ""
        if equivalent := EQUIVALENTS.get(workload.name):
            try:
                theirs = answer(lambda: equivalent(cupy, *args))
                assert_close(theirs, reference, tolerance, "CuPy's answer differs")
                launches.append(lambda: equivalent(cupy, *args))
            except Exception as error:  # A missing cuBLAS or header has no one type of error.
                fault = " ".join(f"{type(error).__name__}: {error}".split())[:120].replace("|", "")

        rounds = [[self._burst(launch) for launch in launches] for _ in range(ROUNDS)]
        medians = [float(np.median(own)) for own in zip(*rounds, strict=True)]
        arrays = (arg for arg in problem.args if isinstance(arg, np.ndarray))
        moved = sum(n * array.nbytes for n, array in zip(workload.passes, arrays, strict=False))
        library = medians.pop() if len(medians) > len(compared) else fault
        return Times(medians, library, moved / 1e9)

    def launch_microseconds(self) -> tuple[float, float]:
        """The host's time to launch a tiny saxpy: through `RawKernel`, and through rs2cu."""
        workload = WORKLOADS["saxpy"]
        x, y, a = self.cupy.zeros(32, np.float32), self.cupy.zeros(32, np.float32), np.float32(1)
        raw = self.cupy.RawKernel(workload.cuda.read_text(encoding="utf-8"), workload.name)
        ours = rs2cu.load(workload.rust, device="cuda")[workload.name]

        def each(kernel: Any, args: tuple[Any, ...]) -> float:
            self.cupy.cuda.runtime.deviceSynchronize()
            start = time.perf_counter()
            for _ in range(HOST_LAUNCHES):
                kernel((1,), (32,), args)
            return (time.perf_counter() - start) / HOST_LAUNCHES * 1e6

        rounds = [(each(raw, (x, y, a, np.int32(32))), each(ours, (x, y, a))) for _ in range(10)]
        self.cupy.cuda.runtime.deviceSynchronize()
        return min(theirs for theirs, _ in rounds), min(own for _, own in rounds)

    def _copy(self) -> None:
        source, target = self._buffers
        target.data.copy_from_device_async(source.data, COPY_BYTES)

    def _burst(self, launch: Callable[[], object]) -> list[float]:
        """The launches are queued behind copies, so that the GPU never waits for the host between
        two events. The first is not timed."""
        cuda = self.cupy.cuda
        for copies in HEAD_STARTS:
            events = [cuda.Event() for _ in range(LAUNCHES + 1)]
            for _ in range(copies):
                self._copy()
            for event in events:
                launch()
                event.record()
            was_ahead = not events[0].done
            events[-1].synchronize()
            if was_ahead:
                break
        return [cuda.get_elapsed_time(start, end) for start, end in pairwise(events)]


def unmeasured(why: str) -> Section:
    return Section([Target(measure, wanted, why) for measure, wanted in _WANTED.items()])


def measure(by_kernel: Mapping[str, Sequence[Implementation]]) -> Section:
    gpu = Gpu()
    times = {name: gpu.times(WORKLOADS[name], compared) for name, compared in by_kernel.items()}
    figures = {name: each.implementations for name, each in times.items()}
    copy, (raw, ours) = gpu.copy_rate(), gpu.launch_microseconds()

    rows, faults, over_library = [], [], []
    for name, each in times.items():
        rate, library = each.gigabytes / each.implementations[ON] * 1e3, ""
        if not isinstance(each.library, str):
            over_library.append(each.implementations[ON] / each.library)
            library = f"{over_library[-1]:.2f}"
        elif each.library:
            faults.append(f"- CuPy's `{name}` is not measured: {each.library}")
        bandwidth = f"{rate:,.0f} ({rate / copy:.0%})" if rate else ""
        cells = tables.ratio_cells(figures, name)
        rows.append([name, f"{each.implementations[0]:.3f}", *cells, library, bandwidth])
    library = f"{statistics.geometric_mean(over_library):.2f}" if over_library else ""
    rows.append(["Geometric mean", "", *tables.mean_cells(figures), library, ""])

    version = ".".join(map(str, nvrtc.load().version))
    header = ["Kernel", "Hand-written, ms", "Checks off", "Checks on", "On, over CuPy", "On, GB/s"]
    paragraphs = [
        f"Times on the {gpu.name()} with NVRTC {version}{_commit()}. "
        f"Percentages are of a device copy's {copy:,.0f} GB/s.",
        tables.table(header, rows),
        *(["\n".join(faults)] if faults else []),
    ]
    detail = tables.above(figures, ON, TIME_BOUND)
    targets = [
        Target.bounded(_TIME, _WANTED[_TIME], tables.mean(figures, ON), detail),
        Target.bounded(_LAUNCH, _WANTED[_LAUNCH], ours / raw, f"{ours:.1f} µs / {raw:.1f} µs"),
        gemm_target(times.get("gemm")),
    ]
    panel = Panel("GPU time, checks on", TIME_BOUND, tables.ratios(figures, ON), {})
    return Section(targets, paragraphs, [panel])


def gemm_target(times: Times | None) -> Target:
    if times is None:
        return Target(_GEMM, _WANTED[_GEMM], "`gemm` was left out")
    operations = 2 * math.prod(WORKLOADS["gemm"].large)
    ours = operations / times.implementations[ON] / 1e9
    if isinstance(times.library, str):
        why = f"{ours:.0f} TFLOP/s, but CuPy could not use cuBLAS: pip install nvidia-cublas"
        return Target(_GEMM, _WANTED[_GEMM], why)
    theirs = operations / times.library / 1e9
    detail = f"{ours:.0f} / {theirs:.0f} TFLOP/s"
    return Target.bounded(_GEMM, _WANTED[_GEMM], ours / theirs, detail)


def _commit() -> str:
    """Times are taken seldom, so they say what code they are of, where git knows."""
    command = ["git", "describe", "--always", "--dirty"]
    try:
        found = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return f", at commit `{found.stdout.strip()}`"
