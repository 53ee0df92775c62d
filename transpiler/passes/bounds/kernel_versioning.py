"""Kernel versioning: test a variant's preconditions inside the kernel, for any host to launch.

    if m * k <= a_len & ... { the variant } else { the original body }

The test reads only parameters and dimensions. So all threads take the same side, and both sides may
contain barriers.
"""

from __future__ import annotations

from collections.abc import Collection
from functools import reduce

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import all_of, cast, compute, simplify
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, load
from rs2cu.transpiler.passes.bounds.polynomials import Poly
from rs2cu.transpiler.passes.bounds.preconditions import mentioned
from rs2cu.transpiler.passes.bounds.premises import Condition, strongest
from rs2cu.transpiler.passes.bounds.symbols import LIMIT, Derived, Input, Symbols
from rs2cu.transpiler.passes.bounds.variant import BoundsProof
from rs2cu.transpiler.passes.loops.versioning import disable_unrolling
from rs2cu.transpiler.passes.utils.cloning import clone
from rs2cu.typemap import types as cu

_MAX_CONDITIONS = 48
_MAX_TERM = 1 << 57
"""The largest term. Polynomials have few terms, so their sum still fits in an `i64`."""

_Bounded = tuple[ir.Expr, int]
"""An `i64` expression, and a bound on its magnitude that holds if the guard passes."""


def version_kernel(
    kernel: ir.Function, body: Body, usage: UseCounts, wanted: Collection[Span | ir.Label]
) -> Body | None:
    """Return the versioned body, or None unless it improves a check or loop in `wanted`."""
    proof = BoundsProof(kernel.params, body, usage)
    in_loops = proof.statements_in_loops()
    claims = {key: x for key, x in proof.optional.items() if not key or not in_loops.isdisjoint(x)}
    dropped = {stmt for stmts in claims.values() for stmt in stmts}
    conditions = strongest([*proof.required, *(each for key in claims for each in key)])
    helps = proof.improves(wanted, dropped)
    if not (proof.sound and helps) or len(conditions) > _MAX_CONDITIONS:
        return None
    guard = _GuardBuilder(proof.symbols, kernel.span)
    for symbol in sorted({*proof.inputs, *mentioned(proof.symbols, conditions)}, reverse=True):
        guard.define(symbol)
    tests = [guard.condition(condition) for condition in conditions]
    checked = clone(body, usage)
    for loop in walk.loops(checked):
        if not loop.label.is_fallback:
            disable_unrolling(loop, usage)
            loop.label.is_fallback = True
    test = all_of([*guard.limits, *tests])
    return [*guard.setup, ir.If(kernel.span, test, proof.body(dropped), checked)]


class _GuardBuilder:
    """Builds the IR that evaluates conditions. It cannot overflow if all of `limits` hold."""

    def __init__(self, symbols: Symbols, span: Span) -> None:
        self.setup: Body = []
        self.limits: list[ir.Expr] = []
        self._symbols = symbols
        self._span = span
        self._values: dict[int, _Bounded] = {}

    def define(self, symbol: int) -> None:
        meaning = self._symbols.uniform[symbol]
        if isinstance(meaning, Input):
            value, most = cast(cu.I64, meaning.expr), meaning.most
            if type(meaning.expr) is ir.Load:
                value, most = self._limited(value)
        else:
            value, most = self._derived(meaning)
        self._values[symbol] = self._store(value), most

    def condition(self, condition: Condition) -> ir.Expr:
        sides = ((self._sum((-x).positive()), self._sum(x.positive())) for x in condition)
        tests = (compute("<=", small, large) for (small, _), (large, _) in sides)
        return reduce(lambda a, b: compute("|", a, b), tests)

    def _limited(self, value: ir.Expr) -> _Bounded:
        """Require `0 <= value <= LIMIT`, and truncate it to 32 bits for cheap multiplication."""
        self.limits.append(compute("<=", cast(cu.U64, value), LIMIT))
        return cast(cu.I64, cast(cu.U32, value)), LIMIT

    def _sum(self, poly: Poly) -> _Bounded:
        total: ir.Expr = ir.Const(cu.I64, 0)
        size = 0
        for monomial, coefficient in poly.terms:
            if abs(coefficient) > _MAX_TERM:
                self.limits.append(ir.Const(cu.BOOL, False))
                continue
            product: ir.Expr = ir.Const(cu.I64, abs(coefficient))
            most = abs(coefficient)
            for symbol in monomial:
                factor, limit = self._values[symbol]
                if most * limit > cu.I64.max:
                    product, most = self._limited(product)
                product, most = compute("*", product, factor), most * limit
            if most > _MAX_TERM:
                product, most = self._limited(product)
            total, size = compute("+" if coefficient > 0 else "-", total, product), size + most
        if size > cu.I64.max:
            self.limits.append(ir.Const(cu.BOOL, False))
        return total, size

    def _derived(self, meaning: Derived) -> _Bounded:
        def pick(op: str, a: ir.Expr, b: ir.Expr | int) -> ir.Expr:
            other = ir.Const(cu.I64, b) if isinstance(b, int) else b
            return self._bind(simplify(ir.Select(cu.I64, compute(op, a, other), a, other)))

        def natural(poly: Poly) -> ir.Expr:
            value = self._bind(self._sum(poly)[0])
            return value if poly.is_natural else pick(">", value, 0)

        args = [natural(arg) for arg in meaning.args]
        if meaning.operation in ("least", "greatest"):
            op = "<" if meaning.operation == "least" else ">"
            return self._limited(reduce(lambda a, b: pick(op, a, b), args))
        first = cast(cu.U32, self._limited(args[0])[0])
        if meaning.operation == "quotient":
            # Division by zero is undefined even if the guard is going to fail.
            divisor = cast(cu.U32, pick(">", self._limited(args[1])[0], 1))
            value = compute("/", first, divisor)
        elif meaning.operation == "power":
            self.limits.append(compute("<", first, 31))
            value = compute("<<", ir.Const(cu.U32, 1), first)
        else:
            value = self._bind(first)
            for shift in (1, 2, 4, 8, 16):
                value = self._bind(compute("|", value, compute(">>", value, shift)))
        return cast(cu.I64, value), LIMIT

    def _bind(self, value: ir.Expr) -> ir.Expr:
        return self._store(value) if walk.operands(value) else value

    def _store(self, value: ir.Expr) -> ir.Expr:
        local = ir.Local(value.type, "bound")
        self.setup.append(ir.Assign(self._span, local, value))
        return load(local)
