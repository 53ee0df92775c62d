"""Copies a problem's NumPy arguments to the GPU, as CuPy arrays or PyTorch tensors."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks.gpu.jobs import Missing
from benchmarks.workloads import Array

CUPY, PYTORCH = "CuPy", "PyTorch"


def require(module: str) -> Any:
    """Import an optional library, or raise `Missing`."""
    if importlib.util.find_spec(module) is None:
        raise Missing(f"`{module}` is not installed")
    library = importlib.import_module(module)
    if module == "torch" and not library.cuda.is_available():
        raise Missing("this PyTorch has no CUDA")
    return library


def to_gpu(args: Sequence[Any], library: str = CUPY) -> list[Any]:
    def copy(array: Array) -> Any:
        if library == CUPY:
            return require("cupy").asarray(array)
        return require("torch").from_numpy(array).cuda()

    return [copy(arg) if isinstance(arg, np.ndarray) else arg for arg in args]


def to_host(array: Any) -> Array:
    return np.asarray(array.cpu().numpy() if hasattr(array, "cpu") else array.get())


def overwrite(array: Any, values: Array) -> None:
    if hasattr(array, "copy_"):
        array.copy_(require("torch").from_numpy(values))
    else:
        array.set(values)
