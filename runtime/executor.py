"""What the two devices have in common, and the choice between them."""

from __future__ import annotations

import functools
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any, Protocol

from rs2cu.errors import OptionError, SetupError
from rs2cu.runtime.args.geometry import Dim
from rs2cu.typemap.abi.signature import Signature, Translation


class Launcher(Protocol):
    """One kernel, built and loaded. Its statics live as long as it does."""

    def launch(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int = 0, stream: Any = None
    ) -> None: ...


class Guard(Protocol):
    """Stands before a kernel that was built for some launches only.

    `values` has an item for each CUDA parameter, and `int` reads an address, a length or an
    integer from it. A launch for which `holds` is false goes to `otherwise`, with nothing run.
    """

    @property
    def holds(self) -> Callable[[Sequence[Any], Dim, Dim], bool]: ...

    def otherwise(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int, stream: Any, /
    ) -> None: ...


class Executor(Protocol):
    """A device, as one module sees it. `name` is `cpu`, `cuda` or `cuda:N`."""

    name: str

    def prepare(
        self, translation: Translation, signature: Signature, guard: Guard | None = None
    ) -> Launcher: ...

    def write_static(self, key: str, data: bytes) -> None: ...

    def read_static(self, key: str) -> bytes | None:
        """None while the static has its initial value. Call `synchronize` first."""

    def architecture(self) -> str:
        """That of the GPU that a launch would now use, such as `sm_90`, or "" for the CPU."""

    def synchronize(self) -> None:
        """Waits for every launch, and raises a pending `KernelPanic`."""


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
    """What keeps kernels from running on a GPU, or "" if nothing does."""
    from rs2cu.runtime.cuda import executor as cuda
    from rs2cu.runtime.cuda import nvrtc

    try:
        cuda.device_count()
        nvrtc.load()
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


def warn(message: str) -> None:
    """A `RuntimeWarning` at the line of the user's that called into rs2cu."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith("rs2cu."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RuntimeWarning, stacklevel=level)
