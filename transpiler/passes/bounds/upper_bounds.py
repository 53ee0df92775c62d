"""Bound a polynomial from above by uniform polynomials, which the launcher can evaluate.

    row * k + i,  where m - 1 - row >= 0 and k - 1 - i >= 0,        is at most        m * k - 1

Varying symbols are eliminated one at a time, the newest first, much as in Fourier-Motzkin
elimination. A symbol is replaced by its own bound, or cancelled by adding a multiple of a fact. The
search follows the steps that leave the fewest varying terms. Every result is sound, so the limits
on the search cost only precision.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import gcd

from rs2cu.transpiler.passes.bounds.polynomials import ONE, ZERO, Poly, constant
from rs2cu.transpiler.passes.bounds.premises import TRIVIAL, Condition, Premise, conjoin
from rs2cu.transpiler.passes.bounds.symbols import LIMIT, Symbols, extremes

_MAX_FACTS = 48
_MAX_RESULTS = 6
_MAX_STEPS = 60
_MAX_TERMS = 24
_HASH_CONSTANT = 1 << 24
"""A product with a constant above this is taken for a hash, which is meant to wrap."""


@dataclass(slots=True, eq=False)
class Facts:
    """A persistent linked list of facts. This node says `poly >= 0`, under `premise`."""

    poly: Poly = ZERO
    premise: Premise = TRIVIAL
    earlier: Facts | None = None
    depth: int = 0

    def __iter__(self) -> Iterator[Facts]:
        facts = self
        while facts.earlier is not None:
            yield facts
            facts = facts.earlier

    def common(self, other: Facts) -> Facts:
        """Return the shared tail, which is what held where the two paths diverged."""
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
    premise: Premise


@dataclass(slots=True)
class _Step:
    result: Poly
    premise: Premise = TRIVIAL
    used: Poly | None = None


class Bounds:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._known: dict[tuple[Poly, Facts], Bound | None] = {}
        self._steps = 0

    def learn(self, facts: Facts, poly: Poly, premise: Premise) -> Facts:
        """Return `facts` extended with `poly >= 0`."""
        if not poly.top or poly.is_natural:
            return facts
        learnt = [self._tightened(poly)]
        for symbol in poly.symbols():
            if symbol > 0:
                self._symbols.varying[symbol].is_tested = True
                learnt += self._symbols.varying[symbol].definitions
        for each in learnt:
            facts = Facts(each, premise, facts, facts.depth + 1)
        return facts

    def _tightened(self, poly: Poly) -> Poly:
        """Divide a fact by its coefficients' gcd: `n - 4 * i` becomes the stronger `n / 4 - i`."""
        fixed = poly.filter(lambda monomial, _: not monomial or monomial[-1] < 0)
        rest = poly - fixed
        step = gcd(*(coefficient for _, coefficient in rest.terms))
        scaled = Poly((monomial, coefficient // step) for monomial, coefficient in rest.terms)
        if fixed.number is not None:
            return scaled + fixed.number // step
        if step > 1 and (-rest).is_natural:
            return scaled + self._symbols.quotient(fixed, constant(step))
        return poly

    def upper(self, poly: Poly, facts: Facts) -> Bound | None:
        if not poly.top:
            return Bound([poly], TRIVIAL)
        if (poly, facts) not in self._known:
            self._steps = _MAX_STEPS
            usable = {each.poly: each.premise for each in islice(facts, _MAX_FACTS)}
            self._known[poly, facts] = self._best(poly, usable, frozenset())
        return self._known[poly, facts]

    def at_least_zero(self, poly: Poly, facts: Facts) -> tuple[Premise, list[Condition]] | None:
        """Prove `poly >= 0`, and return the premise and the conditions that remain to be tested.

        Return None if there is no proof, or if an ordinary launch would fail its conditions.
        """
        if poly.is_natural:
            return TRIVIAL, []
        if (bound := self.upper(-poly, facts)) is None:
            return None
        options = tuple(option for each in bound.polys if _is_plausible(option := -each))
        if not options:
            return None
        return bound.premise, [] if any(option.is_natural for option in options) else [options]

    def require(self, poly: Poly, facts: Facts) -> Premise | None:
        """Return the premise under which `poly >= 0`."""
        if (proof := self.at_least_zero(poly, facts)) is None:
            return None
        return conjoin(proof[0], Premise(*proof[1])) if proof[1] else proof[0]

    def fit(self, poly: Poly, facts: Facts) -> Premise | None:
        """Return the premise under which `poly` fits in an `i32`.

        Coarse bounds are tried first. They are quick to find, and most of their conditions follow
        from one another.
        """
        if len(poly.terms) > _MAX_TERMS or _is_hash(poly) or _is_hash(-poly):
            return None
        premises = []
        for side, limit in ((poly, constant(LIMIT)), (-poly, constant(LIMIT + 1))):
            coarse = self._coarse_bound(side)
            premise = None if coarse is None else self.require(limit - coarse, facts)
            if premise is None and self._is_bounded(side):
                bound = self.upper(side, facts)
                if bound is not None:
                    lowest = min(bound.polys, key=lambda each: (len(each.terms), each.offset))
                    premise = self.require(limit - lowest.positive(), facts)
                    premise = premise and conjoin(premise, bound.premise)
            if premise is None:
                return None
            premises.append(premise)
        return conjoin(*premises)

    def _is_bounded(self, poly: Poly) -> bool:
        """Return whether a search might improve on the symbols' own bounds."""
        varying = [self._symbols.varying[symbol] for symbol in poly.symbols() if symbol > 0]
        return any(each.is_tested or each.definitions for each in varying)

    def _coarse_bound(self, poly: Poly) -> Poly | None:
        total = ZERO
        for monomial, coefficient in poly.positive().terms:
            product = Poly([(tuple(symbol for symbol in monomial if symbol < 0), coefficient)])
            for symbol in monomial:
                if symbol > 0:
                    if (high := self._symbols.varying[symbol].high) is None:
                        return None
                    product *= high.positive()
            total += product
        return total + min(poly.offset, 0)

    def _best(self, poly: Poly, usable: dict[Poly, Premise], used: frozenset[Poly]) -> Bound | None:
        found: dict[Poly, Premise] = {}
        for bound, premise in self._search(poly, usable, used, TRIVIAL):
            found.setdefault(bound, premise)
            if len(found) == _MAX_RESULTS:
                break
        kept = extremes(found, ONE)
        return Bound(kept, conjoin(*(found[each] for each in kept))) if kept else None

    def _search(
        self, poly: Poly, usable: dict[Poly, Premise], used: frozenset[Poly], premise: Premise
    ) -> Iterator[tuple[Poly, Premise]]:
        if not poly.top:
            yield poly, premise
            return
        self._steps -= 1
        if self._steps < 0 or len(poly.terms) > _MAX_TERMS:
            return
        moves = {move.result: move for move in self._steps_from(poly, usable, used)}
        fewest = min((result.varying_terms for result in moves), default=0)
        for move in sorted(moves.values(), key=lambda move: move.result.varying_terms):
            left = [symbol for symbol in move.result.symbols() if symbol > 0]
            # An index may also be bounded through the row and column that were derived from it.
            is_by_parts = all(x > poly.top and self._symbols.varying[x].positional for x in left)
            if move.result.varying_terms == fewest or is_by_parts:
                is_lowered = poly.top in left and poly.top in poly.split(poly.top)[0].symbols()
                spent = used if move.used is None or is_lowered else used | {move.used}
                yield from self._search(move.result, usable, spent, conjoin(premise, move.premise))

    def _steps_from(
        self, poly: Poly, usable: dict[Poly, Premise], used: frozenset[Poly]
    ) -> Iterator[_Step]:
        """Yield polynomials that are at least `poly`, and closer to being uniform."""
        top, symbols = poly.top, [symbol for symbol in poly.symbols() if symbol > 0]
        factor, rest = poly.split(top)
        defined = {x: TRIVIAL for s in symbols for x in self._symbols.varying[s].definitions}
        for fact, premise in (usable | defined).items():
            if fact in used or premise.failed or top not in (shared := fact.symbols()):
                continue
            for symbol in symbols:
                if symbol in shared and (move := self._cancelled(poly, fact, symbol)):
                    yield _Step(move.result, conjoin(premise, move.premise), fact)
            if factor.is_natural and (bound := self._divided(fact, top, usable, used | {fact})):
                yield _Step(factor * bound.polys[0] + rest, conjoin(premise, bound.premise), fact)
        high = self._symbols.varying[top].high
        if (-factor).is_natural:
            yield _Step(rest)
        elif high is not None:
            sign = None if factor.top else self._sign(factor)
            if sign is None:
                yield _Step(factor.positive() * high + rest)
            else:
                yield _Step(factor * high + rest, sign)

    def _cancelled(self, poly: Poly, fact: Poly, symbol: int) -> _Step | None:
        multiple = poly.split(symbol)[0].divide_exactly(-fact.split(symbol)[0])
        premise = None if multiple is None else self._sign(multiple)
        if multiple is None or premise is None:
            return None
        return _Step(poly + multiple * fact, premise)

    def _divided(
        self, fact: Poly, symbol: int, usable: dict[Poly, Premise], used: frozenset[Poly]
    ) -> Bound | None:
        """Derive the bound `symbol <= rest / step` from the fact `rest - step * symbol >= 0`."""
        step, rest = fact.split(symbol)
        step = -step
        if step.top or step == ONE or step.leading()[1] < 0:
            return None
        if (bound := self._best(rest, usable, used)) is None:
            return None
        quotient = self._symbols.quotient(self._symbols.least(bound.polys), step)
        nonzero = TRIVIAL if (step - 1).is_natural else Premise((step - 1,))
        return Bound([quotient], conjoin(bound.premise, nonzero))

    def _sign(self, poly: Poly) -> Premise | None:
        """Return the premise under which a multiplier, such as `width - 2`, is at least 0."""
        if poly.is_natural:
            return TRIVIAL
        return Premise((poly,)) if not poly.top and poly.leading()[1] > 0 else None


def _is_plausible(condition: Poly) -> bool:
    """Return whether an ordinary launch could make `condition` at least 0."""
    if not condition.terms:
        return True
    is_outweighed = condition.offset <= -LIMIT or _is_hash(-condition)
    return bool(condition.positive().terms) and not is_outweighed


def _is_hash(poly: Poly) -> bool:
    return any(monomial and n > _HASH_CONSTANT for monomial, n in poly.terms)
