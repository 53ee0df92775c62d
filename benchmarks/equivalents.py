"""Workloads as a user of CuPy would write them, which is often as several kernels.

Each takes the array library and then the problem's arguments, at a size that needs no ragged block.
A workload is left out if CuPy has nothing that gives the same answer.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from benchmarks.workloads import BLOCK


def saxpy(xp: Any, x: Any, y: Any, a: Any) -> None:
    y += x * a


def grid_stride(xp: Any, x: Any, y: Any, total: Any) -> None:
    xp.add(x, y, out=total)


def transpose(xp: Any, matrix: Any, turned: Any, *_: Any) -> None:
    xp.copyto(turned, matrix.T)


def scan(xp: Any, values: Any, sums: Any) -> None:
    xp.cumsum(values.reshape(-1, BLOCK), axis=1, dtype=sums.dtype, out=sums.reshape(-1, BLOCK))


def matmul(xp: Any, a: Any, b: Any, c: Any, *_: Any) -> None:
    xp.dot(a, b, out=c)


def reduce_shared(xp: Any, values: Any, sums: Any) -> None:
    xp.sum(values.reshape(-1, BLOCK), axis=1, out=sums)


def wave_step(xp: Any, now: Any, other: Any, width: Any, height: Any, courant_squared: Any) -> None:
    centre = now[1:-1, 1:-1]
    around = now[1:-1, :-2] + now[1:-1, 2:] + now[:-2, 1:-1] + now[2:, 1:-1]
    other[1:-1, 1:-1] = 2 * centre - other[1:-1, 1:-1] + (around - 4 * centre) * courant_squared


def softmax(xp: Any, y: Any, x: Any) -> None:
    xp.exp(x - x.max(axis=-1, keepdims=True), out=y)
    y /= y.sum(axis=-1, keepdims=True)


def rms_norm(xp: Any, y: Any, x: Any, gain: Any, epsilon: Any) -> None:
    mean = xp.square(x, dtype="f4").mean(axis=1, keepdims=True)
    xp.multiply(x / xp.sqrt(mean + epsilon), gain, out=y)


def gemm(xp: Any, c: Any, a: Any, b: Any) -> None:
    xp.dot(a, b, out=c)


def attention(xp: Any, out: Any, q: Any, k: Any, v: Any, scale: Any) -> None:
    scores = xp.matmul(q * float(scale), k.swapaxes(1, 2))
    softmax(xp, scores, scores)
    xp.matmul(scores, v, out=out)


EQUIVALENTS: dict[str, Callable[..., None]] = {
    "saxpy": saxpy,
    "grid_stride": grid_stride,
    "transpose": transpose,
    "scan": scan,
    "matmul_naive": matmul,
    "matmul_tiled": matmul,
    "reduce_shared": reduce_shared,
    "wave_step": wave_step,
    "softmax": softmax,
    "rms_norm": rms_norm,
    "gemm": gemm,
    "attention": attention,
}
