"""Atomic output files: a failure never leaves one half written."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path

from rs2cu.errors import Error, OptionError


def refuse_source(output: str | None, sources: Iterable[str]) -> None:
    """Raise if writing `output` would overwrite a manifest or one of the `sources`."""
    if not (output and os.path.isfile(output)):
        return
    target = os.path.realpath(output)
    if os.path.basename(target) == "Cargo.toml" or target in map(os.path.realpath, sources):
        raise OptionError(f"the output {output} is the input, and would overwrite it")


def write_file(name: str | None, data: bytes) -> None:
    """Write a file atomically. A name of None or `-` means standard output."""
    if name is None or name == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        return
    try:
        if os.path.exists(name) and not os.path.isfile(name):
            Path(name).write_bytes(data)  # a pipe or a device, which must not be replaced
        else:
            _replace(Path(os.path.realpath(name)), data)
    except OSError as error:
        raise Error(f"cannot write {name}: {error.strerror}") from None


def _replace(path: Path, data: bytes) -> None:
    partial = path.with_name(f".rs2cu-{os.urandom(8).hex()}.part")
    try:
        with open(partial, "xb") as file:
            file.write(data)
        if path.exists():
            partial.chmod(stat.S_IMODE(path.stat().st_mode))
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)
