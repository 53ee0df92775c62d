"""The file system interface. The compiler reads the user's files only through this module.

The compiler's output depends only on these queries, its options and its own files. A `Snapshot`
records the results, so that one program never sees two versions of a file, and so that the
translation cache can check whether an entry is still valid. A test forbids other file access.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

MAX_FILE_BYTES = 64 * 1024 * 1024

Query = tuple[Any, ...]
"""A key of `_OPERATIONS` or a function, followed by its arguments."""

_LIBRARY = os.path.join(Path(__file__).resolve().parent.parent, "library", "")
_IN_MEMORY = os.path.abspath("/<rs2cu>")
_memory: dict[str, bytes] = {}
_T = TypeVar("_T")


def _contents(path: str, written: str = "") -> bytes | str:
    """Return a file's bytes, up to one more than the limit, or an error message."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        return f"cannot read {written or path}: {error.strerror}"
    except ValueError as error:
        return f"cannot read {written or path!r}: {error}"


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "contents": _contents,
    "is_file": os.path.isfile,
    "is_dir": os.path.isdir,
    "real": os.path.realpath,
    "absolute": os.path.abspath,
    "expand_user": os.path.expanduser,
    "variable": lambda name: os.environ.get(name),
    "glob": lambda folder, pattern: [*map(str, sorted(Path(folder).glob(pattern)))],
}
_TAKE_A_PATH = ("contents", "is_file", "is_dir", "real", "absolute", "glob")


class Snapshot:
    """A view of the file system in which each query keeps its first result.

    Relative paths start from the folder that was current when it was made.
    """

    def __init__(self) -> None:
        self.answers: dict[Query, Any] = {}
        self._folder = ""
        with suppress(FileNotFoundError):
            self._folder = os.getcwd()

    def answer(self, query: Query) -> Any:
        if query not in self.answers:
            kind, *arguments = query
            if kind in _TAKE_A_PATH:
                arguments[0] = os.path.join(self._folder, arguments[0])
            if kind == "contents":
                arguments.append(query[1])
            operation = _OPERATIONS[kind] if isinstance(kind, str) else kind
            self.answers[query] = operation(*arguments)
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
    if is_in_memory(text) and kind in ("contents", "is_file"):
        data = _memory.get(os.path.normpath(text))
        if kind == "is_file":
            return data is not None
        return f"cannot read {text}: there is no such file" if data is None else data
    if snapshot is None or is_in_memory(text) or (text.startswith(_LIBRARY) and ".." not in text):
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


def expand_user(path: str) -> str:
    return str(_query("expand_user", path))


def variable(name: str) -> str | None:
    value: str | None = _query("variable", name)
    return value


def observe(function: Callable[..., _T], *arguments: str) -> _T:
    """Call a module-level function that looks at the outside, as one more kind of query."""
    snapshot = _current.get()
    result: _T = snapshot.answer((function, *arguments)) if snapshot else function(*arguments)
    return result


def in_memory_folder(name: str, files: Mapping[str, bytes], own_path: str = "") -> Path:
    """Make files readable without writing them. `own_path` in them becomes their folder's path.

    The path is a digest of the contents, so snapshots need not record reads under it.
    """
    digest = hashlib.sha256(name.encode())
    for path, data in sorted(files.items()):
        digest.update(ascii((path, len(data))).encode() + data)
    folder = Path(_IN_MEMORY, digest.hexdigest()[:16], name)
    for path, data in files.items():
        data = data.replace(own_path.encode(), bytes(folder)) if own_path else data
        _memory[str(folder / path)] = data
    return folder


def is_in_memory(path: str | Path) -> bool:
    return str(path).startswith(_IN_MEMORY)
