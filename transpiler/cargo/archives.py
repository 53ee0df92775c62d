"""The reader of package archives, which are untrusted: a `.crate` file, or a tar from git.

An archive is read into memory, with a limit on its size. Only plain files come out, each under a
relative path that cannot leave its folder.
"""

from __future__ import annotations

import gzip
import hashlib
import io
import posixpath
import re
import tarfile
import zlib
from bisect import bisect_left
from collections.abc import Collection

from rs2cu.errors import CompileError

MAX_UNPACKED_BYTES = 512 << 20
MAX_ENTRIES = 100_000
_MAX_LINK_DEPTH = 8
_MAX_FOLDER_DEPTH = 64
_UNSAFE_PATH = re.compile(r"^/|^\w:|[\\\0]|(^|/)\.\.(/|$)")


def read_crate(data: bytes, stem: str, checksum: str) -> dict[str, bytes]:
    """Return the files of the archive `NAME-VERSION`. An empty `checksum` is not checked."""
    if checksum and hashlib.sha256(data).hexdigest() != checksum:
        raise CompileError(f"the archive of {stem} does not have the checksum {checksum}")
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            tar = stream.read(MAX_UNPACKED_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise CompileError(f"the archive of {stem} is damaged: {error}") from None
    return read_tar(tar, stem)


def read_tar(data: bytes, stem: str) -> dict[str, bytes]:
    """Return the files under the folder `stem`. A link inside it becomes a copy of its target."""
    files: dict[str, bytes] = {}
    links: dict[str, str] = {}
    total = 0
    check_size(stem, len(data), 0)
    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for count, entry in enumerate(archive, 1):
                check_size(stem, total := total + entry.size, count)
                first, _, name = entry.name.partition("/")
                if first != stem or _UNSAFE_PATH.search(name):
                    raise CompileError(
                        f"the archive of {stem} holds the unsafe path {entry.name!r}"
                    )
                name = posixpath.normpath(name)
                if entry.islnk():
                    links[name] = posixpath.normpath(entry.linkname.removeprefix(f"{stem}/"))
                elif entry.issym():
                    target = posixpath.join(posixpath.dirname(name), entry.linkname)
                    links[name] = posixpath.normpath(target)
                elif entry.isfile() and (file := archive.extractfile(entry)):
                    files[name] = file.read()
    except (tarfile.TarError, EOFError, ValueError, RecursionError) as error:
        raise CompileError(f"the archive of {stem} is damaged: {error}") from None
    names = sorted(files)
    for link, target in links.items():
        for _ in range(_MAX_LINK_DEPTH):
            target = links.get(target, target)
        # The character after "/" is "0", so these are the names that start with the folder's.
        inside = names[bisect_left(names, f"{target}/") : bisect_left(names, f"{target}0")]
        for name in [target] if target in files else inside:
            files[link + name.removeprefix(target)] = files[name]
            check_size(stem, total := total + len(files[name]) + len(link + name), len(files))
    _check_folders(stem, files)
    return files


def _check_folders(stem: str, names: Collection[str]) -> None:
    """Count the folders that the paths imply, since each takes room on the disk too."""
    folders: set[str] = set()
    for name in names:
        if name.count("/") > _MAX_FOLDER_DEPTH:
            raise CompileError(f"the archive of {stem} nests over {_MAX_FOLDER_DEPTH} folders")
        while (name := posixpath.dirname(name)) and name not in folders:
            folders.add(name)
        check_size(stem, 0, len(names) + len(folders))


def check_size(stem: str, size: int, entries: int) -> None:
    if size > MAX_UNPACKED_BYTES or entries > MAX_ENTRIES:
        limits = f"{MAX_UNPACKED_BYTES:,} bytes or {MAX_ENTRIES:,} files"
        raise CompileError(f"the archive of {stem} unpacks to more than the limit of {limits}")
