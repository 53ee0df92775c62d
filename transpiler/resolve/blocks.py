"""Block scopes: the items that a block declares, and its statements after macro expansion."""

from __future__ import annotations

from rs2cu.transpiler.resolve.defs import Module
from rs2cu.transpiler.resolve.macros import statement_call
from rs2cu.transpiler.resolve.modules import SymbolTable
from rs2cu.transpiler.resolve.names import NameResolver
from rs2cu.transpiler.syntax import ast


class BlockScopes:
    def __init__(self, names: NameResolver) -> None:
        self._names = names
        self._declared: dict[ast.Block, tuple[SymbolTable, list[ast.Stmt], bool]] = {}

    def enter(self, block: ast.Block, scope: Module) -> tuple[Module, list[ast.Stmt]]:
        """Return the block's scope and statements, or raise the first error among them."""
        found = self.declare(block, scope)
        # A module's errors are raised only when used, but all of a block is always used.
        if block in self._declared and (error := _first_error(self._declared[block][0])):
            raise error
        return found

    def declare(self, block: ast.Block, scope: Module) -> tuple[Module, list[ast.Stmt]]:
        """Like `enter`, but after an error the statements are returned without expansion."""
        if block not in self._declared:
            if not any(isinstance(s, ast.ItemStmt) or statement_call(s) for s in block.stmts):
                return scope, block.stmts
            self._declared[block] = self._declare(block, scope)
        table, stmts, has_items = self._declared[block]
        return table.module if has_items else scope, stmts

    def _declare(self, block: ast.Block, scope: Module) -> tuple[SymbolTable, list[ast.Stmt], bool]:
        modules = self._names.modules
        table = self._names.table(modules.block(block, scope).module)
        stmts = block.stmts if _first_error(table) else self._names.macros.flatten(block.stmts)
        has_items = bool(table.defs) or any(isinstance(stmt, ast.ItemStmt) for stmt in stmts)
        if has_items:
            modules.loaded.append(table)
        else:
            modules.table(scope).positions.add(stmts, block)
        return table, stmts, has_items


def _first_error(table: SymbolTable) -> Exception | None:
    calls = sorted([*table.failed_calls, *table.calls], key=lambda call: call.position)
    return next(filter(None, [*table.errors, *(call.error for call in calls)]), None)
