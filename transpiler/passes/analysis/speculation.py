"""Restates a later expression by the values at an earlier point, so that it can be tested there.

The result is safe to evaluate whether or not the later statement would have been reached: it reads
no memory, divides only by harmless constants, and makes no promise about overflow.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import islice
from typing import Any

from rs2cu.transpiler.ir import effects, walk
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.simplify import literal, same, simplify
from rs2cu.transpiler.passes.analysis.ranges import hardware_range, is_extreme
from rs2cu.transpiler.passes.analysis.use_def import written_local
from rs2cu.typemap import types as cu

Summaries = Mapping[ir.Function, effects.Summary]

_MAX_NODES = 80


class _Unknown(Exception):
    pass


class Ahead:
    """`values` has the locals that may have changed since the earlier point, each with what it
    holds now, or None if that cannot be said there."""

    def __init__(self, addressed: set[ir.Local]) -> None:
        self.addressed = addressed
        self.values: dict[ir.Local, ir.Expr | None] = {}

    def fork(self) -> Ahead:
        other = Ahead(self.addressed)
        other.values = self.values.copy()
        return other

    def forget(self, body: Sequence[ir.Stmt]) -> None:
        for stmt in walk.statements(body):
            if (local := written_local(stmt)) is not None:
                self.values[local] = None

    def step(self, stmt: ir.Stmt) -> None:
        """Moves the later point past `stmt`."""
        if type(stmt) is ir.Assign and type(stmt.place) is ir.Local:
            self.values[stmt.place] = self.restate(stmt.value)
        else:
            self.forget([stmt])

    def restate(self, expr: ir.Expr) -> ir.Expr | None:
        try:
            result: ir.Expr = self._node(expr)
        except _Unknown:
            return None
        return None if any(islice(walk.subnodes(result), _MAX_NODES, None)) else result

    def _node(self, node: Any) -> Any:
        match node:
            case ir.Const():
                return ir.Const(node.type, node.value) if node.named else node
            case ir.Load():
                return self._load(node)
            case ir.Binary(op="/" | "%", type=cu.Int(), right=divisor):
                if (literal(self._node(divisor)) or 0) <= 0:
                    raise _Unknown
            case ir.Apply(callee=ir.Intrinsic() as callee):
                if hardware_range(callee) is None and not is_extreme(callee):
                    raise _Unknown
            case ir.Binary() | ir.Unary() | ir.Cast() | ir.Select():
                pass
            case _:
                raise _Unknown
        node = walk.map_operands(node, self._node)
        if type(node) is ir.Binary and node.exact:
            node = ir.Binary(node.type, node.op, node.left, node.right)
        return simplify(node)

    def _load(self, node: ir.Load) -> ir.Expr:
        place = node.place
        while type(place) is ir.Member and place.variant is None:
            place = place.base
            if not isinstance(place.type, cu.Struct) or place.type.kind == "union":
                raise _Unknown
        # A float may round differently in a second copy of its arithmetic, by being fused.
        is_whole = isinstance(node.type, cu.Int | cu.Bool)
        if type(place) is not ir.Local or place in self.addressed or not is_whole:
            raise _Unknown
        if place not in self.values:
            return node
        value = self.values[place]
        if value is None or place is not node.place:
            raise _Unknown
        return value


def synchronizes(body: Sequence[ir.Stmt], summaries: Summaries) -> bool:
    """Whether it may wait for other threads, which must then all be in the same copy of it."""
    for stmt in walk.statements(body):
        if type(stmt) is ir.Call:
            callee = stmt.callee
            if isinstance(callee, ir.Expr):
                return True
            known = callee if isinstance(callee, ir.Intrinsic) else summaries[callee]
            if known.effect is ir.Effect.SYNC:
                return True
    return False


def compute(op: str, left: ir.Expr, right: ir.Expr | int) -> ir.Expr:
    """A wrapping operation or a comparison."""
    other = ir.Const(left.type, right) if isinstance(right, int) else right
    type = cu.BOOL if op in ir.COMPARISONS else left.type
    result: ir.Expr = simplify(ir.Binary(type, op, left, other))
    return result


def cast(type: cu.CudaType, operand: ir.Expr) -> ir.Expr:
    result: ir.Expr = simplify(ir.Cast(type, operand))
    return result


def all_of(conditions: Iterable[ir.Expr]) -> ir.Expr:
    """Without short circuits, which would each be a branch."""
    distinct: list[ir.Expr] = []
    for condition in conditions:
        if literal(condition) is not True and not any(same(condition, x) for x in distinct):
            distinct.append(condition)
    return reduce(lambda a, b: compute("&", a, b), distinct or [ir.Const(cu.BOOL, True)])
