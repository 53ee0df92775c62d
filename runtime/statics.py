"""Keeps a module's mutable statics coherent across its kernels.

Each kernel is compiled and loaded separately, so each has its own copy of the statics that it uses.
The copy of the kernel launched last is the newest. It is copied over before another kernel runs.
"""

from __future__ import annotations

import ctypes
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(slots=True, eq=False)
class StaticCopy:
    """One kernel's copy of a static. `owner` keeps its memory loaded."""

    key: str
    address: int
    size: int
    owner: object


class Statics:
    """The statics of one module on one device. Hold `lock` from `refresh` until the launch."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        _instances.add(self)
        self._newest: dict[str, StaticCopy] = {}
        self._written: dict[str, StaticCopy] = {}

    def write(self, key: str, data: bytes) -> None:
        """Set a static, by making a buffer on the host its newest copy."""
        buffer = ctypes.create_string_buffer(data, len(data))
        with self.lock:
            copy = StaticCopy(key, ctypes.addressof(buffer), len(data), buffer)
            # A GPU reads the buffer asynchronously, so it must outlive its time as the newest.
            self._newest[key] = self._written[key] = copy

    def read(self, key: str, move: Callable[[int, int, int], object]) -> bytes | None:
        """Return the newest copy's bytes, or None if the static was never set or used."""
        with self.lock:
            newest = self._newest.get(key)
            if newest is None:
                return None
            buffer = ctypes.create_string_buffer(newest.size)
            move(ctypes.addressof(buffer), newest.address, newest.size)
            return buffer.raw

    def refresh(
        self, copies: Sequence[StaticCopy], move: Callable[[int, int, int], object]
    ) -> None:
        """Update `copies` with `move(to, source, size)`, and mark them as the newest."""
        for copy in copies:
            newest = self._newest.get(copy.key, copy)
            if newest is not copy:
                move(copy.address, newest.address, copy.size)
            self._newest[copy.key] = copy


_instances: weakref.WeakSet[Statics] = weakref.WeakSet()


def _unlock_in_child() -> None:
    """A kernel on the CPU holds the lock while it runs, but its thread is not in the child."""
    for statics in _instances:
        statics.lock = threading.Lock()


if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(after_in_child=_unlock_in_child)
