"""Block scopes: the items that a block declares, and its statements after macro expansion."""

from __future__ import annotations

from rs2cu.transpiler.resolve.defs import Module
from rs2cu.transpiler.resolve.macros import statement_call
from rs2cu.transpiler.resolve.names import NameResolver
from rs2cu.transpiler.syntax import ast


class BlockScopes:
    def __init__(self, names: NameResolver) -> None:
        self._names = names
        self._entered: dict[ast.Block, tuple[Module, list[ast.Stmt]]] = {}

    def enter(self, block: ast.Block, scope: Module) -> tuple[Module, list[ast.Stmt]]:
        """Return the block's scope and statements, or raise the first error among them."""
        if block not in self._entered:
            self._entered[block] = self._enter(block, scope)
        return self._entered[block]

    def _enter(self, block: ast.Block, scope: Module) -> tuple[Module, list[ast.Stmt]]:
        if not any(isinstance(s, ast.ItemStmt) or statement_call(s) for s in block.stmts):
            return scope, block.stmts
        modules = self._names.modules
        table = self._names.table(modules.block(block, scope).module)
        # A module's errors are raised only when used, but all of a block is always used.
        for error in table.errors:
            raise error
        for call in sorted([*table.failed_calls, *table.calls], key=lambda call: call.position):
            if call.error is not None:
                raise call.error
        stmts = self._names.macros.flatten(block.stmts)
        if any(isinstance(stmt, ast.ItemStmt) for stmt in stmts):
            modules.loaded.append(table)
            return table.module, stmts
        modules.table(scope).positions.add(stmts, block)
        return scope, stmts
