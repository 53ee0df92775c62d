"""Every question that the compiler asks of the user's file system.

What the compiler makes follows from the answers, its options and its own files. Under a `Snapshot`
the answers are kept, so that a later process can tell whether an earlier result still holds, and
so that one program never sees two states of a file. A test keeps other ways to the disk out.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

MAX_FILE_BYTES = 64 * 1024 * 1024

Query = tuple[str, ...]
"""A key of `_ANSWERS`, a path, and for a listing its pattern."""

_LIBRARY = os.path.join(Path(__file__).resolve().parent.parent, "library", "")


def _contents(path: str) -> bytes | str:
    """A file's bytes, which may be one over the limit, or why it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        return f"cannot read {path}: {error.strerror}"
    except ValueError as error:
        return f"cannot read {path!r}: {error}"


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "contents": _contents,
    "is_file": os.path.isfile,
    "is_dir": os.path.isdir,
    "real": os.path.realpath,
    "absolute": os.path.abspath,
    "glob": lambda folder, pattern: [*map(str, sorted(Path(folder).glob(pattern)))],
}


class Snapshot:
    """The file system, as it was when each question was first asked."""

    def __init__(self) -> None:
        self.answers: dict[Query, Any] = {}

    def answer(self, query: Query) -> Any:
        if query not in self.answers:
            self.answers[query] = _OPERATIONS[query[0]](*query[1:])
        return self.answers[query]

    def files(self) -> dict[str, bytes]:
        """Those that have been read."""
        return {path: data for (_, path, *_), data in self.answers.items() if type(data) is bytes}


_current: ContextVar[Snapshot | None] = ContextVar("snapshot", default=None)


@contextmanager
def using_snapshot(snapshot: Snapshot | None) -> Iterator[None]:
    token = _current.set(snapshot)
    try:
        yield
    finally:
        _current.reset(token)


def _query(kind: str, path: str | Path, *more: str) -> Any:
    snapshot, text = _current.get(), str(path)
    if snapshot is None or (text.startswith(_LIBRARY) and ".." not in text):
        return _OPERATIONS[kind](text, *more)
    return snapshot.answer((kind, text, *more))


def contents(path: Path) -> bytes | str:
    answer: bytes | str = _query("contents", path)
    return answer


def is_file(path: Path) -> bool:
    return bool(_query("is_file", path))


def is_dir(path: Path) -> bool:
    return bool(_query("is_dir", path))


def real(path: str | Path) -> Path:
    return Path(_query("real", path))


def absolute(path: str) -> str:
    return str(_query("absolute", path))


def glob(folder: Path, pattern: str) -> list[Path]:
    """Sorted."""
    return [*map(Path, _query("glob", folder, pattern))]
