"""Crate-wide search for a type or a constant, for code that has no imports of its own.

Quoted kernels need it, because the `use` items around them belong to the host. The crate's modules
are searched first, then the package's other files, which a `cfg` may have excluded. The definition
whose file is nearest in the folder tree wins.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rs2cu.errors import CompileError
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.base.diagnostics import Note, SourceError
from rs2cu.transpiler.base.reading import read_bytes
from rs2cu.transpiler.resolve.defs import Def, Module, Namespace
from rs2cu.transpiler.resolve.failures import Invalid
from rs2cu.transpiler.resolve.lookup import NameLookup, descendants
from rs2cu.transpiler.resolve.roots import open_source
from rs2cu.transpiler.syntax import ast


def search_crate(names: NameLookup, ident: ast.Ident, scope: Module, ns: Namespace) -> Def | None:
    if ns == "macro" or not ident.name[:1].isupper():
        return None
    unit = names.crates.units[scope.crate]
    found = dict(_declared(names, unit.root, ident.name, ns))
    if not found and unit.package is not None:
        for root in _other_files(names, unit.file.parent, ident.name):
            found.update(_declared(names, root, ident.name, ns))
    here = disk.real(ident.span.outermost().file.path).parts

    def nearness(item: ast.Item) -> int:
        there = disk.real(item.span.outermost().file.path).parts
        return sum(here[:count] == there[:count] for count in range(len(here) + 1))

    best = max(map(nearness, found.values()), default=0)
    nearest = [target for target, item in found.items() if nearness(item) == best]
    if len(nearest) > 1:
        notes = [Note("it could be this one", found[target].span) for target in nearest]
        message = f"`{ident.name}` is defined more than once in this crate"
        hint = "import the one that is meant, in the module that holds the kernel"
        raise Invalid(ident, SourceError(message, ident.span, notes=notes, help=hint))
    return nearest[0] if nearest else None


def _declared(
    names: NameLookup, root: Module, name: str, ns: Namespace
) -> Iterator[tuple[Def, ast.Item]]:
    for table in descendants(names, [root]):
        for binding in table.names.get(name, ()):
            if binding.ns == ns and isinstance(binding.target, Def):
                yield binding.target, binding.item


def _other_files(names: NameLookup, start: Path, name: str) -> Iterator[Module]:
    """Load the files under the enclosing `src` folder whose text declares the name."""
    folder = disk.real(start)
    source = next((each for each in (folder, *folder.parents) if each.name == "src"), None)
    declaration = re.compile(rb"\b(struct|enum|union|type|const) +%s\b" % name.encode())
    for path in disk.glob(source, "**/*.rs") if source else ():
        with suppress(CompileError):
            if declaration.search(read_bytes(path)):
                yield from open_source(names, path, ())
