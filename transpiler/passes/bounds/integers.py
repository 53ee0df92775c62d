"""Integer operations on polynomials.

An operation whose result cannot be described gives a new atom, of which only its type is known.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rs2cu.transpiler.passes.bounds.atoms import LIMIT, Atoms
from rs2cu.transpiler.passes.bounds.conditions import (
    Comparison,
    Outcome,
    Test,
    certain,
    negated,
    prove,
)
from rs2cu.transpiler.passes.bounds.obligations import FREE, Need, joint
from rs2cu.transpiler.passes.bounds.polynomials import ONE, ZERO, Poly, constant
from rs2cu.transpiler.passes.bounds.upper_bounds import Bounds, Facts
from rs2cu.typemap import types as cu

_EDGE = LIMIT - (1 << 24)
_MAX_SHIFT = 30


@dataclass(slots=True)
class Value:
    """An integer, in a launch that meets `need`.

    If it is `small`, then `poly` is an `i32` and the integer is `poly` wrapped into its type, so
    that `0usize - 1` is -1. Otherwise the integer is `poly` itself. `natural` says that `poly` is
    known to be at least 0.
    """

    poly: Poly
    need: Need = FREE
    small: bool = True
    natural: bool = False


class Integers:
    """`facts` hold at the point that is being looked at."""

    def __init__(self, atoms: Atoms) -> None:
        self.atoms = atoms
        self.bounds = Bounds(atoms)
        self.facts = Facts()

    def number(self, type: cu.Int, number: int) -> Value:
        if type.bits >= 32 and not type.signed and number >= type.max - LIMIT:
            number -= type.max + 1
        return Value(constant(number), FREE, -LIMIT - 1 <= number <= LIMIT, number >= 0)

    def unknown(self, type: cu.Int) -> Value:
        atom = self.atoms.fresh(constant(type.max - type.min), positional=False)
        return Value(atom + type.min, FREE, type.max <= LIMIT, not type.signed)

    def small(self, value: Value | None, facts: Facts | None = None) -> Value | None:
        if value is None or value.small:
            return value
        need = self.bounds.fit(value.poly, facts or self.facts)
        return Value(value.poly, joint(value.need, need), True, value.natural) if need else None

    def natural(self, value: Value | None, facts: Facts | None = None) -> Value | None:
        if value is None or value.natural:
            return value
        need = self.bounds.require(value.poly, facts or self.facts)
        return Value(value.poly, joint(value.need, need), value.small, True) if need else None

    def exact(self, value: Value | None, type: cu.Int) -> Value | None:
        """`value`, such that the integer is its polynomial."""
        return value if type.signed else self.natural(value)

    def cast(self, value: Value, source: cu.Int, target: cu.Int) -> Value:
        if target.bits < 32:
            return self.unknown(target)
        if target.bits <= source.bits:
            return self.small(value) or self.unknown(target)
        exact = self.exact(value, source) or self.unknown(source)
        return exact if exact.small or exact.natural or target.signed else self.unknown(target)

    def ring(self, op: str, left: Value, right: Value, *, exact: bool = False) -> Value | None:
        """`+`, `-` or `*`, if neither the operands nor the result leave `i32`. `exact` says that
        the operation is an unsigned one that does not wrap."""
        if (a := self.small(left)) is None or (b := self.small(right)) is None:
            return None
        poly = a.poly + b.poly if op == "+" else a.poly - b.poly if op == "-" else a.poly * b.poly
        natural = poly.is_natural or (a.natural and b.natural and (exact or op != "-"))
        is_between = natural and op == "-" and a.natural and b.natural
        need = FREE if is_between else self.bounds.fit(poly, self.facts)
        return Value(poly, joint(a.need, b.need, need), True, natural) if need else None

    def power(self, amount: Value) -> Value | None:
        """`1 << amount`."""
        if (exponent := self.natural(amount)) is None:
            return None
        if (need := self.bounds.require(-exponent.poly + _MAX_SHIFT, self.facts)) is None:
            return None
        need = joint(exponent.need, need)
        if not exponent.poly.top:
            return Value(self.atoms.power(exponent.poly), need, True, True)
        if (high := self._high([(exponent, self.facts)])) is None:
            return None
        atom = self.atoms.fresh(self.atoms.power(high.poly) - 1)
        return Value(atom + 1, joint(need, high.need), True, True)

    def divide(self, op: str, left: Value, right: Value, type: cu.Int) -> tuple[Value, bool] | None:
        """`/` or `%`, by a divisor that is not zero. The flag says that both operands are small
        and natural under the result's need."""
        if (divisor := self.natural(self.small(right))) is None:
            return None
        if dividend := self.natural(self.small(left)):
            take = self.atoms.quotient if op == "/" else self.atoms.remainder
            need = joint(dividend.need, divisor.need)
            return Value(take(dividend.poly, divisor.poly), need, True, True), True
        if op == "/":
            number = divisor.poly.number
            if type.signed or not number:
                return None
            atom = self.atoms.fresh(constant(type.max // number), positional=False)
            return Value(atom, divisor.need, type.max // number <= LIMIT, True), False
        if (high := self._high([(divisor, self.facts)])) is None:
            return None
        most = high.poly - 1
        atom = self.atoms.fresh(most + most if type.signed else most, positional=False)
        if not type.signed and divisor.poly.top:
            self.atoms.define(atom, divisor.poly - 1 - atom)
        return Value(atom - most if type.signed else atom, high.need, True, not type.signed), False

    def bits(self, op: str, left: Value, right: Value) -> Value | None:
        """`&`, `|` or `^`."""
        known = [each for side in (left, right) if (each := self.natural(self.small(side)))]
        unfixed = [side.poly for side in (left, right) if side.poly.number is None]
        positional = all(map(self.atoms.is_place, unfixed))
        if op == "&" and known:
            # A mask bounds the result, whatever is masked.
            mask = min(known, key=lambda each: (each.poly.top, len(each.poly.terms)))
            return Value(
                self.atoms.at_most(mask.poly, positional=positional), mask.need, True, True
            )
        if len(known) < 2 or (high := self._high([(each, self.facts) for each in known])) is None:
            return None
        atom = self.atoms.fresh(self.atoms.fill(high.poly), positional=positional)
        return Value(atom, high.need, True, True)

    def extreme(
        self, is_min: bool, left: Value, right: Value, type: cu.Int
    ) -> tuple[Value, bool] | None:
        """`min` or `max`. The flag says that both operands are small and exact under its need."""
        sides = [self.exact(side, type) for side in (left, right)]
        fitting = [each for side in sides if (each := self.small(side))]
        if len(fitting) < 2:
            if not (is_min and fitting and not type.signed):
                return None
            # Whatever the other one is, it is at least 0.
            atom = self.atoms.at_most(fitting[0].poly, positional=False)
            return Value(atom, fitting[0].need, True, True), False
        need = joint(*(each.need for each in fitting))
        naturals = [each for side in fitting if (each := self.natural(side))]
        if len(naturals) == 2 and not (left.poly.top or right.poly.top):
            pick = self.atoms.least if is_min else self.atoms.greatest
            poly = pick([left.poly, right.poly])
            return Value(poly, joint(*(each.need for each in naturals)), True, True), True
        arms = [(each, self.facts) for each in fitting]
        if not is_min and naturals:
            result = self._between(arms, [(naturals[0], self.facts)], bounded=True)
        else:
            result = self._between(arms, arms, bounded=not is_min)
        if result is None:
            return None
        gaps = [each.poly - result.poly for each in fitting]
        atom = Poly([((result.poly.top,), 1)])
        self.atoms.define(atom, *(gap if is_min else -gap for gap in gaps))
        return replace(result, need=joint(result.need, need)), True

    def either(self, arms: Sequence[tuple[Value, Facts]]) -> Value | None:
        """One of several values, each with what holds on its path."""
        first = arms[0][0]
        if all(value.poly == first.poly and value.small == first.small for value, _ in arms):
            need = joint(*(value.need for value, _ in arms))
            return Value(first.poly, need, first.small, all(value.natural for value, _ in arms))
        fitting = [(small, facts) for value, facts in arms if (small := self.small(value, facts))]
        return self._between(fitting, fitting, bounded=True) if len(fitting) == len(arms) else None

    def _between(
        self,
        highest: Sequence[tuple[Value, Facts]],
        lowest: Sequence[tuple[Value, Facts]],
        *,
        bounded: bool,
    ) -> Value | None:
        """A new small value that is at least one of `lowest`, and if `bounded` is at most one of
        `highest`."""
        high = self._high(highest) if bounded else None
        low = self._high([(Value(-value.poly, value.need), facts) for value, facts in lowest])
        if low is None or (bounded and high is None):
            return None
        naturals = [self.natural(value, facts) for value, facts in lowest]
        needs = [each.need for each in (*naturals, high, low) if each is not None]
        bias = ZERO if all(naturals) else low.poly
        positional = self.atoms.is_positional(*(value.poly for value, _ in highest))
        atom = self.atoms.fresh(high.poly + bias if high else None, positional=positional)
        if all(naturals) and (floor := self._low(lowest)) and floor.poly.terms:
            self.atoms.define(atom, atom - floor.poly)
            needs.append(floor.need)
        return Value(atom - bias, joint(*needs), True, all(naturals))

    def _high(self, arms: Sequence[tuple[Value, Facts]]) -> Value | None:
        """A uniform bound above all of them."""
        polys, needs = [], []
        for value, facts in arms:
            if (bound := self.bounds.upper(value.poly, facts)) is None:
                return None
            polys.append(self.atoms.least(bound.polys))
            needs += [value.need, bound.need]
        return Value(self.atoms.greatest(polys), joint(*needs))

    def _low(self, arms: Sequence[tuple[Value, Facts]]) -> Value | None:
        """A uniform bound below all of them, which are natural."""
        polys, needs = [], []
        for value, facts in arms:
            if (bound := self.bounds.upper(-value.poly, facts)) is None:
                return None
            polys.append(self.atoms.greatest(-poly for poly in bound.polys))
            needs.append(bound.need)
        if any((-poly).is_natural for poly in polys):
            return None
        return Value(self.atoms.least(polys), joint(*needs))

    def compare(
        self, op: str, left: Value, right: Value, type: cu.Int
    ) -> tuple[Test, cu.Int | None]:
        """Also the 32-bit type in which the comparison comes out the same under the test's need."""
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
        # As in `x != 0` and `x != width - 1`, it may be the first or last of its values.
        for side in (gap, -gap):
            proof = self.bounds.at_least_zero(side, self.facts)
            is_end = b.poly.offset == -1 and not b.poly.top and side is not gap
            if gap.top and proof is not None and (is_end or not proof[1]):
                differ.gives, differ.need = [side - 1], joint(proof[0], Need(*proof[1]))
                break
        outcomes = {True: Outcome([gap, -gap], [[gap, -gap]]), False: differ}
        return Comparison(outcomes, joint(a.need, b.need), self.facts), cu.I32 if is_small else None

    def _less(self, left: Value, right: Value, type: cu.Int) -> tuple[Test, cu.Int | None]:
        is_small = left.small and right.small
        is_uniform = not (left.poly.top or right.poly.top)
        for huge, other, truth in ((right, left, True), (left, right, False)):
            if is_small and not type.signed and (-huge.poly - 1).is_natural:
                if (known := self.natural(other)) is None:
                    return None, None
                need = joint(huge.need, known.need)
                return certain(truth, need, self.facts, is_uniform=is_uniform), None
        if (large := self.exact(right, type)) is None:
            return None, None
        gap, need = large.poly - left.poly - 1, joint(left.need, large.need)
        below = [gap]
        if not (type.signed or left.natural):
            proof = self.bounds.at_least_zero(left.poly, self.facts)
            if proof is not None and (not proof[1] or not left.poly.top):
                need = joint(need, proof[0], Need(*proof[1]))
            elif large.small:
                # What has wrapped is above any small number, so this one test bounds both sides.
                below.append(left.poly)
            else:
                return None, None
        outcomes = {
            True: Outcome(below, [below]),
            False: Outcome([-gap - 1] if len(below) == 1 else [], [[-gap - 1]]),
        }
        test = Comparison(outcomes, need, self.facts, None, is_uniform)
        offsets = (abs(side.poly.offset) for side in (left, right) if not side.poly.top)
        is_edge = is_small and max(offsets, default=0) >= _EDGE
        if is_edge and (is_uniform or self.atoms.is_positional(gap)):
            truth = gap.offset > 0
            if (sure := prove(self.bounds, test, truth)) is not None:
                test.certain, test.need = truth, joint(sure[0], Need(*sure[1]))
        return test, None if not is_small else cu.I32 if len(below) == 1 else cu.U32

    def flag(self, test: Test) -> Value:
        """A bool as an integer. It is exact for the `rest != 0` that rounds a division up."""
        if type(test) is Comparison:
            for truth, outcome in test.outcomes.items():
                if len(outcome.ways) == 2 and not (gap := outcome.ways[0][0] + 1).top:
                    size = self.atoms.greatest([gap, -gap, ZERO])
                    differs = self.atoms.least([size, ONE])
                    return Value(differs if truth else ONE - differs, test.need, True, True)
        return Value(self.atoms.fresh(ONE, positional=False), FREE, True, True)
