"""Restates a later expression by the values at an earlier point, so that it can be tested there.

The result is safe to evaluate whether or not the later statement would have been reached: it reads
no memory, divides only by harmless constants, and makes no promise about overflow.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import literal, simplify
from rs2cu.transpiler.passes.analysis.ranges import hardware_range, is_min_or_max
from rs2cu.transpiler.passes.analysis.use_def import written_local
from rs2cu.typemap import types as cu

_MAX_NODES = 80


class _Unknown(Exception):
    pass


class Speculator:
    """`values` has the locals that may have changed since the earlier point, each with what it
    holds now, or None if that cannot be said there."""

    def __init__(self, addressed: set[ir.Local]) -> None:
        self.addressed = addressed
        self.values: dict[ir.Local, ir.Expr | None] = {}

    def fork(self) -> Speculator:
        other = Speculator(self.addressed)
        other.values = self.values.copy()
        return other

    def invalidate(self, body: Sequence[ir.Stmt]) -> None:
        for stmt in walk.statements(body):
            if (local := written_local(stmt)) is not None:
                self.values[local] = None

    def advance(self, stmt: ir.Stmt) -> None:
        """Moves the later point past `stmt`."""
        if type(stmt) is ir.Assign and type(stmt.place) is ir.Local:
            self.values[stmt.place] = self.speculate(stmt.value)
        else:
            self.invalidate([stmt])

    def speculate(self, expr: ir.Expr) -> ir.Expr | None:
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
                if hardware_range(callee) is None and not is_min_or_max(callee):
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
