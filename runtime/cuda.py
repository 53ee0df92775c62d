"""Launching on a GPU. This is the only module that imports CuPy."""

from __future__ import annotations

from rs2cu.errors import SetupError


def device_count() -> int:
    import cupy

    try:
        return int(cupy.cuda.runtime.getDeviceCount())
    except RuntimeError as error:
        raise SetupError(f"CUDA cannot start: {error}") from None
