"""Symbolic booleans: the facts that a branch provides, and proofs of which way it goes."""

from __future__ import annotations

from dataclasses import dataclass

from rs2cu.transpiler.passes.bounds.polynomials import Poly
from rs2cu.transpiler.passes.bounds.premises import TRIVIAL, Condition, Premise, conjoin
from rs2cu.transpiler.passes.bounds.upper_bounds import Bounds, Facts

_MAX_DEPTH = 24

Proof = tuple[Premise, list[Condition]]
"""A proof's premise, and the conditions that remain to be tested."""


@dataclass(slots=True)
class Outcome:
    """One result, true or false, of a comparison.

    Given that result, each of `implies` is at least 0, under the extra `premise`. The result is
    proved if all the polynomials of any one list in `sufficient` are at least 0.
    """

    implies: list[Poly]
    sufficient: list[list[Poly]]
    premise: Premise = TRIVIAL


@dataclass(slots=True, eq=False)
class Comparison:
    """A comparison of two integers, made where `facts` held.

    `certain` is its result in every launch that meets `premise`. It is set only for a guard against
    an extreme value, such as an overflow check.
    """

    outcomes: dict[bool, Outcome]
    premise: Premise
    facts: Facts
    certain: bool | None = None
    is_uniform: bool = False
    depth: int = 0


@dataclass(slots=True, eq=False)
class Conjunction:
    """The test `left && right` if `value` is True, and otherwise its negation."""

    left: Test
    right: Test
    value: bool
    depth: int


Test = Comparison | Conjunction | None
"""A symbolic boolean, or None if nothing is known about it."""


def certain(truth: bool, premise: Premise, facts: Facts, *, is_uniform: bool) -> Comparison:
    outcomes = {truth: Outcome([], [[]]), not truth: Outcome([], [])}
    return Comparison(outcomes, premise, facts, truth, is_uniform)


def negated(test: Test) -> Test:
    if test is None:
        return None
    if type(test) is Conjunction:
        return Conjunction(test.left, test.right, not test.value, test.depth)
    assert type(test) is Comparison
    outcomes = {not truth: outcome for truth, outcome in test.outcomes.items()}
    certain = None if test.certain is None else not test.certain
    return Comparison(outcomes, test.premise, test.facts, certain, test.is_uniform)


def both(left: Test, right: Test) -> Test:
    depth = 1 + sum(part.depth for part in (left, right) if part is not None)
    return Conjunction(left, right, True, depth) if depth <= _MAX_DEPTH else None


def either(left: Test, right: Test) -> Test:
    return negated(both(negated(left), negated(right)))


def assume(bounds: Bounds, facts: Facts, test: Test, truth: bool) -> Facts:
    """Return `facts`, extended with what follows from `test` having the value `truth`."""
    if type(test) is Comparison:
        outcome = test.outcomes[truth]
        for poly in outcome.implies:
            facts = bounds.learn(facts, poly, conjoin(test.premise, outcome.premise))
    elif type(test) is Conjunction and test.value == truth:
        facts = assume(bounds, assume(bounds, facts, test.left, True), test.right, True)
    return facts


def decided(test: Test, *, uniform: bool) -> tuple[bool, Premise] | None:
    """Return the result and its premise, if `certain` comparisons decide the test.

    With `uniform`, only comparisons of uniform values count.
    """
    if type(test) is Comparison:
        is_known = test.certain is not None and (test.is_uniform or not uniform)
        return (bool(test.certain), test.premise) if is_known else None
    if type(test) is not Conjunction:
        return None
    left, right = decided(test.left, uniform=uniform), decided(test.right, uniform=uniform)
    for part in (left, right):
        if part is not None and not part[0]:
            return not test.value, part[1]
    return left and right and (test.value, conjoin(left[1], right[1]))


def prove(bounds: Bounds, test: Test, truth: bool) -> Proof | None:
    """Try to prove that `test` has the value `truth`, with the fewest conditions."""
    if type(test) is Comparison:
        sufficient = test.outcomes[truth].sufficient
        proofs = (_all([bounds.at_least_zero(x, test.facts) for x in way]) for way in sufficient)
        return _all([(test.premise, []), _cheapest(list(proofs))])
    if type(test) is not Conjunction:
        return None
    parts = [prove(bounds, part, test.value == truth) for part in (test.left, test.right)]
    return _all(parts) if test.value == truth else _cheapest(parts)


def _all(proofs: list[Proof | None]) -> Proof | None:
    found = [proof for proof in proofs if proof is not None]
    if len(found) < len(proofs):
        return None
    return conjoin(*(premise for premise, _ in found)), [each for _, left in found for each in left]


def _cheapest(proofs: list[Proof | None]) -> Proof | None:
    found = (proof for proof in proofs if proof is not None)
    return min(found, key=lambda proof: len(proof[1]), default=None)
