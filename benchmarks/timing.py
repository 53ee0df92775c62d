"""Times kernels on a GPU, with events."""

from __future__ import annotations

import importlib
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

import rs2cu
from benchmarks.contenders import Contender
from benchmarks.workloads import WORKLOADS, Problem, Workload, assert_close

ROUNDS = 3
LAUNCHES = 10
HOST_LAUNCHES = 200
COPY_BYTES = 2**29
SAMPLE = 2**20
"""How many elements of a large result are compared, at each end."""

cupy: Any = importlib.import_module("cupy")


def gpu_name() -> str:
    return str(cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode())


def milliseconds(
    workload: Workload, problem: Problem, contenders: Sequence[Contender]
) -> list[float]:
    """The median time of each. They take turns, so that a drifting clock favours none."""
    args = [cupy.asarray(arg) if isinstance(arg, np.ndarray) else arg for arg in problem.args]
    _check_agreement(workload, problem, args, contenders)
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(ROUNDS):
        for contender, own in zip(contenders, times, strict=True):
            own += _burst(partial(contender.launch, problem, args))
    return [statistics.median(own) for own in times]


def gigabytes(workload: Workload, problem: Problem) -> float:
    """What one launch must read and write."""
    arrays = (arg for arg in problem.args if isinstance(arg, np.ndarray))
    return sum(n * array.nbytes for n, array in zip(workload.passes, arrays, strict=False)) / 1e9


def copy_rate() -> float:
    """Gigabytes read and written in a second by a copy within the GPU."""
    source, target = (cupy.zeros(COPY_BYTES, np.uint8) for _ in range(2))
    times = _burst(lambda: target.data.copy_from_device_async(source.data, COPY_BYTES))
    return 2 * COPY_BYTES / statistics.median(times) / 1e6


def launch_microseconds() -> tuple[float, float]:
    """The host's time to launch a tiny saxpy: through `RawKernel`, and through rs2cu."""
    workload = WORKLOADS["saxpy"]
    x, y, a, n = cupy.zeros(32, np.float32), cupy.zeros(32, np.float32), np.float32(1), np.int32(32)
    raw = cupy.RawKernel(workload.cuda.read_text(encoding="utf-8"), workload.name)
    ours = rs2cu.load(workload.rust, device="cuda")[workload.name]

    def best(kernel: Any, args: tuple[Any, ...]) -> float:
        times = []
        for _ in range(10):
            start = time.perf_counter()
            for _ in range(HOST_LAUNCHES):
                kernel((1,), (32,), args)
            times.append(time.perf_counter() - start)
            cupy.cuda.Device().synchronize()
        return min(times) / HOST_LAUNCHES * 1e6

    return best(raw, (x, y, a, n)), best(ours, (x, y, a))


def _check_agreement(
    workload: Workload, problem: Problem, args: list[Any], contenders: Sequence[Contender]
) -> None:
    """NumPy is too slow at this size, so the first contender's answer is the reference."""
    answers = []
    for contender in contenders:
        args[problem.result].set(problem.args[problem.result])
        contender.launch(problem, args)
        answer = args[problem.result].get().ravel()
        answers.append(np.concatenate([answer[:SAMPLE], answer[-SAMPLE:]]))
        label = f"{workload.name}, {contender.name}, size {workload.large}"
        assert_close(answers[-1], answers[0], 10 * problem.tolerance, label)


def _burst(launch: Callable[[], object]) -> list[float]:
    """Nothing waits between launches, so the host runs ahead and its overhead is not counted."""
    events = [cupy.cuda.Event() for _ in range(LAUNCHES + 1)]
    for event in events:
        launch()
        event.record()
    events[-1].synchronize()
    return [cupy.cuda.get_elapsed_time(start, end) for start, end in pairwise(events)]
