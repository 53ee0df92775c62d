"""A second copy of some statements in the same function, in open form."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, loaded_local


def clone(body: Body, whole: UseCounts, *, may_exit: bool = True) -> Body:
    """The copy has its own labels, and its own locals where nothing else needs their values.

    `whole` describes the function, in which `body` must stand as it did then, or with fewer
    mentions of its locals. Without `may_exit`, control never leaves the copy.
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
        if isinstance(stmt, ir.Block | ir.Loop | ir.For):
            fresh[stmt.label] = ir.Label(stmt.label.name)
        if type(stmt) is ir.For:
            fresh[stmt.variable] = replace(stmt.variable)

    def node(old: Any) -> Any:
        return fresh.get(old, old) if type(old) is ir.Local else walk.map_operands(old, node)

    def statement(old: ir.Stmt) -> ir.Stmt:
        new = copy(walk.map_blocks(walk.map_evaluated(old, node), block))
        for name in ("label", "variable", "target"):
            if (named := getattr(new, name, None)) in fresh:
                setattr(new, name, fresh[named])
        return new

    def block(stmts: Body) -> Body:
        return [statement(stmt) for stmt in stmts]

    return block(body)


def rename_locals(body: Body, names: dict[ir.Local, ir.Local]) -> Body:
    """Replaces locals everywhere, and drops the copies that this leaves without effect."""

    def visit(node: Any) -> Any:
        return names.get(node, node) if type(node) is ir.Local else walk.map_operands(node, visit)

    def block(stmts: Body) -> Body:
        out: Body = []
        for stmt in stmts:
            stmt = walk.map_blocks(walk.map_evaluated(stmt, visit), block)
            if type(stmt) is ir.Call and stmt.target in names:
                stmt = ir.Call(stmt.span, names[stmt.target], stmt.callee, stmt.args)
            if type(stmt) is not ir.Assign or loaded_local(stmt.value) is not stmt.place:
                out.append(stmt)
        return out

    return block(body)
