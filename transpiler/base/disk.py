"""The file system interface. The compiler reads the user's files only through this module.

The compiler's output depends only on these queries, its options and its own files. A `Snapshot`
records the results, so that one program never sees two versions of a file, and so that the
translation cache can check whether an entry is still valid. A test forbids other file access.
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
"""A key of `_OPERATIONS`, followed by that operation's arguments."""

_LIBRARY = os.path.join(Path(__file__).resolve().parent.parent, "library", "")


def _contents(path: str) -> bytes | str:
    """Return a file's bytes, up to one more than the limit, or an error message."""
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
    """A view of the file system in which each query keeps its first result."""

    def __init__(self) -> None:
        self.answers: dict[Query, Any] = {}

    def answer(self, query: Query) -> Any:
        if query not in self.answers:
            self.answers[query] = _OPERATIONS[query[0]](*query[1:])
        return self.answers[query]

    def files(self) -> dict[str, bytes]:
        """Return the contents of the files that have been read."""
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
    """Return the matching paths, sorted."""
    return [*map(Path, _query("glob", folder, pattern))]
