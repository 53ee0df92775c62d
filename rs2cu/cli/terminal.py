"""Terminal-only output: colours and the progress bar."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from typing import TextIO, TypeVar

from rs2cu.runtime.reporting.progress import is_terminal

_T = TypeVar("_T")
_WIDTH = 30
QUIET_SECONDS = 1.0
"""The bar appears only after this delay."""


def wants_colour(stream: TextIO) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR")


def with_progress(results: Iterator[_T], total: int) -> Iterator[_T]:
    """Show a bar on standard error while each result is awaited, and clear it before output."""
    start, may_show = time.monotonic(), is_terminal(sys.stderr)
    for done in range(total):
        shown = may_show and time.monotonic() - start >= QUIET_SECONDS
        if shown:
            bar = f"\r[{'#' * (_WIDTH * done // total):.<{_WIDTH}}] {done}/{total}"
            print(bar, end="", file=sys.stderr, flush=True)
        try:
            result = next(results)
        finally:
            if shown:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        yield result
