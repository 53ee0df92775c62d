"""Cloning statements within a function, and renaming their locals. Bodies are declaration-free."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, loaded_local


def clone(body: Body, whole: UseCounts, *, may_exit: bool = True) -> Body:
    """Copy `body`, with new labels, and with new locals where no other code needs their values.

    `whole` counts the uses in the whole function. Since it was computed, `body` may have lost uses
    but not gained any. If `may_exit` is false, control never leaves the copy.
    """
    part = UseCounts(body)
    fresh: dict[Any, Any] = {
        local: replace(local)
        for local, writes in part.writes.items()
        if writes == whole.writes[local]
        and local not in whole.addressed
        and (not may_exit or part.reads[local] == whole.reads[local])
    }
    for stmt in walk.statements(body):
        if isinstance(stmt, ir.Labelled):
            fresh[stmt.label] = ir.Label(stmt.label.name)
        if type(stmt) is ir.For:
            fresh[stmt.variable] = replace(stmt.variable)

    def node(old: Any) -> Any:
        return fresh.get(old, old) if type(old) is ir.Local else walk.map_operands(old, node)

    def statement(old: ir.Stmt) -> ir.Stmt:
        new = copy(walk.map_statement(old, node, block))
        for name in ("label", "variable", "target"):
            if (named := getattr(new, name, None)) in fresh:
                setattr(new, name, fresh[named])
        return new

    def block(stmts: Body) -> Body:
        return [statement(stmt) for stmt in stmts]

    return block(body)


def rename_locals(body: Body, names: dict[ir.Local, ir.Local]) -> Body:
    """Replace locals throughout `body`, and drop the assignments that become `x = x`."""

    def visit(node: Any) -> Any:
        return names.get(node, node) if type(node) is ir.Local else walk.map_operands(node, visit)

    def block(stmts: Body) -> Body:
        out: Body = []
        for stmt in stmts:
            stmt = walk.map_statement(stmt, visit, block)
            if type(stmt) is ir.Call and stmt.target in names:
                stmt = ir.Call(stmt.span, names[stmt.target], stmt.callee, stmt.args)
            if type(stmt) is not ir.Assign or loaded_local(stmt.value) is not stmt.place:
                out.append(stmt)
        return out

    return block(body)
