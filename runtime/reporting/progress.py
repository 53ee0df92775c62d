"""Tells the user what a slow compiler is working on."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from typing import TextIO

from rs2cu.typemap.abi.signature import Signature

TERMINAL_SECONDS = 2.0
"""After this long, a terminal shows a line that counts the seconds."""

LOG_SECONDS = 30.0
"""After this long, any other standard error gets one line."""

_TICK_SECONDS = 0.5
_MAX_NAMES = 3


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def name_kernels(kernels: Sequence[Signature]) -> str:
    names = ", ".join(f"`{kernel.name}`" for kernel in kernels[:_MAX_NAMES]) or "a kernel"
    return names if len(kernels) <= _MAX_NAMES else f"{names} and {len(kernels) - _MAX_NAMES} more"


@contextlib.contextmanager
def show_progress(activity: str) -> Iterator[None]:
    """Report `activity` on standard error if the block is slow, and in a Ctrl-C's traceback."""
    done = threading.Event()
    reporter = threading.Thread(target=_report, args=(activity, done), daemon=True)
    with contextlib.suppress(RuntimeError):  # No thread can start while the process is ending.
        reporter.start()
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"rs2cu was interrupted while {activity}")
        raise
    finally:
        done.set()
        if reporter.is_alive():
            reporter.join()


def _report(activity: str, done: threading.Event) -> None:
    start, stream = time.monotonic(), sys.stderr
    if done.wait(TERMINAL_SECONDS) or stream is None:
        return
    with contextlib.suppress(OSError, ValueError):  # The stream is closed.
        if not is_terminal(stream):
            if not done.wait(LOG_SECONDS - TERMINAL_SECONDS):
                print(f"rs2cu: still {activity}", file=stream, flush=True)
            return
        # A line that wrapped could not be overwritten.
        width = shutil.get_terminal_size().columns - 1
        line = ""
        while not done.is_set():
            line = f"[{time.monotonic() - start:.0f} s] {activity}"[:width]
            print(f"\r{line}", end="", file=stream, flush=True)
            done.wait(_TICK_SECONDS)
        print(f"\r{' ' * len(line)}\r", end="", file=stream, flush=True)
