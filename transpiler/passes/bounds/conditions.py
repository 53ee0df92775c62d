"""What a branch's condition says about integers, and what would decide it for a whole launch."""

from __future__ import annotations

from dataclasses import dataclass

from rs2cu.transpiler.passes.bounds.obligations import FREE, Condition, Need, joint
from rs2cu.transpiler.passes.bounds.polynomials import Poly
from rs2cu.transpiler.passes.bounds.upper_bounds import Bounds, Facts

_MAX_DEPTH = 24

Proof = tuple[Need, list[Condition]]
"""What a proof rests on, and what is left for the launcher to test."""


@dataclass(slots=True)
class Outcome:
    """Of a comparison. Each of `gives` is then at least 0, and it follows if all the polynomials
    in any one of `ways` are. `need` is what `gives` asks beyond the comparison's own."""

    gives: list[Poly]
    ways: list[list[Poly]]
    need: Need = FREE


@dataclass(slots=True, eq=False)
class Comparison:
    """`facts` held where it was made. `certain` is its result in any launch that meets `need`, if
    it only guards against an extreme, such as the limit of a type."""

    outcomes: dict[bool, Outcome]
    need: Need
    facts: Facts
    certain: bool | None = None
    is_uniform: bool = False
    depth: int = 0


@dataclass(slots=True, eq=False)
class Both:
    """`left && right` if `value` is True, and otherwise its negation."""

    left: Test
    right: Test
    value: bool
    depth: int


Test = Comparison | Both | None


def certain(truth: bool, need: Need, facts: Facts, *, is_uniform: bool) -> Comparison:
    outcomes = {truth: Outcome([], [[]]), not truth: Outcome([], [])}
    return Comparison(outcomes, need, facts, truth, is_uniform)


def negated(test: Test) -> Test:
    if test is None:
        return None
    if type(test) is Both:
        return Both(test.left, test.right, not test.value, test.depth)
    assert type(test) is Comparison
    outcomes = {not truth: outcome for truth, outcome in test.outcomes.items()}
    certain = None if test.certain is None else not test.certain
    return Comparison(outcomes, test.need, test.facts, certain, test.is_uniform)


def both(left: Test, right: Test) -> Test:
    depth = 1 + sum(part.depth for part in (left, right) if part is not None)
    return Both(left, right, True, depth) if depth <= _MAX_DEPTH else None


def either(left: Test, right: Test) -> Test:
    return negated(both(negated(left), negated(right)))


def assume(bounds: Bounds, facts: Facts, test: Test, truth: bool) -> Facts:
    if type(test) is Comparison:
        outcome = test.outcomes[truth]
        for poly in outcome.gives:
            facts = bounds.learn(facts, poly, joint(test.need, outcome.need))
    elif type(test) is Both and test.value == truth:
        facts = assume(bounds, assume(bounds, facts, test.left, True), test.right, True)
    return facts


def decided(test: Test, *, uniform: bool) -> tuple[bool, Need] | None:
    """The result, if comparisons that are `certain` settle it."""
    if type(test) is Comparison:
        is_known = test.certain is not None and (test.is_uniform or not uniform)
        return (bool(test.certain), test.need) if is_known else None
    if type(test) is not Both:
        return None
    left, right = decided(test.left, uniform=uniform), decided(test.right, uniform=uniform)
    for part in (left, right):
        if part is not None and not part[0]:
            return not test.value, part[1]
    return left and right and (test.value, joint(left[1], right[1]))


def prove(bounds: Bounds, test: Test, truth: bool) -> Proof | None:
    if type(test) is Comparison:
        ways = test.outcomes[truth].ways
        proofs = (_all([bounds.at_least_zero(x, test.facts) for x in way]) for way in ways)
        return _all([(test.need, []), _easiest(list(proofs))])
    if type(test) is not Both:
        return None
    parts = [prove(bounds, part, test.value == truth) for part in (test.left, test.right)]
    return _all(parts) if test.value == truth else _easiest(parts)


def _all(proofs: list[Proof | None]) -> Proof | None:
    found = [proof for proof in proofs if proof is not None]
    if len(found) < len(proofs):
        return None
    return joint(*(need for need, _ in found)), [each for _, left in found for each in left]


def _easiest(proofs: list[Proof | None]) -> Proof | None:
    found = (proof for proof in proofs if proof is not None)
    return min(found, key=lambda proof: len(proof[1]), default=None)
