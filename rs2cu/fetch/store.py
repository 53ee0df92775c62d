"""Atomic writes to the store: an interrupted fetch leaves no entry half written."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rs2cu.errors import CompileError


def install(folder: Path, files: Mapping[str, bytes]) -> None:
    """Create a folder with these files. If it exists, add only those that it lacks."""
    with _staged(folder) as staged:
        for name, data in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(data)
        try:
            staged.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
            # A cleaner of caches may have removed some of the files.
            for name in files:
                if not (folder / name).exists():
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (staged / name).replace(folder / name)


def write_text(file: Path, text: str) -> None:
    with _staged(file) as staged:
        staged.write_text(text, encoding="utf-8")
        staged.replace(file)


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as temporary:
            yield Path(temporary, "entry")
    except OSError as error:
        raise CompileError(f"cannot write {path}: {error.strerror}") from None
