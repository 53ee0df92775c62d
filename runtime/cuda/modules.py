"""Loads GPU code as CUDA modules, and unloads it once nothing can use it.

CuPy's `RawModule` is not used, because CuPy caches it for the life of the process.
"""

from __future__ import annotations

import weakref
from collections import defaultdict
from typing import Any

_unused: defaultdict[int, list[Any]] = defaultdict(list)
"""CuPy's modules whose kernels are gone, by GPU. Each is unloaded when it leaves its list.

A garbage collection must not do that: it may come during a stream capture, or while the kernel is
still running.
"""

_in_graphs: list[Any] = []
"""The modules that a CUDA graph has captured. It may be replayed at any time, so they all stay."""


class Module:
    """A cubin or PTX with one kernel, loaded on the current GPU, whose number is `ordinal`."""

    def __init__(self, cuda: Any, ordinal: int, image: bytes, symbol: str) -> None:
        unload_unused(cuda.runtime, ordinal)
        self._driver = cuda.driver
        self._module = cuda.Module()
        self._module.load(image)
        self.function = self._module.get_function(symbol)
        self.is_in_graph = False
        weakref.finalize(self, _unused[ordinal].append, self._module).atexit = False

    def address_of(self, symbol: str) -> int:
        return int(self._module.get_global_var(symbol))

    def attribute(self, name: str) -> int:
        """Read one of the kernel's `CU_FUNC_ATTRIBUTE_` values."""
        number = getattr(self._driver, f"CU_FUNC_ATTRIBUTE_{name}")
        return int(self._driver.funcGetAttribute(number, self.function.ptr))

    def allow_dynamic_shared(self, size: int) -> None:
        number = self._driver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        self._driver.funcSetAttribute(self.function.ptr, number, size)

    def keep_for_graph(self) -> None:
        if not self.is_in_graph:
            self.is_in_graph = True
            _in_graphs.append(self._module)


def unload_unused(runtime: Any, ordinal: int) -> None:
    """Unload the current GPU's unused modules, after their last launches have ended."""
    unused = _unused[ordinal]
    if count := len(unused):
        runtime.deviceSynchronize()
        del unused[:count]
