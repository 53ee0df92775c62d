"""A test, made ahead of a loop, that an index is in bounds every time round.

An index is affine if it is `first + a*s - b*t ...` in its type's wrapping arithmetic, where each of
`s` and `t` says how far a counter has come, and the rest is fixed. If `first` plus all that can be
added is below the length, and all that can be taken away is at most `first`, then nothing wraps and
every index is in bounds. Those sums are of 64 bits, and their terms are limited so that they fit.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.simplify import cast, compute, literal, substitute, zero
from rs2cu.transpiler.passes.analysis.induction import InductionVariable
from rs2cu.transpiler.passes.analysis.use_def import load, loaded_local, locals_in
from rs2cu.typemap import types as cu

_MAX_TERMS = 8
_TERM_BITS = 61
_FACTOR_BITS = 30
_UNSIGNED = {type.bits: type for type in (cu.U8, cu.U16, cu.U32, cu.U64)}


class _NotAffine(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Term:
    """`factor` has the type of the sum, and its bits count as unsigned."""

    progress: ir.Local
    factor: ir.Expr
    falls: bool = False


class Progress:
    """The counters of a nest of loops. Each has a symbol that runs from 0 to at most its reach."""

    def __init__(self) -> None:
        self._reach: dict[ir.Local, ir.Expr] = {}
        self._needs: dict[ir.Local, list[ir.Expr]] = {}
        self._unwrapped: set[ir.Expr] = set()

    def is_fixed(self, *exprs: ir.Expr) -> bool:
        return not any(local in self._reach for local in locals_in(*exprs))

    def reach(self, symbol: ir.Local) -> ir.Expr:
        return self._reach[symbol]

    def value_of(self, counter: InductionVariable, symbol: ir.Local) -> ir.Expr:
        """What the counter holds as the body begins."""
        value = compute(counter.sign, counter.start, load(symbol))
        self._unwrapped.add(value)
        return value

    def new_symbol(self, counter: InductionVariable, type: cu.Int) -> ir.Local:
        ends = (counter.last, counter.start) if counter.rises else (counter.start, counter.last)
        reach = _widened(compute("-", *ends))
        if isinstance(counter.stride, ir.Const) and (stride := int(counter.stride.value)) > 1:
            reach = compute("*", compute("/", reach, stride), stride)
        symbol = ir.Local(type, "progress")
        self._reach[symbol], self._needs[symbol] = reach, counter.conditions
        return symbol

    def in_bounds(self, index: ir.Expr, length: ir.Expr) -> list[ir.Expr] | None:
        """Conditions under which `index < length` throughout, or None if it is not affine."""
        conditions: list[ir.Expr] = []
        try:
            self._confine(index, self._terms(index, conditions), length, conditions)
        except _NotAffine:
            return None
        return conditions if self.is_fixed(length) else None

    def split(self, index: ir.Expr) -> tuple[ir.Expr, list[Term]]:
        """The first value and the terms of an index, wherever `in_bounds` holds for it."""
        return self._first(index), self._terms(index, [])

    def _first(self, expr: ir.Expr) -> ir.Expr:
        return cast(cu.U64, substitute(expr, {symbol: zero(symbol.type) for symbol in self._reach}))

    def _confine(
        self, expr: ir.Expr, terms: list[Term], limit: ir.Expr, conditions: list[ir.Expr]
    ) -> None:
        """Adds the conditions for `expr` to stay in `0..limit`, a range that its type holds."""
        if len(terms) > _MAX_TERMS:
            raise _NotAffine
        first = self._first(expr)
        conditions.append(compute("<", first, limit))
        for falls in (False, True):
            chosen = [term for term in terms if term.falls == falls]
            parts = [self._extent(term, len(chosen) == 1, conditions) for term in chosen]
            if parts:
                total = reduce(lambda a, b: compute("+", a, b), parts)
                room = ("<=", first) if falls else ("<", compute("-", limit, first))
                conditions.append(compute(room[0], total, room[1]))

    def _extent(self, term: Term, is_alone: bool, conditions: list[ir.Expr]) -> ir.Expr:
        reach, factor = self._reach[term.progress], _widened(term.factor)
        conditions += self._needs[term.progress]
        if type(factor) is not ir.Const:
            conditions.append(compute("<", factor, 1 << _FACTOR_BITS))
            conditions.append(compute("<", reach, 1 << _TERM_BITS - _FACTOR_BITS))
        elif factor.value > 1 or not is_alone:
            conditions.append(compute("<", reach, (1 << _TERM_BITS) // max(int(factor.value), 1)))
        return compute("*", factor, reach)

    def _terms(self, expr: ir.Expr, conditions: list[ir.Expr]) -> list[Term]:
        if self.is_fixed(expr):
            return []
        type = expr.type
        if not isinstance(type, cu.Int) or type.bits > 64:
            raise _NotAffine
        if (symbol := loaded_local(expr)) is not None:
            return [Term(symbol, ir.Const(type, 1))]
        match expr:
            case ir.Unary(op="-"):
                return _negated(self._terms(expr.operand, conditions))
            case ir.Binary(op="+" | "-"):
                left, right = (self._terms(x, conditions) for x in (expr.left, expr.right))
                return left + (right if expr.op == "+" else _negated(right))
            case ir.Binary(op="*") if self.is_fixed(expr.right):
                return _scaled(self._terms(expr.left, conditions), expr.right)
            case ir.Binary(op="*") if self.is_fixed(expr.left):
                return _scaled(self._terms(expr.right, conditions), expr.left)
            case ir.Binary(op="<<", right=ir.Const(value=int(amount))):
                power = ir.Const(type, type.wrap(1 << amount % type.bits))
                return _scaled(self._terms(expr.left, conditions), power)
            case ir.Cast(operand=ir.Expr(type=cu.Int() as source) as operand):
                terms = self._terms(operand, conditions)
                if source.bits < type.bits and operand not in self._unwrapped:
                    self._confine(operand, terms, ir.Const(cu.U64, source.max + 1), conditions)
                return [replace(term, factor=cast(type, _widened(term.factor))) for term in terms]
        raise _NotAffine


def _widened(expr: ir.Expr) -> ir.Expr:
    """Its bits, as an unsigned number."""
    assert isinstance(expr.type, cu.Int)
    return cast(cu.U64, cast(_UNSIGNED[expr.type.bits], expr))


def _negated(terms: list[Term]) -> list[Term]:
    return [replace(term, falls=not term.falls) for term in terms]


def _scaled(terms: list[Term], by: ir.Expr) -> list[Term]:
    assert isinstance(by.type, cu.Int)
    if (number := literal(by)) is not None and number < 0:
        terms, by = _negated(terms), ir.Const(by.type, by.type.wrap(-int(number)))
    return [replace(term, factor=compute("*", term.factor, by)) for term in terms]
