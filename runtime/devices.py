"""Which device a module runs on."""

from __future__ import annotations

from rs2cu.errors import SetupError
from rs2cu.runtime import nvrtc


def why_no_gpu() -> str:
    """What keeps kernels from running on a GPU, or "" if nothing does."""
    try:
        from rs2cu.runtime import cuda

        cuda.device_count()
        nvrtc.load()
    except SetupError as error:
        return str(error)
    return ""
