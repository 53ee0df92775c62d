"""The `rs2cu` command. Its exit status is 0, 1 for an error in the input, or 2 for wrong usage."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rs2cu.cli.parser import make_parser
from rs2cu.errors import Error, OptionError

_INTERRUPTED = 130
_COLLECT_AFTER = 1_000_000


def main(argv: Sequence[str] | None = None) -> int:
    # Rust and the `.cu` are UTF-8, whatever the locale.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if argv is None:
        # The command owns the process, and almost every object lives until it exits.
        gc.set_threshold(_COLLECT_AFTER)
    try:
        arguments = make_parser().parse_args(argv)
    except SystemExit as stop:
        return 2 if stop.code else 0
    # The final garbage collection would take a tenth of a build's time.
    atexit.register(gc.freeze)
    command = importlib.import_module(f"rs2cu.cli.{arguments.command}")
    try:
        with warnings.catch_warnings(), _printing_ir(arguments):
            warnings.showwarning = _show_warning
            status: int = command.run(arguments)
        sys.stdout.flush()
    except Error as error:
        text = str(error)
        print(text if text.startswith("error") else f"error: {text}", file=sys.stderr)
        return 2 if isinstance(error, OptionError) else 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. Python would complain on its final flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status


@contextmanager
def _printing_ir(arguments: Namespace) -> Iterator[None]:
    """Set `RS2CU_PRINT_IR` while a command runs, if its flags ask for that."""
    previous = os.environ.get("RS2CU_PRINT_IR", "")
    passes = ",".join(getattr(arguments, "print_ir_after", None) or ())
    everything = "1" if getattr(arguments, "print_ir", False) else ""
    os.environ["RS2CU_PRINT_IR"] = passes or everything or previous
    try:
        yield
    finally:
        os.environ["RS2CU_PRINT_IR"] = previous


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"warning: {message}", file=sys.stderr)
