"""Runs deeply recursive work on a thread with a large stack.

Long generated code makes our stages and NVRTC recurse, and a stack that overflows ends the process.
"""

from __future__ import annotations

import ctypes
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")

STACK_BYTES = 255 << 20
"""Python on Windows refuses 256 MB. Only the pages that are reached take memory."""

_POLL_SECONDS = 0.1
"""On Windows, Ctrl-C does not end a wait for a lock."""

_starting = threading.Lock()


class _DeepThread(threading.Thread):
    pass


def with_enough_stack(work: Callable[[], _T]) -> _T:
    """Like `on_deep_stack`, but stay on the main thread where its stack is 8 MB or more."""
    is_main = threading.current_thread() is threading.main_thread()
    return work() if is_main and sys.platform != "win32" else on_deep_stack(work)


def on_deep_stack(work: Callable[[], _T]) -> _T:
    """Call `work` on a thread with a large stack, and return its result or raise its error."""
    if isinstance(threading.current_thread(), _DeepThread):
        return work()
    results: list[_T] = []
    errors: list[BaseException] = []
    done = threading.Event()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        finally:
            done.set()

    thread = _DeepThread(target=run, name="rs2cu")
    if not _start(thread):
        return work()
    try:
        while not done.wait(_POLL_SECONDS):
            pass
    except BaseException:
        # Ctrl-C reaches only the main thread, so it is passed on.
        if not done.is_set():
            ident, interrupt = (
                ctypes.c_ulong(thread.ident or 0),
                ctypes.py_object(KeyboardInterrupt),
            )
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, interrupt)
        raise
    if errors:
        raise errors.pop()
    return results[0]


def _start(thread: threading.Thread) -> bool:
    """Start the thread. Return False if the process can have no more threads, or is ending."""
    with _starting:
        usual = threading.stack_size(STACK_BYTES)
        try:
            thread.start()
        except RuntimeError:
            return False
        finally:
            threading.stack_size(usual)
    return True
