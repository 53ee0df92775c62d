"""Gives the unchecked copy of a loop the 32-bit arithmetic that a CUDA programmer would write.

    for i in s..n { b[i * w + x] }

becomes

    first = s * w + x; for t in 0..(n - s) as i32 { b[first + t * w as i32] }

A GPU adds a 32-bit product to an address in one instruction. The array may be of any size: only
the distance that one run of the loop covers must fit.
"""

from __future__ import annotations

from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import cast, compute, same
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.induction import InductionVariable
from rs2cu.transpiler.passes.analysis.use_def import load
from rs2cu.transpiler.passes.loops.affine_bounds import Progress
from rs2cu.typemap import types as cu

_SMALL = 1 << 30


class Narrowing:
    """`conditions` must hold ahead of the nest, and `setup` must run there."""

    def __init__(self, progress: Progress, nest: ir.Stmt) -> None:
        self.conditions: list[ir.Expr] = []
        self.setup: Body = []
        self._progress = progress
        self._span = nest.span
        self._turns: dict[ir.Local, ir.Local] = {}
        self._headers: dict[ir.Label, tuple[ir.Local, ir.Expr, ir.Expr, ir.Expr]] = {}
        self._indices: dict[ir.Stmt, dict[ir.Expr, ir.Expr]] = {}
        self._held: list[tuple[ir.Expr, ir.Local]] = []

    def add_loop(self, loop: ir.For, counter: InductionVariable, symbol: ir.Local) -> None:
        stride = counter.stride
        if not (counter.is_sole and type(stride) is ir.Const and 0 < stride.value < _SMALL):
            return
        reach = self._progress.reach(symbol)
        order = ("<" if counter.rises else ">") + ("" if counter.is_strict else "=")
        runs = compute(order, counter.start, counter.bound)
        self.conditions += [*counter.conditions, runs, compute("<", reach, _SMALL)]
        turn = self._turns[symbol] = ir.Local(cu.I32, "turn")
        end = self._hold(compute("+", cast(cu.I32, reach), 1), "end")
        step = ir.Binary(cu.I32, "+", load(turn), ir.Const(cu.I32, int(stride.value)), exact=True)
        start = self._hold(counter.start, "start")
        value = compute(counter.sign, start, cast(counter.type, load(turn)))
        self._headers[loop.label] = turn, compute("<", load(turn), end), step, value

    def add_index(self, stmt: ir.Stmt, written: ir.Expr, restated: ir.Expr) -> None:
        """For an index whose conditions of being in bounds are tested ahead of the nest."""
        first, terms = self._progress.split(restated)
        if not terms or any(term.progress not in self._turns for term in terms):
            return
        index = self._hold(first, "first")
        for term in terms:
            turn = load(self._turns[term.progress])
            if type(term.factor) is ir.Const:
                moved = compute("*", cast(cu.U64, turn), term.factor)
            else:
                extent = compute("*", term.factor, self._progress.reach(term.progress))
                self.conditions.append(compute("<=", extent, cu.I32.max))
                pitch = self._hold(cast(cu.I32, term.factor), "pitch")
                moved = cast(cu.U64, ir.Binary(cu.I32, "*", turn, pitch, exact=True))
            index = compute("-" if term.falls else "+", index, moved)
        self._indices.setdefault(stmt, {})[written] = index

    def _hold(self, value: ir.Expr, name: str) -> ir.Expr:
        """The loop may change the locals that `value` reads."""
        if type(value) is ir.Const:
            return value
        local = next((local for known, local in self._held if same(known, value)), None)
        if local is None:
            local = ir.Local(value.type, name)
            self._held.append((value, local))
            self.setup.append(ir.Assign(self._span, local, value))
        return load(local)

    def rewrite(self, body: Body, dropped: set[ir.CheckIndex]) -> Body:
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
        turn, condition, step, value = self._headers[stmt.label]
        body = [ir.Assign(stmt.span, stmt.variable, value), *stmt.body]
        start = ir.Const(cu.I32, 0)
        return ir.For(stmt.span, stmt.label, turn, start, condition, step, body, stmt.unroll)
