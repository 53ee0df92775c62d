"""The interface through which the name resolver's helpers call back into it.

Name resolution is mutually recursive with macro expansion and with the fallback lookups.
`names.NameResolver` implements this protocol and documents its methods.
"""

from __future__ import annotations

from typing import Protocol

from rs2cu.transpiler.resolve.crates import Crates, Unit
from rs2cu.transpiler.resolve.defs import Def, Module, Namespace
from rs2cu.transpiler.resolve.failures import Failure
from rs2cu.transpiler.resolve.modules import Import, ModuleTree, SymbolTable
from rs2cu.transpiler.syntax import ast


class NameLookup(Protocol):
    modules: ModuleTree
    crates: Crates
    core: Unit
    resolving: list[tuple[Import, Namespace]]

    def table(self, module: Module) -> SymbolTable: ...

    def path(self, path: ast.Path, scope: Module, ns: Namespace) -> tuple[Def, int]: ...

    def member(
        self, module: Module, ident: ast.Ident, ns: Namespace, viewer: Module | None
    ) -> Def | None: ...

    def resolve_import(self, use: Import, ns: Namespace) -> Def | Failure | None: ...

    def check_not_refused(self, found: Def, ident: ast.Ident) -> None: ...

    def clear_failures(self) -> None: ...


def descendants(names: NameLookup, roots: list[Module]) -> list[SymbolTable]:
    """Return the tables of these modules and of all modules inside them, breadth first."""
    tables = [names.table(module) for module in roots]
    for table in tables:
        tables += map(names.table, table.children())
    return list(dict.fromkeys(tables))
