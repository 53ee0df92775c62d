"""Works out at the top of a counted loop what its scalars will be on a later turn."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.passes.analysis.use_def import load, loaded_local, written_local
from rs2cu.transpiler.tiles import ops

_MAX_NODES = 200
_HARMLESS = (ir.Const, ir.Unary, ir.Binary, ir.Cast, ir.Select, ir.Offset, ir.Apply)


class Forecast:
    """`counter` stands for the loop's variable on that turn. `values` are the dialect's scalar
    operations, and `addressed` the locals that may change unseen."""

    def __init__(
        self, loop: ir.For, addressed: set[ir.Local], values: Mapping[str, ir.Expr]
    ) -> None:
        self.counter = ir.Local(loop.variable.type, "ahead")
        self._addressed, self._values = addressed, values
        self._writes = Counter(map(written_local, walk.statements(loop.body)))
        self._known: dict[ir.Local, ir.Expr] = {loop.variable: load(self.counter)}

    def step_over(self, stmt: ir.Stmt) -> None:
        """Takes each statement that is directly in the loop, in order."""
        local, value = written_local(stmt), self._values.get(ops.name_of(stmt))
        if type(stmt) is ir.Assign and stmt.place is local:
            value = self.of(stmt.value)
        if local is not None and value is not None and self._writes[local] == 1:
            self._known[local] = value

    def of(self, expr: ir.Expr) -> ir.Expr | None:
        """The value that `expr` will have here. It is safe without the checks that come before."""
        nodes = list(walk.subnodes(expr))
        if not all(map(self._is_foreseeable, nodes)):
            return None
        value: ir.Expr = self._later(expr)
        return value if sum(1 for _ in walk.subnodes(value)) <= _MAX_NODES else None

    def _is_foreseeable(self, node: walk.Node) -> bool:
        match node:
            case ir.Local():
                is_known = node in self._known or not self._writes[node]
                return is_known and node not in self._addressed
            case ir.Load():
                return type(node.place) is ir.Local
            case (
                ir.Binary(op="/" | "%", right=divisor)
                | ir.Apply(callee=ir.Intrinsic(name="floor_div"), args=[_, divisor])
            ):
                return type(divisor) is ir.Const and divisor.value > 0
        return isinstance(node, _HARMLESS)

    def _later(self, node: Any) -> Any:
        if local := loaded_local(node):
            return self._known.get(local, node)
        node = walk.map_operands(node, self._later)
        return replace(node, exact=False) if type(node) is ir.Binary else node
