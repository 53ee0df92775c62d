"""Bounds a polynomial from above by uniform ones, which the launcher can work out.

    row * k + i,  where m - 1 - row >= 0 and k - 1 - i >= 0,        is at most        m * k - 1

The latest atom goes first. It is replaced by its own bound, or cancelled by adding a multiple of a
fact. Of the ways to do that, those that leave the fewest varying terms are followed. Any result is
sound, so the limits on the search cost only precision.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import gcd

from rs2cu.transpiler.passes.bounds.atoms import LIMIT, Atoms, extremes
from rs2cu.transpiler.passes.bounds.obligations import FREE, Condition, Need, joint
from rs2cu.transpiler.passes.bounds.polynomials import ONE, ZERO, Poly, constant

_MAX_FACTS = 48
_MAX_RESULTS = 6
_MAX_STEPS = 60
_MAX_TERMS = 24
_HUGE = 1 << 24
"""A product with so large a constant is a hash, which is meant to wrap."""


@dataclass(slots=True, eq=False)
class Facts:
    """A list that paths share. `poly` is at least 0 if `need` is met."""

    poly: Poly = ZERO
    need: Need = FREE
    earlier: Facts | None = None
    depth: int = 0

    def __iter__(self) -> Iterator[Facts]:
        facts = self
        while facts.earlier is not None:
            yield facts
            facts = facts.earlier

    def common(self, other: Facts) -> Facts:
        """What held when two paths parted."""
        ours = self
        while ours is not other:
            if ours.depth < other.depth:
                ours, other = other, ours
            assert ours.earlier is not None
            ours = ours.earlier
        return ours


@dataclass(slots=True)
class Bound:
    """Each of `polys` is an upper bound."""

    polys: list[Poly]
    need: Need


@dataclass(slots=True)
class _Move:
    result: Poly
    need: Need = FREE
    used: Poly | None = None


class Bounds:
    def __init__(self, atoms: Atoms) -> None:
        self._atoms = atoms
        self._known: dict[tuple[Poly, Facts], Bound | None] = {}
        self._steps = 0

    def learn(self, facts: Facts, poly: Poly, need: Need) -> Facts:
        """`facts`, and that `poly` is at least 0."""
        if not poly.top or poly.is_natural:
            return facts
        learnt = [self._tightened(poly)]
        for atom in poly.atoms():
            if atom > 0:
                self._atoms.varying[atom].is_tested = True
                learnt += self._atoms.varying[atom].definitions
        for each in learnt:
            facts = Facts(each, need, facts, facts.depth + 1)
        return facts

    def _tightened(self, poly: Poly) -> Poly:
        """`n - 4 * i` as `n / 4 - i`, which says more of integers."""
        fixed = poly.only(lambda monomial, _: not monomial or monomial[-1] < 0)
        rest = poly - fixed
        step = gcd(*(coefficient for _, coefficient in rest.terms))
        scaled = Poly((monomial, coefficient // step) for monomial, coefficient in rest.terms)
        if fixed.number is not None:
            return scaled + fixed.number // step
        if step > 1 and (-rest).is_natural:
            return scaled + self._atoms.quotient(fixed, constant(step))
        return poly

    def upper(self, poly: Poly, facts: Facts) -> Bound | None:
        if not poly.top:
            return Bound([poly], FREE)
        if (poly, facts) not in self._known:
            self._steps = _MAX_STEPS
            usable = {each.poly: each.need for each in islice(facts, _MAX_FACTS)}
            self._known[poly, facts] = self._best(poly, usable, frozenset())
        return self._known[poly, facts]

    def at_least_zero(self, poly: Poly, facts: Facts) -> tuple[Need, list[Condition]] | None:
        """What the proof rests on, and what is left to test. None if that would hardly pass."""
        if poly.is_natural:
            return FREE, []
        if (bound := self.upper(-poly, facts)) is None:
            return None
        options = tuple(option for each in bound.polys if _is_plausible(option := -each))
        if not options:
            return None
        return bound.need, [] if any(option.is_natural for option in options) else [options]

    def require(self, poly: Poly, facts: Facts) -> Need | None:
        """The need for `poly` to be at least 0."""
        if (proof := self.at_least_zero(poly, facts)) is None:
            return None
        return joint(proof[0], Need(*proof[1])) if proof[1] else proof[0]

    def fit(self, poly: Poly, facts: Facts) -> Need | None:
        """The need for `poly` to be an `i32`. Rough bounds are tried first, as they are quick to
        find, and most of their conditions follow from one another."""
        if len(poly.terms) > _MAX_TERMS or any(m and abs(n) > _HUGE for m, n in poly.terms):
            return None
        needs = []
        for side, limit in ((poly, constant(LIMIT)), (-poly, constant(LIMIT + 1))):
            rough = self._rough(side)
            need = None if rough is None else self.require(limit - rough, facts)
            if need is None and self._is_bounded(side):
                bound = self.upper(side, facts)
                if bound is not None:
                    lowest = min(bound.polys, key=lambda each: (len(each.terms), each.offset))
                    need = self.require(limit - lowest.positive(), facts)
                    need = need and joint(need, bound.need)
            if need is None:
                return None
            needs.append(need)
        return joint(*needs)

    def _is_bounded(self, poly: Poly) -> bool:
        """Whether a search might find more than the atoms' own bounds."""
        varying = [self._atoms.varying[atom] for atom in poly.atoms() if atom > 0]
        return any(each.is_tested or each.definitions for each in varying)

    def _rough(self, poly: Poly) -> Poly | None:
        total = ZERO
        for monomial, coefficient in poly.positive().terms:
            product = Poly([(tuple(atom for atom in monomial if atom < 0), coefficient)])
            for atom in monomial:
                if atom > 0:
                    if (high := self._atoms.varying[atom].high) is None:
                        return None
                    product *= high.positive()
            total += product
        return total + min(poly.offset, 0)

    def _best(self, poly: Poly, usable: dict[Poly, Need], used: frozenset[Poly]) -> Bound | None:
        found: dict[Poly, Need] = {}
        for bound, need in self._search(poly, usable, used, FREE):
            found.setdefault(bound, need)
            if len(found) == _MAX_RESULTS:
                break
        kept = extremes(found, ONE)
        return Bound(kept, joint(*(found[each] for each in kept))) if kept else None

    def _search(
        self, poly: Poly, usable: dict[Poly, Need], used: frozenset[Poly], need: Need
    ) -> Iterator[tuple[Poly, Need]]:
        if not poly.top:
            yield poly, need
            return
        self._steps -= 1
        if self._steps < 0 or len(poly.terms) > _MAX_TERMS:
            return
        moves = {move.result: move for move in self._moves(poly, usable, used)}
        fewest = min((result.varying_terms for result in moves), default=0)
        for move in sorted(moves.values(), key=lambda move: move.result.varying_terms):
            left = [atom for atom in move.result.atoms() if atom > 0]
            # An index may be bounded by way of its row and column, which were made from it.
            is_by_parts = all(x > poly.top and self._atoms.varying[x].positional for x in left)
            if move.result.varying_terms == fewest or is_by_parts:
                is_lowered = poly.top in left and poly.top in poly.split(poly.top)[0].atoms()
                spent = used if move.used is None or is_lowered else used | {move.used}
                yield from self._search(move.result, usable, spent, joint(need, move.need))

    def _moves(
        self, poly: Poly, usable: dict[Poly, Need], used: frozenset[Poly]
    ) -> Iterator[_Move]:
        """Polynomials that are at least `poly`, and nearer to being uniform."""
        top, atoms = poly.top, [atom for atom in poly.atoms() if atom > 0]
        factor, rest = poly.split(top)
        defined = {x: FREE for atom in atoms for x in self._atoms.varying[atom].definitions}
        for fact, need in (usable | defined).items():
            if fact in used or need.failed or top not in (shared := fact.atoms()):
                continue
            for atom in atoms:
                if atom in shared and (move := self._cancelled(poly, fact, atom)):
                    yield _Move(move.result, joint(need, move.need), fact)
            if factor.is_natural and (bound := self._divided(fact, top, usable, used | {fact})):
                yield _Move(factor * bound.polys[0] + rest, joint(need, bound.need), fact)
        high = self._atoms.varying[top].high
        if (-factor).is_natural:
            yield _Move(rest)
        elif high is not None:
            sign = None if factor.top else self._sign(factor)
            if sign is None:
                yield _Move(factor.positive() * high + rest)
            else:
                yield _Move(factor * high + rest, sign)

    def _cancelled(self, poly: Poly, fact: Poly, atom: int) -> _Move | None:
        multiple = poly.split(atom)[0].over(-fact.split(atom)[0])
        need = None if multiple is None else self._sign(multiple)
        if multiple is None or need is None:
            return None
        return _Move(poly + multiple * fact, need)

    def _divided(
        self, fact: Poly, atom: int, usable: dict[Poly, Need], used: frozenset[Poly]
    ) -> Bound | None:
        """From `rest - step * atom >= 0`, the bound `rest / step` of the atom."""
        step, rest = fact.split(atom)
        step = -step
        if step.top or step == ONE or step.leading()[1] < 0:
            return None
        if (bound := self._best(rest, usable, used)) is None:
            return None
        quotient = self._atoms.quotient(self._atoms.least(bound.polys), step)
        is_positive = (step - 1).is_natural
        return Bound([quotient], joint(bound.need, FREE if is_positive else Need((step - 1,))))

    def _sign(self, poly: Poly) -> Need | None:
        """The need for a multiplier, such as `width - 2`, to be at least 0."""
        if poly.is_natural:
            return FREE
        return Need((poly,)) if not poly.top and poly.leading()[1] > 0 else None


def _is_plausible(condition: Poly) -> bool:
    """Whether an ordinary launch could make it at least 0."""
    if not condition.terms:
        return True
    is_outweighed = condition.offset <= -LIMIT or any(m and n < -_HUGE for m, n in condition.terms)
    return bool(condition.positive().terms) and not is_outweighed
