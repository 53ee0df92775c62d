"""The interfaces that the CPU and CUDA devices implement."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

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
