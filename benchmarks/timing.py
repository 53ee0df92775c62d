"""Times kernels on a GPU, with events."""

from __future__ import annotations

import importlib
import statistics
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from benchmarks.contenders import Contender
from benchmarks.workloads import Problem, Workload, assert_close

ROUNDS = 3
LAUNCHES = 10
SAMPLE = 2**20
"""How many elements of a large result are compared, at each end."""

cupy: Any = importlib.import_module("cupy")


def gpu_name() -> str:
    return str(cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode())


def milliseconds(workload: Workload, contenders: Sequence[Contender]) -> list[float]:
    """The median time of each. They take turns, so that a drifting clock favours none."""
    problem = workload.problem(workload.large)
    args = [cupy.asarray(arg) if isinstance(arg, np.ndarray) else arg for arg in problem.args]
    _check_agreement(workload, problem, args, contenders)
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(ROUNDS):
        for contender, own in zip(contenders, times, strict=True):
            own += _burst(contender, problem, args)
    return [statistics.median(own) for own in times]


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


def _burst(contender: Contender, problem: Problem, args: list[Any]) -> list[float]:
    """Nothing waits between launches, so the host runs ahead and its overhead is not counted."""
    events = [cupy.cuda.Event() for _ in range(LAUNCHES + 1)]
    for event in events:
        contender.launch(problem, args)
        event.record()
    events[-1].synchronize()
    return [cupy.cuda.get_elapsed_time(start, end) for start, end in pairwise(events)]
