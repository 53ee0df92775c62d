"""Converts between the IR's scoped form and the open form that the passes work on.

In the open form there is no `Let`, so code can move and be copied freely, and a `Loop` has no
condition. A declaration without a value becomes a store of `Undefined`, so every read still has a
store before it on every path. That store also holds the scope of a local whose address is taken,
which may be in use beyond its last mention.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import is_scalar, negate, zero
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, locals_in, written_local


def strip_declarations(body: Body) -> Body:
    opened: Body = []
    for stmt in body:
        if type(stmt) is ir.Let:
            value = stmt.value or ir.Undefined(stmt.local.type)
            opened.append(ir.Assign(stmt.span, stmt.local, value))
        elif type(stmt) is ir.Loop and stmt.condition is not None:
            leave = ir.If(stmt.span, negate(stmt.condition), [ir.Break(stmt.span, stmt.label)], [])
            inner = [leave, *strip_declarations(stmt.body)]
            opened.append(ir.Loop(stmt.span, stmt.label, inner, None, stmt.unroll))
        else:
            opened.append(walk.map_blocks(stmt, strip_declarations))
    return opened


@dataclass(slots=True, eq=False)
class _Position:
    """A statement, and the statement that holds its list."""

    parent: _Position | None
    body: Body
    index: int


def insert_declarations(body: Body, params: list[ir.Local]) -> Body:
    """Declares each local in the innermost list that holds all its mentions, at the first one."""
    first: dict[ir.Local, _Position] = {}
    declared = set(params)
    entered: set[int] = set()

    def locate(stmts: Body, parent: _Position | None) -> Body:
        copy = list(stmts)
        entered.add(id(copy))
        for index, stmt in enumerate(stmts):
            here = _Position(parent, copy, index)
            if type(stmt) is ir.For:
                declared.add(stmt.variable)
            for local in (written_local(stmt), *locals_in(*walk.evaluated(stmt))):
                if local is not None and local not in declared:
                    position = first.get(local, here)
                    while id(position.body) not in entered and position.parent is not None:
                        position = position.parent
                    first[local] = position
            if walk.blocks(stmt):
                copy[index] = walk.map_blocks(stmt, partial(locate, parent=here))
        entered.remove(id(copy))
        return copy

    located = locate(body, None)
    wanted: dict[tuple[int, int], list[ir.Local]] = defaultdict(list)
    for local, position in first.items():
        wanted[id(position.body), position.index].append(local)
    addressed = UseCounts(body).addressed

    def declare(stmts: Body) -> Body:
        result: Body = []
        for index, stmt in enumerate(stmts):
            fresh = wanted.get((id(stmts), index), [])
            if type(stmt) is not ir.Assign:
                result += [ir.Let(stmt.span, local) for local in fresh]
                result.append(walk.map_blocks(stmt, declare))
                continue
            place, value = stmt.place, _defined(stmt, addressed)
            result += [ir.Let(stmt.span, local) for local in fresh if local is not place]
            if type(place) is ir.Local and place in fresh:
                if value is None or place not in locals_in(value):
                    result.append(ir.Let(stmt.span, place, value))
                    continue
                result.append(ir.Let(stmt.span, place))
            if value is not None:
                result.append(ir.Assign(stmt.span, place, value))
        return result

    return declare(located)


def _defined(stmt: ir.Assign, addressed: set[ir.Local]) -> ir.Expr | None:
    """What to store, if anything. C++ forbids even copying a scalar that has no value."""
    if type(stmt.value) is not ir.Undefined:
        return stmt.value
    if type(stmt.place) is ir.Local and stmt.place not in addressed and is_scalar(stmt.place.type):
        return zero(stmt.place.type)
    return None


close_scopes = insert_declarations
