"""Transfer functions for integer operations on polynomials.

A result that no polynomial describes becomes a new symbol, with whatever bounds are known. A method
returns None if it can say nothing at all.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rs2cu.transpiler.passes.bounds.conditions import (
    Comparison,
    Outcome,
    Test,
    certain,
    negated,
    prove,
)
from rs2cu.transpiler.passes.bounds.polynomials import ONE, ZERO, Poly, constant, single
from rs2cu.transpiler.passes.bounds.premises import TRIVIAL, Premise, conjoin
from rs2cu.transpiler.passes.bounds.symbols import LIMIT, Symbols
from rs2cu.transpiler.passes.bounds.upper_bounds import Bounds, Facts
from rs2cu.typemap import types as cu

_NEAR_LIMIT = LIMIT - (1 << 24)
_MAX_SHIFT = 30


@dataclass(slots=True)
class Value:
    """A symbolic integer, valid in any launch that meets `premise`.

    If it is `small`, then `poly` fits in an `i32` and the integer is `poly` wrapped into its type.
    So `0usize - 1` is represented by -1. Otherwise the integer equals `poly`. `natural` says that
    `poly` is known to be at least 0.
    """

    poly: Poly
    premise: Premise = TRIVIAL
    small: bool = True
    natural: bool = False

    def given(self, premise: Premise | None) -> Value | None:
        """Return the value with one more premise, or None if no launch could meet it."""
        return replace(self, premise=conjoin(self.premise, premise)) if premise else None


class Integers:
    """Evaluates operations under `facts`, which hold at the current point of the kernel."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.bounds = Bounds(symbols)
        self.facts = Facts()

    def number(self, type: cu.Int, number: int) -> Value:
        if type.bits >= 32 and not type.signed and number >= type.max - LIMIT:
            number -= type.max + 1
        return Value(constant(number), TRIVIAL, -LIMIT - 1 <= number <= LIMIT, number >= 0)

    def unknown(self, type: cu.Int) -> Value:
        symbol = self.symbols.fresh(constant(type.max - type.min), positional=False)
        return Value(symbol + type.min, TRIVIAL, type.max <= LIMIT, not type.signed)

    def small(self, value: Value | None, facts: Facts | None = None) -> Value | None:
        """Return `value` with the added premise that it fits in an `i32`, if that is plausible."""
        if value is None or value.small:
            return value
        return replace(value, small=True).given(self.bounds.fit(value.poly, facts or self.facts))

    def natural(self, value: Value | None, facts: Facts | None = None) -> Value | None:
        """Return `value` with the added premise that it is at least 0, if that is plausible."""
        if value is None or value.natural:
            return value
        premise = self.bounds.require(value.poly, facts or self.facts)
        return replace(value, natural=True).given(premise)

    def exact(self, value: Value | None, type: cu.Int) -> Value | None:
        """Return `value` with the added premise that it equals its polynomial, without wrapping."""
        return value if type.signed else self.natural(value)

    def cast(self, value: Value, source: cu.Int, target: cu.Int) -> Value:
        if target.bits < 32:
            return self.unknown(target)
        if target.bits <= source.bits:
            return self.small(value) or self.unknown(target)
        exact = self.exact(value, source) or self.unknown(source)
        return exact if exact.small or exact.natural or target.signed else self.unknown(target)

    def ring(self, op: str, left: Value, right: Value, *, exact: bool = False) -> Value | None:
        """Evaluate `+`, `-` or `*`, provided that the operands and the result are small.

        `exact` says that the operation is unsigned and known not to wrap.
        """
        if (a := self.small(left)) is None or (b := self.small(right)) is None:
            return None
        poly = a.poly + b.poly if op == "+" else a.poly - b.poly if op == "-" else a.poly * b.poly
        natural = poly.is_natural or (a.natural and b.natural and (exact or op != "-"))
        is_between = natural and op == "-" and a.natural and b.natural
        premise = TRIVIAL if is_between else self.bounds.fit(poly, self.facts)
        return Value(poly, conjoin(a.premise, b.premise), True, natural).given(premise)

    def power(self, amount: Value) -> Value | None:
        """Evaluate `1 << amount`."""
        if (exponent := self.natural(amount)) is None:
            return None
        if (premise := self.bounds.require(-exponent.poly + _MAX_SHIFT, self.facts)) is None:
            return None
        premise = conjoin(exponent.premise, premise)
        if not exponent.poly.top:
            return Value(self.symbols.power(exponent.poly), premise, True, True)
        if (high := self._upper_bound([(exponent, self.facts)])) is None:
            return None
        symbol = self.symbols.fresh(self.symbols.power(high.poly) - 1)
        return Value(symbol + 1, conjoin(premise, high.premise), True, True)

    def divide(self, op: str, left: Value, right: Value, type: cu.Int) -> tuple[Value, bool] | None:
        """Evaluate `/` or `%` by a divisor that is not zero.

        The flag says that both operands are small and natural under the result's premise.
        """
        if (divisor := self.natural(self.small(right))) is None:
            return None
        if dividend := self.natural(self.small(left)):
            take = self.symbols.quotient if op == "/" else self.symbols.remainder
            premise = conjoin(dividend.premise, divisor.premise)
            return Value(take(dividend.poly, divisor.poly), premise, True, True), True
        if op == "/":
            number = divisor.poly.number
            if type.signed or not number:
                return None
            symbol = self.symbols.fresh(constant(type.max // number), positional=False)
            return Value(symbol, divisor.premise, type.max // number <= LIMIT, True), False
        if (high := self._upper_bound([(divisor, self.facts)])) is None:
            return None
        most = high.poly - 1
        symbol = self.symbols.fresh(most + most if type.signed else most, positional=False)
        if not type.signed and divisor.poly.top:
            self.symbols.define(symbol, divisor.poly - 1 - symbol)
        poly = symbol - most if type.signed else symbol
        return Value(poly, high.premise, True, not type.signed), False

    def bits(self, op: str, left: Value, right: Value) -> Value | None:
        """Evaluate `&`, `|` or `^`."""
        known = [each for side in (left, right) if (each := self.natural(self.small(side)))]
        unfixed = [side.poly for side in (left, right) if side.poly.number is None]
        positional = all(map(self.symbols.is_index_like, unfixed))
        if op == "&" and known:
            # A mask bounds the result, whatever is masked.
            mask = min(known, key=lambda each: (each.poly.top, len(each.poly.terms)))
            symbol = self.symbols.at_most(mask.poly, positional=positional)
            return Value(symbol, mask.premise, True, True)
        high = self._upper_bound([(x, self.facts) for x in known]) if len(known) == 2 else None
        if high is None:
            return None
        symbol = self.symbols.fresh(self.symbols.fill(high.poly), positional=positional)
        return Value(symbol, high.premise, True, True)

    def min_max(
        self, is_min: bool, left: Value, right: Value, type: cu.Int
    ) -> tuple[Value, bool] | None:
        """Evaluate `min` or `max`.

        The flag says that both operands are small and exact under the result's premise.
        """
        sides = [self.exact(side, type) for side in (left, right)]
        fitting = [each for side in sides if (each := self.small(side))]
        if len(fitting) < 2:
            if not (is_min and fitting and not type.signed):
                return None
            # The other operand is unknown but unsigned, so the minimum is still at least 0.
            symbol = self.symbols.at_most(fitting[0].poly, positional=False)
            return Value(symbol, fitting[0].premise, True, True), False
        premise = conjoin(*(each.premise for each in fitting))
        naturals = [each for side in fitting if (each := self.natural(side))]
        if len(naturals) == 2 and not (left.poly.top or right.poly.top):
            pick = self.symbols.least if is_min else self.symbols.greatest
            poly = pick([left.poly, right.poly])
            return Value(poly, conjoin(*(each.premise for each in naturals)), True, True), True
        arms = [(each, self.facts) for each in fitting]
        if not is_min and naturals:
            result = self._between(arms, [(naturals[0], self.facts)], bounded=True)
        else:
            result = self._between(arms, arms, bounded=not is_min)
        if result is None:
            return None
        gaps = [each.poly - result.poly for each in fitting]
        symbol = single(result.poly.top)
        self.symbols.define(symbol, *(gap if is_min else -gap for gap in gaps))
        return replace(result, premise=conjoin(result.premise, premise)), True

    def merge(self, arms: Sequence[tuple[Value, Facts]]) -> Value | None:
        """Join the values that several paths produce, each given with the facts of its path."""
        first = arms[0][0]
        if all(value.poly == first.poly and value.small == first.small for value, _ in arms):
            premise = conjoin(*(value.premise for value, _ in arms))
            return Value(first.poly, premise, first.small, all(value.natural for value, _ in arms))
        fitting = [(small, facts) for value, facts in arms if (small := self.small(value, facts))]
        return self._between(fitting, fitting, bounded=True) if len(fitting) == len(arms) else None

    def _between(
        self,
        highest: Sequence[tuple[Value, Facts]],
        lowest: Sequence[tuple[Value, Facts]],
        *,
        bounded: bool,
    ) -> Value | None:
        """Return a new small value that is at least the minimum of `lowest`.

        If `bounded`, it is also at most the maximum of `highest`.
        """
        high = self._upper_bound(highest) if bounded else None
        low = self._upper_bound([(Value(-x.poly, x.premise), facts) for x, facts in lowest])
        if low is None or (bounded and high is None):
            return None
        naturals = [self.natural(value, facts) for value, facts in lowest]
        premises = [each.premise for each in (*naturals, high, low) if each is not None]
        bias = ZERO if all(naturals) else low.poly
        positional = self.symbols.is_positional(*(value.poly for value, _ in highest))
        symbol = self.symbols.fresh(high.poly + bias if high else None, positional=positional)
        if all(naturals) and (floor := self._lower_bound(lowest)) and floor.poly.terms:
            self.symbols.define(symbol, symbol - floor.poly)
            premises.append(floor.premise)
        return Value(symbol - bias, conjoin(*premises), True, all(naturals))

    def _upper_bound(self, arms: Sequence[tuple[Value, Facts]]) -> Value | None:
        """Return a uniform upper bound of all the values."""
        polys, premises = [], []
        for value, facts in arms:
            if (bound := self.bounds.upper(value.poly, facts)) is None:
                return None
            polys.append(self.symbols.least(bound.polys))
            premises += [value.premise, bound.premise]
        return Value(self.symbols.greatest(polys), conjoin(*premises))

    def _lower_bound(self, arms: Sequence[tuple[Value, Facts]]) -> Value | None:
        """Return a uniform lower bound of natural values, unless it is merely 0."""
        polys, premises = [], []
        for value, facts in arms:
            if (bound := self.bounds.upper(-value.poly, facts)) is None:
                return None
            polys.append(self.symbols.greatest(-poly for poly in bound.polys))
            premises.append(bound.premise)
        if any((-poly).is_natural for poly in polys):
            return None
        return Value(self.symbols.least(polys), conjoin(*premises))

    def compare(
        self, op: str, left: Value, right: Value, type: cu.Int
    ) -> tuple[Test, cu.Int | None]:
        """Evaluate a comparison.

        Also return a 32-bit type in which it has the same result under the test's premise, if any.
        """
        if op in (">", "<="):
            left, right = right, left
        if op in ("==", "!="):
            test, within = self._equal(left, right, type)
        else:
            test, within = self._less(left, right, type)
        return negated(test) if op in ("!=", ">=", "<=") else test, within

    def _equal(self, left: Value, right: Value, type: cu.Int) -> tuple[Test, cu.Int | None]:
        is_small = left.small and right.small
        a, b = (side if is_small else self.exact(side, type) for side in (left, right))
        if a is None or b is None:
            return None, None
        if (a.poly.top, len(a.poly.terms)) < (b.poly.top, len(b.poly.terms)):
            a, b = b, a
        gap = a.poly - b.poly
        differ = Outcome([], [[gap - 1], [-gap - 1]])
        # Excluding one end of a range, as `x != 0` or `x != width - 1` does, narrows the range.
        for side in (gap, -gap):
            proof = self.bounds.at_least_zero(side, self.facts)
            is_end = b.poly.offset == -1 and not b.poly.top and side is not gap
            if gap.top and proof is not None and (is_end or not proof[1]):
                differ.implies, differ.premise = [side - 1], conjoin(proof[0], Premise(*proof[1]))
                break
        outcomes = {True: Outcome([gap, -gap], [[gap, -gap]]), False: differ}
        return Comparison(
            outcomes, conjoin(a.premise, b.premise), self.facts
        ), cu.I32 if is_small else None

    def _less(self, left: Value, right: Value, type: cu.Int) -> tuple[Test, cu.Int | None]:
        is_small = left.small and right.small
        is_uniform = not (left.poly.top or right.poly.top)
        for huge, other, truth in ((right, left, True), (left, right, False)):
            if is_small and not type.signed and (-huge.poly - 1).is_natural:
                if (known := self.natural(other)) is None:
                    return None, None
                premise = conjoin(huge.premise, known.premise)
                return certain(truth, premise, self.facts, is_uniform=is_uniform), None
        if (large := self.exact(right, type)) is None:
            return None, None
        gap, premise = large.poly - left.poly - 1, conjoin(left.premise, large.premise)
        below = [gap]
        if not (type.signed or left.natural):
            proof = self.bounds.at_least_zero(left.poly, self.facts)
            if proof is not None and (not proof[1] or not left.poly.top):
                premise = conjoin(premise, proof[0], Premise(*proof[1]))
            elif large.small:
                # A wrapped negative number exceeds any small one, so this test bounds both sides.
                below.append(left.poly)
            else:
                return None, None
        outcomes = {
            True: Outcome(below, [below]),
            False: Outcome([-gap - 1] if len(below) == 1 else [], [[-gap - 1]]),
        }
        test = Comparison(outcomes, premise, self.facts, None, is_uniform)
        offsets = (abs(side.poly.offset) for side in (left, right) if not side.poly.top)
        is_edge = is_small and max(offsets, default=0) >= _NEAR_LIMIT
        if is_edge and (is_uniform or self.symbols.is_positional(gap)):
            truth = gap.offset > 0
            if (sure := prove(self.bounds, test, truth)) is not None:
                test.certain, test.premise = truth, conjoin(sure[0], Premise(*sure[1]))
        return test, None if not is_small else cu.I32 if len(below) == 1 else cu.U32

    def from_bool(self, test: Test) -> Value:
        """Convert a bool to 0 or 1. This is exact for the `rest != 0` of a ceiling division."""
        if type(test) is Comparison:
            for truth, outcome in test.outcomes.items():
                if len(outcome.sufficient) == 2 and not (gap := outcome.sufficient[0][0] + 1).top:
                    size = self.symbols.greatest([gap, -gap, ZERO])
                    differs = self.symbols.least([size, ONE])
                    return Value(differs if truth else ONE - differs, test.premise, True, True)
        return Value(self.symbols.fresh(ONE, positional=False), TRIVIAL, True, True)
