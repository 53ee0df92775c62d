"""Built binaries on disk, by the hash of all that went into them.

The cache is only ever an aid. An entry carries a checksum and is written by renaming, so a damaged
or half-written one is a miss, and a folder that cannot be used is passed over. Entries are machine
code, so a folder that another user could write to is passed over too.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from rs2cu.errors import SetupError

MAX_BYTES = 1 << 30
_CHECKSUM_BYTES = 32


def folder() -> Path:
    if chosen := os.environ.get("RS2CU_CACHE_DIR"):
        return Path(chosen, "builds")
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(home, "rs2cu", "builds")


def private_folder() -> Path | None:
    """The cache's folder, made if need be, or None if it cannot be trusted."""
    path = folder()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = path.stat()
    except OSError:
        return None
    if os.name == "posix" and (status.st_uid != os.geteuid() or status.st_mode & 0o022):
        return None
    return path


def cached(inputs: Iterable[str], build: Callable[[], bytes]) -> bytes:
    """What `build` returned for these inputs before, or else what it returns now."""
    root = private_folder()
    if root is None:
        return build()
    key = hashlib.sha256(ascii(list(inputs)).encode()).hexdigest()
    data = _read(root / key)
    if data is None:
        data = build()
        with contextlib.suppress(OSError, SetupError):
            _write(root / key, data)
            # Listing the folder is slow once it is full, so one write in sixteen does it.
            if key.startswith("0"):
                evict(root, MAX_BYTES)
    return data


def evict(root: Path, limit: int) -> None:
    """Removes the entries used longest ago, until the rest fit in `limit` bytes."""
    entries = []
    for path in root.iterdir():
        with contextlib.suppress(OSError):
            status = path.stat()
            entries.append((status.st_mtime, status.st_size, path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > limit:
            path.unlink(missing_ok=True)


@contextlib.contextmanager
def as_file(data: bytes, suffix: str, where: Path | None = None) -> Iterator[str]:
    """A short-lived file under a new name, for a loader that takes only paths.

    Loaders remember what they loaded by path. A new name gives each module statics of its own.
    """
    path = Path(where or tempfile.gettempdir(), f"rs2cu-{os.urandom(16).hex()}{suffix}")
    try:
        try:
            with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o700)) as file:
                file.write(data)
        except OSError as error:
            raise SetupError(f"cannot write a temporary file: {error}") from None
        yield str(path)
    finally:
        with contextlib.suppress(OSError):
            path.unlink()


def _checksum(path: Path, data: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + data).digest()


def _read(path: Path) -> bytes | None:
    try:
        entry = path.read_bytes()
    except OSError:
        return None
    data = entry[_CHECKSUM_BYTES:]
    if entry[:_CHECKSUM_BYTES] != _checksum(path, data):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return data


def _write(path: Path, data: bytes) -> None:
    with as_file(_checksum(path, data) + data, ".part", path.parent) as partial:
        os.replace(partial, path)
