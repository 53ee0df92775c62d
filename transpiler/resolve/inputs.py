"""The files that a program may need, which a pickle carries to another machine."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from rs2cu.errors import CompileError
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.base.reading import read_bytes
from rs2cu.transpiler.cargo.graph import CrateNode
from rs2cu.transpiler.cargo.packages import MANIFEST, crate_name
from rs2cu.transpiler.expand.includes import included_paths
from rs2cu.transpiler.resolve.crates import Crates

if TYPE_CHECKING:
    from rs2cu.transpiler.cargo.build_scripts import ScriptOutput

_MODULE_PATH = re.compile(rb'#\[path\s*=\s*r?#*"([^"\n]+)"')
_VARIABLE = re.compile(rb'env!\s*[(\[{]\s*"(\w+)"')
_NAMED_FROM_PACKAGE = re.compile(rb'"CARGO_MANIFEST_DIR"\s*\)\s*,\s*"/([^"\n]+)"')


class Inputs(TypedDict):
    """`files` are keyed by real path, and `links` holds the symbolic links that lead to them.

    The other two fields are those of a `Relocation`.
    """

    files: dict[str, bytes]
    links: dict[str, str]
    environment: dict[str, str]
    script_outputs: dict[str, ScriptOutput]


def collect_inputs(crates: Crates) -> Inputs:
    """Collect the inputs. A file that has been read keeps the contents that it had then.

    Files are read on first use, so this adds all the sources of the crates that `_nodes` lists,
    the files that any of them includes, and every file of Cargo's that was consulted.
    """
    graph = crates.graph
    found = {str(disk.real(file.path)): file.data for file in crates.files}
    pending = [*map(Path, found)]
    for node in _nodes(crates):
        if node.package:
            with contextlib.suppress(CompileError):
                graph.cfg(node)  # This reads or runs the build script.
            pending += [node.target.file, *_sources_under(node.target.file.parent)]
    pending += graph.files.read
    packages = [path.parent for path in graph.files.read if path.name == MANIFEST]
    seen: set[Path] = set()
    written = {Path(disk.absolute(file.path)) for file in crates.files}
    while pending:
        written.add(pending[-1])
        path = Path(os.path.realpath(pending.pop()))
        if path in seen:
            continue
        seen.add(path)
        with contextlib.suppress(CompileError):
            if str(path) not in found:
                found[str(path)] = read_bytes(path)
            for name in _VARIABLE.findall(found[str(path)]):
                graph.files.optional_variable(name.decode())
            if path.suffix == ".rs":
                pending += included_paths(path, found[str(path)])
                names = _MODULE_PATH.findall(found[str(path)])
                pending += [path.parent / os.fsdecode(name) for name in names]
                for name in _NAMED_FROM_PACKAGE.findall(found[str(path)]):
                    pending += [p / os.fsdecode(name) for p in packages if p in path.parents]
    found |= {os.path.realpath(path): data for path, data in graph.files.redacted.items()}
    files = {path: found[path] for path in sorted(found) if not disk.is_in_memory(path)}
    environment = graph.files.used_environment(with_folders=bool(packages))
    links = _links(path for path in written if os.path.realpath(path) in files)
    outputs = graph.script_outputs
    return Inputs(files=files, links=links, environment=environment, script_outputs=outputs)


def _links(paths: Iterable[Path]) -> dict[str, str]:
    """Map each symbolic link along these paths to the real path that it leads to."""
    steps = {step for path in paths for step in (path, *path.parents)}
    return {
        os.path.join(os.path.realpath(step.parent), step.name): os.path.realpath(step)
        for step in sorted(steps)
        if step.is_symlink()
    }


def has_unread_dependency(crates: Crates) -> bool:
    """Whether the user's crates depend on a third-party crate that nothing has read yet."""
    nodes = _nodes(crates)
    return any(other not in nodes for node in nodes for other in _dependencies(crates, node))


def _nodes(crates: Crates) -> list[CrateNode]:
    """List the user's crates, and each third-party crate that was read with its dependencies."""
    units = crates.units.values()
    nodes = [unit.node for unit in units if unit.node and (unit.node.is_user or unit.cfg)]
    for node in nodes:
        for other in _dependencies(crates, node):
            if (other.is_user or not node.is_user) and other not in nodes:
                nodes.append(other)
    return nodes


def _dependencies(crates: Crates, node: CrateNode) -> list[CrateNode]:
    edges = crates.graph.dependencies(node)
    edges = [edge for edge in edges if not crates.library.is_dialect(crate_name(edge.name))]
    found = (crates.graph.follow(node, edge) for edge in edges)
    return [other for other in found if isinstance(other, CrateNode)]


def _sources_under(start: Path) -> list[Path]:
    files = []
    for folder, inner, names in os.walk(start):
        inner[:] = [name for name in inner if name != "target" and not name.startswith(".")]
        files += [Path(folder, name) for name in names if name.endswith(".rs")]
    return files
