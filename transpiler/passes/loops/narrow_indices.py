"""Index narrowing: give the unchecked version of a loop 32-bit counters and index arithmetic.

    for i in s..n { b[i * w + x] }

becomes

    first = s * w + x; for t in 0..(n - s) as i32 { b[first + t * w as i32] }

A GPU adds a 32-bit product to an address in one instruction. The array may have any size, because
only the distance that the loop covers must fit in 32 bits.
"""

from __future__ import annotations

from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import cast, compute, same
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.induction import InductionVariable
from rs2cu.transpiler.passes.analysis.use_def import load
from rs2cu.transpiler.passes.loops.affine_bounds import AffineIndices
from rs2cu.typemap import types as cu

_MAX_DISTANCE = 1 << 30


class Narrowing:
    """Narrows one loop nest. Before the nest, `conditions` must hold and `setup` must run."""

    def __init__(self, affine: AffineIndices, nest: ir.Stmt) -> None:
        self.conditions: list[ir.Expr] = []
        self.setup: Body = []
        self._affine = affine
        self._span = nest.span
        self._counters: dict[ir.Local, ir.Local] = {}
        self._headers: dict[ir.Label, tuple[ir.Local, ir.Expr, ir.Expr, ir.Expr]] = {}
        self._indices: dict[ir.Stmt, dict[ir.Expr, ir.Expr]] = {}
        self._hoisted: list[tuple[ir.Expr, ir.Local]] = []

    def add_loop(self, loop: ir.For, counter: InductionVariable, symbol: ir.Local) -> None:
        """Give the loop an `i32` counter that starts at zero, if its stride is a small constant."""
        stride = counter.stride
        if not (
            counter.is_only_test and type(stride) is ir.Const and 0 < stride.value < _MAX_DISTANCE
        ):
            return
        max_distance = self._affine.max_distance(symbol)
        order = ("<" if counter.increases else ">") + ("" if counter.is_strict else "=")
        runs = compute(order, counter.start, counter.bound)
        self.conditions += [*counter.conditions, runs, compute("<", max_distance, _MAX_DISTANCE)]
        narrow = self._counters[symbol] = ir.Local(cu.I32, "turn")
        end = self._hoist(compute("+", cast(cu.I32, max_distance), 1), "end")
        step = ir.Binary(cu.I32, "+", load(narrow), ir.Const(cu.I32, int(stride.value)), exact=True)
        start = self._hoist(counter.start, "start")
        value = compute(counter.sign, start, cast(counter.type, load(narrow)))
        self._headers[loop.label] = narrow, compute("<", load(narrow), end), step, value

    def add_index(self, stmt: ir.Stmt, original: ir.Expr, speculated: ir.Expr) -> None:
        """Narrow an index of `stmt`, whose bounds are already tested before the nest."""
        first, terms = self._affine.split(speculated)
        if not terms or any(term.distance not in self._counters for term in terms):
            return
        index = self._hoist(first, "first")
        for term in terms:
            narrow = load(self._counters[term.distance])
            if type(term.factor) is ir.Const:
                moved = compute("*", cast(cu.U64, narrow), term.factor)
            else:
                extent = compute("*", term.factor, self._affine.max_distance(term.distance))
                self.conditions.append(compute("<=", extent, cu.I32.max))
                pitch = self._hoist(cast(cu.I32, term.factor), "pitch")
                moved = cast(cu.U64, ir.Binary(cu.I32, "*", narrow, pitch, exact=True))
            index = compute("-" if term.decreases else "+", index, moved)
        self._indices.setdefault(stmt, {})[original] = index

    def _hoist(self, value: ir.Expr, name: str) -> ir.Expr:
        """Evaluate `value` before the nest, since the loop may change the locals it reads."""
        if type(value) is ir.Const:
            return value
        local = next((local for known, local in self._hoisted if same(known, value)), None)
        if local is None:
            local = ir.Local(value.type, name)
            self._hoisted.append((value, local))
            self.setup.append(ir.Assign(self._span, local, value))
        return load(local)

    def rewrite(self, body: Body, dropped: set[ir.CheckIndex]) -> Body:
        """Apply the narrowing to `body`, and remove the `dropped` checks."""
        return [self._statement(stmt, dropped) for stmt in body if stmt not in dropped]

    def _statement(self, stmt: ir.Stmt, dropped: set[ir.CheckIndex]) -> ir.Stmt:
        if indices := self._indices.get(stmt):

            def visit(node: Any) -> Any:
                if type(node) is ir.Offset and node.index in indices:
                    return ir.Offset(node.type, visit(node.pointer), indices[node.index])
                return walk.map_operands(node, visit)

            stmt = walk.map_evaluated(stmt, visit)
        stmt = walk.map_blocks(stmt, lambda inner: self.rewrite(inner, dropped))
        if type(stmt) is not ir.For or stmt.label not in self._headers:
            return stmt
        narrow, condition, step, value = self._headers[stmt.label]
        body = [ir.Assign(stmt.span, stmt.variable, value), *stmt.body]
        start = ir.Const(cu.I32, 0)
        return ir.For(stmt.span, stmt.label, narrow, start, condition, step, body, stmt.unroll)
