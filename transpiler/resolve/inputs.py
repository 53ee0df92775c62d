"""The files that a program may need, which a pickle carries to another machine."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path

from rs2cu.errors import CompileError
from rs2cu.transpiler.base.reading import read_bytes
from rs2cu.transpiler.resolve.crates import Crates
from rs2cu.transpiler.resolve.manifest import MANIFEST, Package

_NAMED = re.compile(rb'(?:\binclude(?:_str|_bytes)?!\s*[(\[{]|#\[path\s*=)\s*r?#*"([^"\n]+)"')


def inputs(crates: Crates) -> dict[str, bytes]:
    """Return the contents by real path. A file that has been read keeps the contents it had then.

    Files are read on first use, so this adds the sources and manifests of each package and of its
    path dependencies, and the files that any of them includes.
    """
    found = {os.path.realpath(file.path): file.data for file in crates.files}
    pending = [*map(Path, found)]
    for package in _packages(crates):
        for target in filter(None, (package.lib, *package.bins)):
            pending += [target.file, *_sources_under(target.file.parent)]
    in_package = any(unit.package for unit in crates.units.values())
    seen: set[Path] = set()
    while pending:
        path = Path(os.path.realpath(pending.pop()))
        if path in seen:
            continue
        seen.add(path)
        with contextlib.suppress(CompileError):
            if str(path) not in found:
                found[str(path)] = read_bytes(path)
            if path.suffix == ".rs":
                names = _NAMED.findall(found[str(path)])
                pending += [path.parent / os.fsdecode(name) for name in names]
                pending += [folder / MANIFEST for folder in path.parents if in_package]
    return dict(sorted(found.items()))


def _packages(crates: Crates) -> list[Package]:
    packages = [unit.package for unit in crates.units.values() if unit.package]
    for package in packages:
        for dependency in package.dependencies:
            other = crates.manifests.readable(dependency.folder) if dependency.folder else None
            if other is not None and other not in packages:
                packages.append(other)
    return packages


def _sources_under(start: Path) -> list[Path]:
    files = []
    for folder, inner, names in os.walk(start):
        inner[:] = [name for name in inner if name != "target" and not name.startswith(".")]
        files += [Path(folder, name) for name in names if name.endswith(".rs")]
    return files
