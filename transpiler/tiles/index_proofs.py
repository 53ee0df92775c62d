"""Moves the proof that a tile index is in range to the launch, which knows extents and the grid.

    for k in 0..tile_count(a_dim_1, 32)      k < tile_count(b_dim_0, 32) becomes the assumption
        check(k, tile_count(b_dim_0, 32))    range(0, tiles(a.1, 32)) < tiles(b.0, 32)

The launcher runs such a variant only if all its assumptions hold.
"""

from __future__ import annotations

from collections.abc import Mapping

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, loaded_local, written_local
from rs2cu.transpiler.tiles import ops
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.tiles import Formula

_OPERATORS = ("+", "-", "*", "/", "%", *ir.COMPARISONS, "&&", "||")
_CALLS = {"tile_count": "tiles", "floor_div": "/", "min": "min", "max": "max"}
_MOST_STEPS = 200


class Assumptions:
    """`named` are the parameters whose values the launcher knows. `made` has each index
    with its count, and stays empty unless `is_allowed`."""

    def __init__(self, body: Body, named: Mapping[ir.Local, str], is_allowed: bool) -> None:
        usage = UseCounts(body)
        self.made: dict[tuple[Formula, Formula], None] = {}
        self._is_allowed = is_allowed
        self._named = {p: name for p, name in named.items() if not usage.writes[p]}
        self._sources = {
            local: stmt
            for stmt in walk.statements(body)
            if (local := written_local(stmt)) and usage.writes[local] == 1 and local not in named
        }
        self._addressed = usage.addressed
        self._steps = 0

    def in_range(self, index: ir.Expr, count: ir.Expr) -> bool:
        """Whether `0 <= index < count` may be taken for granted."""
        claim = self.claim(index, count) if self._is_allowed else None
        if claim is not None:
            self.made[claim] = None
        return claim is not None

    def claim(self, index: ir.Expr, count: ir.Expr) -> tuple[Formula, Formula] | None:
        """What a launch would have to prove, if one could."""
        self._steps = 0
        lesser, greater = self._of(index), self._of(count)
        return None if lesser is None or greater is None else (lesser, greater)

    def _formula(self, op: str, *operands: ir.Expr) -> Formula | None:
        found = [each for each in map(self._of, operands) if each is not None]
        formula: tuple[str, *tuple[Formula, ...]] = (op, *tuple(found))
        return formula if len(found) == len(operands) else None

    def _of(self, expr: ir.Expr) -> Formula | None:
        self._steps += 1
        is_wide = isinstance(expr.type, cu.Int) and expr.type.bits >= 32
        if self._steps > _MOST_STEPS or not (is_wide or expr.type is cu.BOOL):
            return None
        match expr:
            case ir.Const() if expr.value >= 0:
                return int(expr.value)
            case ir.Load(place=ir.Local() as local) if local not in self._addressed:
                return self._named.get(local) or self._defined_by(self._sources.get(local))
            case ir.Cast() if is_wide:
                return self._of(expr.operand)
            case ir.Binary() if expr.op in _OPERATORS:
                return self._formula(expr.op, expr.left, expr.right)
            case ir.Unary(op="!") if not is_wide:
                return self._formula("==", expr.operand, ir.Const(cu.BOOL, False))
            case ir.Select():
                return self._formula("if", expr.condition, expr.then, expr.otherwise)
            case ir.Apply() if ops.is_assumption(expr):
                return self._of(expr.args[0])
            case ir.Apply(callee=ir.Intrinsic(name=name)) if name in _CALLS:
                return self._formula(_CALLS[name], *expr.args)
        return None

    def _defined_by(self, stmt: ir.Stmt | None) -> Formula | None:
        match stmt:
            case ir.Assign(place=ir.Local()):
                return self._of(stmt.value)
            case ir.For(condition=ir.Binary(op="<") as test):
                if loaded_local(test.left) is stmt.variable and _rises(stmt.step, stmt.variable):
                    return self._formula("range", stmt.start, test.right)
            case ir.Call():
                what, _, axis = ops.name_of(stmt).partition("_")
                if what in ("block", "blocks"):
                    return f"grid {axis}" if what == "blocks" else ("range", 0, f"grid {axis}")
        return None


def _rises(step: ir.Expr, counter: ir.Local) -> bool:
    """Whether a step never takes a counter down, given that it is below something."""
    match step:
        case ir.Binary(op="+", right=ir.Const(value=by)) if loaded_local(step.left) is counter:
            return by == 1 or (by > 0 and step.exact)
        case ir.Select():
            return _rises(step.then, counter) and _rises(step.otherwise, counter)
        case ir.Const(type=cu.Int() as type):
            return step.value == type.max
    return False
