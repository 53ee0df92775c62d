"""Keeps a module's mutable statics one and the same for all of its kernels.

Each kernel is built and loaded apart, so each has a copy of the statics that it reaches. The copy
that was last open to a launch is the newest, and is handed over before another kernel runs.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(slots=True, eq=False)
class Copy:
    """One kernel's copy of a static. `owner` keeps its memory loaded."""

    key: str
    address: int
    size: int
    owner: object


class Statics:
    """Those of one module on one device. Hold `lock` from `hand_over` until the launch is made."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._newest: dict[str, Copy] = {}
        self._written: dict[str, Copy] = {}

    def write(self, key: str, data: bytes) -> None:
        """Makes a copy on the host the newest."""
        buffer = ctypes.create_string_buffer(data, len(data))
        with self.lock:
            copy = Copy(key, ctypes.addressof(buffer), len(data), buffer)
            # It stays allocated after it has been handed over, which a GPU does in its own time.
            self._newest[key] = self._written[key] = copy

    def read(self, key: str, move: Callable[[int, int, int], object]) -> bytes | None:
        """The newest copy's bytes. None if nothing has set the static or reached it."""
        with self.lock:
            newest = self._newest.get(key)
            if newest is None:
                return None
            buffer = ctypes.create_string_buffer(newest.size)
            move(ctypes.addressof(buffer), newest.address, newest.size)
            return buffer.raw

    def hand_over(self, copies: Sequence[Copy], move: Callable[[int, int, int], object]) -> None:
        """Brings `copies` up to date, by calls of `move(to, source, size)`."""
        for copy in copies:
            newest = self._newest.get(copy.key, copy)
            if newest is not copy:
                move(copy.address, newest.address, copy.size)
            self._newest[copy.key] = copy
