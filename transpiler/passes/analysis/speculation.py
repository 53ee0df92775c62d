"""Speculation: rewrite an expression so that it can be evaluated earlier than its statement.

Each local is replaced by its definition, in terms of the values at the earlier point. The result
is safe to evaluate even if the statement would never have been reached: it loads no memory, divides
only by positive constants, and claims no absence of overflow.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import literal, simplify
from rs2cu.transpiler.passes.analysis.ranges import hardware_range, is_min_or_max
from rs2cu.transpiler.passes.analysis.use_def import load, written_local
from rs2cu.typemap import types as cu

_ARITHMETIC = (ir.Const, ir.Unary, ir.Binary, ir.Cast, ir.Select)


class _Unsafe(Exception):
    """The expression cannot be evaluated at the earlier point."""


class Speculator:
    """Hoists integer expressions to the point where it was created, so checks can be tested there.

    `values` maps each local that may have changed since that point to its current value, or to
    None if that value cannot be computed there.
    """

    max_nodes = 80

    def __init__(self, addressed: set[ir.Local]) -> None:
        self.addressed = addressed
        self.values: dict[ir.Local, ir.Expr | None] = {}

    def fork(self) -> Speculator:
        other = Speculator(self.addressed)
        other.values = self.values.copy()
        return other

    def invalidate(self, body: Sequence[ir.Stmt]) -> None:
        """Mark every local that `body` writes as unknown."""
        for stmt in walk.statements(body):
            if (local := written_local(stmt)) is not None:
                self.values[local] = None

    def advance(self, stmt: ir.Stmt) -> None:
        """Move the current point past `stmt`."""
        if type(stmt) is ir.Assign and type(stmt.place) is ir.Local:
            self.values[stmt.place] = self.speculate(stmt.value)
        else:
            self.invalidate([stmt])

    def speculate(self, expr: ir.Expr) -> ir.Expr | None:
        """Return `expr` in terms of the earlier values, or None if that is unsafe or too large."""
        try:
            result: ir.Expr = self._rewrite(expr)
        except _Unsafe:
            return None
        return None if any(islice(walk.subnodes(result), self.max_nodes, None)) else result

    def _rewrite(self, node: Any) -> Any:
        if not self._is_safe(node):
            raise _Unsafe
        if type(node) is ir.Load:
            return self._load(node)
        node = walk.map_operands(node, self._rewrite)
        if type(node) is ir.Binary and node.exact:
            node = ir.Binary(node.type, node.op, node.left, node.right)
        return self._simplify(node)

    def _load(self, node: ir.Load) -> ir.Expr:
        local = walk.root(node.place)
        if type(local) is not ir.Local or local in self.addressed:
            raise _Unsafe
        if local not in self.values:
            return node
        value = self.values[local]
        if value is None or local is not node.place:
            raise _Unsafe
        return value

    def _is_safe(self, node: ir.Expr) -> bool:
        """Whether the operation itself may be speculated. Its operands are tested separately."""
        match node:
            case ir.Load(place=place):
                while type(place) is ir.Member and place.variant is None:
                    place = place.base
                    if not isinstance(place.type, cu.Struct) or place.type.kind == "union":
                        return False
                # A second copy of float arithmetic may be fused, and so round differently.
                return type(place) is ir.Local and isinstance(node.type, cu.Int | cu.Bool)
            case ir.Binary(op="/" | "%", type=cu.Int()):
                return (literal(self._rewrite(node.right)) or 0) > 0
            case ir.Apply(callee=ir.Intrinsic() as callee):
                return hardware_range(callee) is not None or is_min_or_max(callee)
        return isinstance(node, _ARITHMETIC)

    def _simplify(self, node: Any) -> Any:
        is_named = type(node) is ir.Const and node.named
        return ir.Const(node.type, node.value) if is_named else simplify(node)


class IterationSpeculator(Speculator):
    """Evaluates index expressions for a future iteration of a loop, so loads can be prefetched.

    `counter` stands for the loop variable in that iteration. A prefetch needs addresses, so this
    also accepts pointers and pure intrinsics. It leaves the arithmetic as it was written.
    """

    max_nodes = 200

    def __init__(self, loop: ir.For, addressed: set[ir.Local]) -> None:
        super().__init__(addressed)
        self.counter = ir.Local(loop.variable.type, "ahead")
        self._writes = Counter(map(written_local, walk.statements(loop.body)))
        self.invalidate(loop.body)
        self.values[loop.variable] = load(self.counter)

    def advance(self, stmt: ir.Stmt, result: ir.Expr | None = None) -> None:
        """Move past a top-level statement of the loop. `result` is a call's value, if known."""
        local = written_local(stmt)
        if type(stmt) is ir.Assign and stmt.place is local:
            result = self.speculate(stmt.value)
        if local is not None and self._writes[local] == 1:
            self.values[local] = result

    def _is_safe(self, node: ir.Expr) -> bool:
        match node:
            case ir.Load():
                return type(node.place) is ir.Local
            case (
                ir.Binary(op="/" | "%", right=divisor)
                | ir.Apply(callee=ir.Intrinsic(name="floor_div"), args=[_, divisor])
            ):
                return type(divisor) is ir.Const and divisor.value > 0
        return isinstance(node, (*_ARITHMETIC, ir.Offset, ir.Apply))

    def _simplify(self, node: Any) -> Any:
        return node
