"""Affine bounds analysis: conditions, tested before a loop, under which an index stays in bounds.

An index is affine if it is `first + a*s - b*t ...` in its type's wrapping arithmetic, where `s` and
`t` are the distances that induction variables have moved, and everything else is loop-invariant.

Suppose that `first` plus the largest positive terms is below the length, and that the largest
negative terms add up to at most `first`. Then nothing wraps, and every index is in bounds. The sums
have 64 bits, and further conditions limit each term so that they cannot overflow.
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


class _NotAffine(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Term:
    """The term `factor * distance`. `factor` has the type of the sum, and is read as unsigned."""

    distance: ir.Local
    factor: ir.Expr
    decreases: bool = False


class AffineIndices:
    """Decomposes the indices in one loop nest.

    Each induction variable gets a symbol for the distance that it has moved from its start, which
    lies between 0 and `max_distance(symbol)`.
    """

    def __init__(self) -> None:
        self._max_distance: dict[ir.Local, ir.Expr] = {}
        self._conditions: dict[ir.Local, list[ir.Expr]] = {}
        self._non_wrapping: set[ir.Expr] = set()

    def is_invariant(self, *exprs: ir.Expr) -> bool:
        return not any(local in self._max_distance for local in locals_in(*exprs))

    def max_distance(self, symbol: ir.Local) -> ir.Expr:
        return self._max_distance[symbol]

    def value_of(self, counter: InductionVariable, symbol: ir.Local) -> ir.Expr:
        """Return the counter's value at the top of the loop body, in terms of its symbol."""
        value = compute(counter.sign, counter.start, load(symbol))
        self._non_wrapping.add(value)
        return value

    def new_symbol(self, counter: InductionVariable, type: cu.Int) -> ir.Local:
        ends = (counter.last, counter.start) if counter.increases else (counter.start, counter.last)
        max_distance = _zero_extend(compute("-", *ends))
        if isinstance(counter.stride, ir.Const) and (stride := int(counter.stride.value)) > 1:
            max_distance = compute("*", compute("/", max_distance, stride), stride)
        symbol = ir.Local(type, "progress")
        self._max_distance[symbol], self._conditions[symbol] = max_distance, counter.conditions
        return symbol

    def in_bounds(self, index: ir.Expr, length: ir.Expr) -> list[ir.Expr] | None:
        """Return conditions under which `index < length` always holds, or None if not affine."""
        conditions: list[ir.Expr] = []
        try:
            self._require_in_range(index, self._terms(index, conditions), length, conditions)
        except _NotAffine:
            return None
        return conditions if self.is_invariant(length) else None

    def split(self, index: ir.Expr) -> tuple[ir.Expr, list[Term]]:
        """Return an index's first value and terms, which are valid where `in_bounds` holds."""
        return self._first(index), self._terms(index, [])

    def _first(self, expr: ir.Expr) -> ir.Expr:
        return cast(
            cu.U64, substitute(expr, {symbol: zero(symbol.type) for symbol in self._max_distance})
        )

    def _require_in_range(
        self, expr: ir.Expr, terms: list[Term], limit: ir.Expr, conditions: list[ir.Expr]
    ) -> None:
        """Add the conditions for `expr` to stay in `0..limit`, a range that its type can hold."""
        if len(terms) > _MAX_TERMS:
            raise _NotAffine
        first = self._first(expr)
        conditions.append(compute("<", first, limit))
        for decreases in (False, True):
            chosen = [term for term in terms if term.decreases == decreases]
            parts = [self._extent(term, len(chosen) == 1, conditions) for term in chosen]
            if parts:
                total = reduce(lambda a, b: compute("+", a, b), parts)
                room = ("<=", first) if decreases else ("<", compute("-", limit, first))
                conditions.append(compute(room[0], total, room[1]))

    def _extent(self, term: Term, is_alone: bool, conditions: list[ir.Expr]) -> ir.Expr:
        """Return the term's largest value, and add conditions so the sum cannot overflow."""
        max_distance, factor = self._max_distance[term.distance], _zero_extend(term.factor)
        conditions += self._conditions[term.distance]
        if type(factor) is not ir.Const:
            conditions.append(compute("<", factor, 1 << _FACTOR_BITS))
            conditions.append(compute("<", max_distance, 1 << _TERM_BITS - _FACTOR_BITS))
        elif factor.value > 1 or not is_alone:
            conditions.append(
                compute("<", max_distance, (1 << _TERM_BITS) // max(int(factor.value), 1))
            )
        return compute("*", factor, max_distance)

    def _terms(self, expr: ir.Expr, conditions: list[ir.Expr]) -> list[Term]:
        if self.is_invariant(expr):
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
            case ir.Binary(op="*") if self.is_invariant(expr.right):
                return _scaled(self._terms(expr.left, conditions), expr.right)
            case ir.Binary(op="*") if self.is_invariant(expr.left):
                return _scaled(self._terms(expr.right, conditions), expr.left)
            case ir.Binary(op="<<", right=ir.Const(value=int(amount))):
                power = ir.Const(type, type.wrap(1 << amount % type.bits))
                return _scaled(self._terms(expr.left, conditions), power)
            case ir.Cast(operand=ir.Expr(type=cu.Int() as source) as operand):
                terms = self._terms(operand, conditions)
                if source.bits < type.bits and operand not in self._non_wrapping:
                    self._require_in_range(
                        operand, terms, ir.Const(cu.U64, source.max + 1), conditions
                    )
                return [
                    replace(term, factor=cast(type, _zero_extend(term.factor))) for term in terms
                ]
        raise _NotAffine


def _zero_extend(expr: ir.Expr) -> ir.Expr:
    """Return the bits of `expr` as a `u64`."""
    assert isinstance(expr.type, cu.Int)
    return cast(cu.U64, cast(cu.SCALARS[f"u{expr.type.bits}"], expr))


def _negated(terms: list[Term]) -> list[Term]:
    return [replace(term, decreases=not term.decreases) for term in terms]


def _scaled(terms: list[Term], by: ir.Expr) -> list[Term]:
    assert isinstance(by.type, cu.Int)
    if (number := literal(by)) is not None and number < 0:
        terms, by = _negated(terms), ir.Const(by.type, by.type.wrap(-int(number)))
    return [replace(term, factor=compute("*", term.factor, by)) for term in terms]
