"""Scalar replacement (SROA) of small arrays that are only indexed by constants.

    dims = [n, 8]; x = dims[1]        becomes        dims_0 = n; dims_1 = 8; x = dims_1

Shapes, strides and tile indices arrive as such arrays, and the scalar analyses follow only locals.
"""

from __future__ import annotations

from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, load
from rs2cu.typemap import types as cu

_MAX_LENGTH = 16


def split_arrays(body: Body) -> Body:
    """Split the arrays of a declaration-free body. Return `body` itself if none qualify."""
    usage = UseCounts(body)
    kept = set(usage.addressed)
    kept.update(s.target for s in walk.statements(body) if type(s) is ir.Call and s.target)
    for node in walk.all_nodes(body):
        if type(node) is ir.Element and type(node.base) is ir.Local and not _is_fixed(node):
            kept.add(node.base)
    pieces = {
        local: [ir.Local(local.type.element, local.name) for _ in range(local.type.length)]
        for local in usage.writes
        if isinstance(local.type, cu.Array) and local.type.length <= _MAX_LENGTH
        if local not in kept
    }
    if not pieces:
        return body

    def change(node: Any) -> Any:
        if type(node) is ir.Element and node.base in pieces and type(node.index) is ir.Const:
            return pieces[node.base][int(node.index.value)]
        if type(node) is ir.Load and node.place in pieces:
            return ir.Aggregate(node.type, [load(piece) for piece in pieces[node.place]])
        return walk.map_operands(node, change)

    def rewrite(stmts: Body) -> Body:
        out: Body = []
        for stmt in stmts:
            if type(stmt) is ir.Assign and type(stmt.place) is ir.Local and stmt.place in pieces:
                out += _assign(stmt, pieces[stmt.place], change(stmt.value))
            else:
                out.append(walk.map_statement(stmt, change, rewrite))
        return out

    return rewrite(body)


def _is_fixed(element: ir.Element) -> bool:
    assert isinstance(element.base.type, cu.Array)
    return type(element.index) is ir.Const and element.index.value < element.base.type.length


def _assign(stmt: ir.Assign, pieces: list[ir.Local], value: ir.Expr) -> Body:
    span, element = stmt.span, pieces[0].type
    before: Body = []
    if type(value) is ir.Aggregate:
        parts = value.parts
    elif type(value) is ir.Repeat:
        parts = [value.value] * len(pieces)
    elif type(value) is ir.Undefined:
        parts = [ir.Undefined(element)] * len(pieces)
    else:
        whole = ir.Local(value.type, "")
        before.append(ir.Assign(span, whole, value))
        parts = [load(ir.Element(element, whole, ir.Const(cu.U64, n))) for n in range(len(pieces))]
    if any(node in pieces for node in walk.subnodes(*parts)):
        # Evaluate every part before the first assignment, as in `a = [a[1], a[0]]`.
        saved = [ir.Local(element, "") for _ in pieces]
        before += [ir.Assign(span, *pair) for pair in zip(saved, parts, strict=True)]
        parts = [load(each) for each in saved]
    return before + [ir.Assign(span, *pair) for pair in zip(pieces, parts, strict=True)]
