"""Prints the processor seconds that Numba's CUDA simulator takes for a thread of `reduce_shared`.

It is a process of its own, because Numba reads `NUMBA_ENABLE_CUDASIM` as it is imported.
"""

from __future__ import annotations

import importlib
import time
from typing import Any

import numpy as np

from benchmarks.workloads import BLOCK, WORKLOADS, assert_close

THREADS = 2 * BLOCK

cuda: Any = importlib.import_module("numba.cuda")


def reduce_shared(values: Any, sums: Any) -> None:
    partial = cuda.shared.array(BLOCK, np.float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    partial[t] = values[i] if i < values.size else 0.0
    cuda.syncthreads()
    stride = BLOCK // 2
    while stride > 0:
        if t < stride:
            partial[t] += partial[t + stride]
        cuda.syncthreads()
        stride //= 2
    if t == 0:
        sums[cuda.blockIdx.x] = partial[0]


if __name__ == "__main__":
    problem = WORKLOADS["reduce_shared"].problem((THREADS,))
    start = time.process_time()
    cuda.jit(reduce_shared)[problem.grid, problem.block](*problem.args)
    print((time.process_time() - start) / THREADS)
    assert_close(problem.args[problem.result], problem.expected(), problem.tolerance, "Numba")
