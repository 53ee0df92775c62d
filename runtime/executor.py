"""Device selection: turns a device's name into its executor."""

from __future__ import annotations

import functools
import re

from rs2cu.errors import OptionError, SetupError
from rs2cu.runtime.protocols import Executor
from rs2cu.runtime.reporting.warning import warn


def check_device(device: str) -> None:
    if not (isinstance(device, str) and re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", device)):
        raise OptionError(f"device must be `auto`, `cpu`, `cuda` or `cuda:N`, not {device!r}")


def open_executor(device: str = "auto") -> Executor:
    check_device(device)
    if device == "auto":
        device = _best_device()
    if device == "cpu":
        from rs2cu.runtime.cpu.executor import CpuExecutor

        return CpuExecutor()
    from rs2cu.runtime.cuda.executor import CudaExecutor

    return CudaExecutor(device)


def why_no_gpu() -> str:
    """Return the reason that kernels cannot run on a GPU, or "" if they can."""
    from rs2cu.runtime.cuda import driver

    try:
        driver.device_count()
        driver.check_nvrtc(driver.import_cupy().cuda.runtime.getDevice())
    except SetupError as error:
        return str(error)
    return ""


@functools.cache
def _best_device() -> str:
    reason = why_no_gpu()
    if not reason:
        return "cuda"
    message = f"kernels run on the CPU, because {reason}. Choose the device `cpu` to silence this."
    warn(message)
    return "cpu"
