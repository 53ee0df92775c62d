"""Bounds-check elimination under preconditions on a launch's lengths, integers and geometry.

    if row < m { for i in 0..k { check row * k + i < a_len; ... } }

has no check, and counts in `i32`, if `m * k <= a_len` and `a_len < 2**31`. Such conditions are the
same for every thread, so it does not matter what barriers the kernel has.

The *required* conditions say that index arithmetic fits in an `i32`. Each group of *optional* ones
says that some checks cannot fail. A variant that does not rely on a group keeps those checks where
they were, so its panics are unchanged.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import replace
from typing import Any

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import compute
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.induction import find_induction_variable
from rs2cu.transpiler.passes.analysis.speculation import Speculator
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, load
from rs2cu.transpiler.passes.bounds import inputs
from rs2cu.transpiler.passes.bounds.alignment import worth_aligning
from rs2cu.transpiler.passes.bounds.polynomials import Poly
from rs2cu.transpiler.passes.bounds.preconditions import mentioned, to_preconditions
from rs2cu.transpiler.passes.bounds.premises import Condition, Premise, conditions_of, strongest
from rs2cu.transpiler.passes.bounds.prover import Prover
from rs2cu.transpiler.passes.bounds.rewrite import Rewriter
from rs2cu.transpiler.passes.bounds.symbols import Input, Symbols
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.preconditions import Preconditions
from rs2cu.typemap.abi.request import Variant


class BoundsProof:
    """What the prover can show of one kernel, and the conditions under which it holds.

    `optional` maps each group of conditions to the checks that it removes. `inputs` are the symbols
    that must be from 0 to `LIMIT`. If the proof is not `sound`, none of it may be used.
    """

    def __init__(self, params: list[ir.Local], body: Body, usage: UseCounts) -> None:
        self._params = params
        self._body = _unshared(body, usage)
        prover = self._prove(usage, ())
        if any(premise.failed for premise, _ in prover.findings.provable.values()):
            # A refuted loop invariant also fails the proofs that only mentioned it.
            prover = self._prove(
                usage, {key for key, x in prover.invariants.items() if x.is_refuted}
            )
        self.symbols, findings = prover.symbols, prover.findings
        self._narrow: Mapping[Any, tuple[Premise, cu.Int]] = findings.narrow
        self._rewriter = Rewriter(findings, self.symbols, {*params, *usage.addressed})
        self._rewriter.plan(self._body)
        premises: list[Premise] = [*self._rewriter.premises]
        self.sound = not any(premise.failed for premise in premises)
        self.optional: dict[tuple[Condition, ...], list[ir.Stmt]] = {}
        for stmt, (premise, left) in findings.provable.items():
            if not premise.failed:
                premises.append(premise)
                self.optional.setdefault(tuple(left), []).append(stmt)
        required = conditions_of(premises)
        tested = [condition for group in self.optional for condition in group]
        self.inputs = [
            symbol
            for symbol in mentioned(self.symbols, required + tested)
            if isinstance(self.symbols.uniform[symbol], Input)
        ]
        self.required = strongest(x for x in required if not self._follows_from_ranges(x))
        wide = worth_aligning(findings.accesses, prover.hardware("threadIdx.x").top)
        self.aligned = [param for param in params if param in wide and usage.writes[param] == 1]

    def _prove(self, usage: UseCounts, refuted: Collection[tuple[ir.Label, ir.Local]]) -> Prover:
        prover = Prover(Symbols(), inputs.dimensions(), usage.addressed, refuted)
        for slot, param in enumerate(self._params):
            prover.store(param, inputs.parameter(prover.symbols, param, slot))
        prover.block(self._body)
        return prover

    @property
    def has_folded(self) -> bool:
        """Whether a branch was folded, which may enable other passes."""
        return self._rewriter.has_folded

    def preconditions(self) -> Preconditions:
        slots = [self._params.index(param) for param in self.aligned]
        return to_preconditions(self.symbols, self.inputs, self.required, [*self.optional], slots)

    def body(self, dropped: Collection[ir.Stmt]) -> Body:
        return self._rewriter.rewrite(self._body, dropped)

    def statements_in_loops(self) -> set[ir.Stmt]:
        found: set[ir.Stmt] = set()
        for loop in walk.loops(self._body):
            if loop not in found:
                found.update(walk.statements(loop.body))
        return found

    def improves(self, places: Collection[Span | ir.Label], dropped: Collection[ir.Stmt]) -> bool:
        """Return whether a check at one of these spans is removed, or a loop there narrowed."""
        for stmt in walk.statements(self._body):
            if stmt in dropped and any(each.span in places for each in walk.statements([stmt])):
                return True
            if isinstance(stmt, ir.AnyLoop) and stmt.label in places:
                tests = [stmt] if type(stmt) is ir.For else stmt.body[:1]
                nodes = (node for test in tests for node in walk.own_nodes(test))
                found = (self._narrow.get(node) for node in nodes if node.type is cu.BOOL)
                if any(each and not each[0].failed for each in found):
                    return True
        return False

    def applied_to(self, variant: Variant) -> tuple[set[ir.Stmt], list[ir.Local]]:
        """Return the checks that the variant drops, and the pointers that it takes as aligned."""
        groups = (stmts for n, stmts in enumerate(self.optional.values()) if variant.relies_on(n))
        aligned = self.aligned if variant.relies_on(len(self.optional)) else []
        return {stmt for stmts in groups for stmt in stmts}, aligned

    def _follows_from_ranges(self, condition: Condition) -> bool:
        def most(symbol: int) -> float:
            meaning = self.symbols.uniform[symbol]
            return meaning.most if isinstance(meaning, Input) else math.inf

        def holds(poly: Poly) -> bool:
            taken = (-poly + poly.offset).positive().terms
            return sum(n * math.prod(map(most, symbols)) for symbols, n in taken) <= poly.offset

        return any(map(holds, condition))


def _unshared(body: Body, usage: UseCounts) -> Body:
    """Copy the body so that no node is shared, because findings are keyed by node."""

    def node(old: Any) -> Any:
        new = walk.map_operands(old, node)
        return copy(new) if new is old and isinstance(old, ir.Expr) else new

    def block(stmts: Body) -> Body:
        plain = (
            _clamp_at_type_max(stmt, usage) if type(stmt) is ir.For else stmt for stmt in stmts
        )
        return [copy(walk.map_statement(stmt, node, block)) for stmt in plain]

    return block(body)


def _clamp_at_type_max(loop: ir.For, usage: UseCounts) -> ir.For:
    """Clamp a step at its type's maximum instead of at the loop's end.

    The two are equivalent, but the launcher can prove that the maximum is never reached.
    """
    if type(loop.step) is not ir.Binary or type(loop.step.right) is not ir.Apply:
        return loop
    counter = find_induction_variable(
        replace(loop, start=load(loop.variable)), Speculator(usage.addressed)
    )
    if counter is None or not counter.is_clamped:
        return loop
    now, most = load(counter.local), ir.Const(counter.type, counter.type.max)
    fits = compute("<=", now, compute("-", most, counter.stride))
    return replace(
        loop, step=ir.Select(counter.type, fits, compute("+", now, counter.stride), most)
    )
