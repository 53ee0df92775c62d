"""Conversion to and from the declaration-free form, on which the passes work.

That form has no `Let`, so code can be moved and copied without regard to scope, and its `Loop` has
no condition. A declaration without a value becomes a store of `Undefined`, so every read still
follows a store on every path. That store also marks the scope of a local whose address is taken,
which may be in use after its last appearance.

    let x; while c { x = 1 }      becomes      x = undefined; loop { if !c { break }; x = 1 }
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import negate, zero
from rs2cu.transpiler.ir.type_queries import is_scalar
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, locals_in, written_local


def strip_declarations(body: Body) -> Body:
    """Convert a lowered body to the declaration-free form."""
    stripped: Body = []
    for stmt in body:
        if type(stmt) is ir.Let:
            value = stmt.value or ir.Undefined(stmt.local.type)
            stripped.append(ir.Assign(stmt.span, stmt.local, value))
        elif type(stmt) is ir.Loop and stmt.condition is not None:
            leave = ir.If(stmt.span, negate(stmt.condition), [ir.Break(stmt.span, stmt.label)], [])
            inner = [leave, *strip_declarations(stmt.body)]
            stripped.append(ir.Loop(stmt.span, stmt.label, inner, None, stmt.unroll))
        else:
            stripped.append(walk.map_blocks(stmt, strip_declarations))
    return stripped


@dataclass(slots=True, eq=False)
class _Position:
    """A statement's index in its list, and the position of the statement that holds that list."""

    parent: _Position | None
    body: Body
    index: int


def insert_declarations(body: Body, params: list[ir.Local]) -> Body:
    """Declare each local at its first use, in the innermost list that contains all of its uses."""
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
    declarations: dict[tuple[int, int], list[ir.Local]] = defaultdict(list)
    for local, position in first.items():
        declarations[id(position.body), position.index].append(local)
    addressed = UseCounts(body).addressed

    def declare(stmts: Body) -> Body:
        result: Body = []
        for index, stmt in enumerate(stmts):
            fresh = declarations.get((id(stmts), index), [])
            if type(stmt) is not ir.Assign:
                result += [ir.Let(stmt.span, local) for local in fresh]
                result.append(walk.map_blocks(stmt, declare))
                continue
            place, value = stmt.place, _value_to_store(stmt, addressed)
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


def _value_to_store(stmt: ir.Assign, addressed: set[ir.Local]) -> ir.Expr | None:
    """Return None to skip the store. Scalars get zero: C++ forbids copying an uninitialised one."""
    if type(stmt.value) is not ir.Undefined:
        return stmt.value
    if type(stmt.place) is ir.Local and stmt.place not in addressed and is_scalar(stmt.place.type):
        return zero(stmt.place.type)
    return None
