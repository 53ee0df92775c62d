"""Flow-insensitive analysis of a kernel's scalars: constants, divisibility and pointer origins."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, loaded_local, locals_in
from rs2cu.transpiler.tiles.ops import is_assumption
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.tiles import MAX_DIVISOR
from rs2cu.typemap.layout import size_of


class ScalarFacts:
    """Facts that hold for a scalar wherever it is read.

    `params` gives a known divisor of each parameter, in bytes for a pointer. A query may assume a
    larger divisor of an `assumable` parameter. It records that in `assumed`, and the launcher must
    then check it.
    """

    def __init__(
        self, body: Body, params: Mapping[ir.Local, int], assumable: Container[ir.Local]
    ) -> None:
        self._params, self._assumable = params, assumable
        self.assumed: dict[ir.Local, int] = {}
        self._opaque = set(UseCounts(body).addressed)
        self._values: dict[ir.Local, list[ir.Expr]] = defaultdict(list)
        for stmt in walk.statements(body):
            if type(stmt) is ir.Assign and type(stmt.place) is ir.Local:
                if type(stmt.value) is not ir.Undefined:
                    self._values[stmt.place].append(stmt.value)
            elif type(stmt) is ir.For:
                self._values[stmt.variable] += [stmt.start, stmt.step]
            elif type(stmt) is ir.Call and stmt.target is not None:
                self._opaque.add(stmt.target)
        self._divisors = {**dict.fromkeys(self._values, MAX_DIVISOR), **params}
        self._divisors.update(dict.fromkeys(self._opaque, 1))
        changed = True
        while changed:
            changed = False
            for local, values in self._values.items():
                least = min(map(self.divisor, values))
                if least < self._divisors[local]:
                    self._divisors[local], changed = least, True

    def divisor(self, expr: ir.Expr) -> int:
        """Return a power of two that is known to divide the value."""
        if not isinstance(expr.type, cu.Int | cu.Pointer):
            return 1
        match expr:
            case ir.Const(value=int(value)):
                return min(value & -value or MAX_DIVISOR, MAX_DIVISOR)
            case ir.Load(place=ir.Local() as local):
                return self._divisors.get(local, 1)
            case ir.Cast():
                return self.divisor(expr.operand)
            case ir.Binary(op="+" | "-"):
                return min(self.divisor(expr.left), self.divisor(expr.right))
            case ir.Binary(op="*"):
                return min(self.divisor(expr.left) * self.divisor(expr.right), MAX_DIVISOR)
            case ir.Select():
                return min(self.divisor(expr.then), self.divisor(expr.otherwise))
            case ir.Offset(type=cu.Pointer(inner=inner)):
                size = size_of(inner)
                return min(self.divisor(expr.pointer), self.divisor(expr.index) * (size & -size))
            case ir.Apply() if is_assumption(expr):
                return max(map(self.divisor, expr.args))
        return 1

    def is_multiple(self, expr: ir.Expr, size: int) -> bool:
        """Return whether the power of two `size` divides the value, assuming so where allowed."""
        source = self.resolve(expr)
        if isinstance(source, int):
            return source % size == 0
        if self.divisor(expr) >= size:
            return True
        if source is None or source not in self._assumable:
            return False
        self.assumed[source] = max(self.assumed.get(source, 1), size)
        return True

    def resolve(self, expr: ir.Expr) -> ir.Local | int | None:
        """Follow copies to the integer constant or unmodified parameter that `expr` equals."""
        seen: set[ir.Local] = set()
        while (
            (local := loaded_local(_without_const(expr)))
            and local not in seen
            and local not in self._opaque
        ):
            seen.add(local)
            values = self._values.get(local, [])
            if local in self._params or len(values) != 1:
                return local if local in self._params and not values else None
            expr = values[0]
        return expr.value if isinstance(expr, ir.Const) and isinstance(expr.value, int) else None

    def origins(self, pointer: ir.Expr) -> set[ir.Local] | None:
        """Return the parameters that a pointer derives from, or None if those are unknown."""
        found: set[ir.Local] = set()
        seen: set[ir.Local] = set()
        work = [pointer]
        while work:
            expr = work.pop()
            for node in walk.subnodes(expr):
                if type(node) is ir.Cast and isinstance(node.type, cu.Pointer):
                    if not isinstance(node.operand.type, cu.Pointer):
                        return None
                elif type(node) is ir.Load and isinstance(node.type, cu.Pointer):
                    local = loaded_local(node)
                    if local is None or local in self._opaque:
                        return None
            for local in locals_in(expr):
                if isinstance(local.type, cu.Pointer) and local not in seen:
                    seen.add(local)
                    found.update([local] if local in self._params else [])
                    work += self._values.get(local, [])
        return found


def _without_const(expr: ir.Expr) -> ir.Expr:
    match expr:
        case ir.Cast(type=cu.Pointer(inner=new), operand=ir.Expr(type=cu.Pointer(inner=old))):
            return expr.operand if new == old else expr
    return expr
