"""Runs deeply recursive work on a thread with a large stack.

Long generated code makes our stages and NVRTC recurse, and a stack that overflows ends the process.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")

_STACK_BYTES = 256 << 20
"""Only the pages that are reached take memory."""

_starting = threading.Lock()


class _DeepThread(threading.Thread):
    pass


def on_deep_stack(work: Callable[[], _T]) -> _T:
    """Call `work` on a thread with a large stack, and return its result or raise its error."""
    if isinstance(threading.current_thread(), _DeepThread):
        return work()
    results: list[_T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    thread = _DeepThread(target=run, name="rs2cu")
    if not _start(thread):
        return work()
    thread.join()
    if errors:
        raise errors.pop()
    return results[0]


def _start(thread: threading.Thread) -> bool:
    """Start the thread. Return False if the process can have no more threads, or is ending."""
    with _starting:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        except RuntimeError:
            return False
        finally:
            threading.stack_size(usual)
    return True
