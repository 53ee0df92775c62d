"""Premises: what a proof requires of the launch.

The prover derives something for every integer, but only the results that the variant uses may
constrain a launch. So each result carries a node in a dependency graph, and the conditions are
collected from the used nodes at the end.
"""

from __future__ import annotations

from collections.abc import Iterable

from rs2cu.transpiler.passes.bounds.polynomials import Poly

Condition = tuple[Poly, ...]
"""A disjunction, which holds if any of these uniform polynomials is at least 0."""

_COMPARED = 48
"""How many of the latest conditions `strongest` compares each new one with."""


class Premise:
    """Some conditions, and the premises that they depend on.

    The premise of a loop invariant is used before it is proved. It gains its parents at the loop's
    back edge, or fails there, and then all that depends on it fails too.
    """

    __slots__ = ("conditions", "failed", "parents", "users")

    def __init__(self, *conditions: Condition) -> None:
        self.conditions = conditions
        self.failed = False
        self.parents: list[Premise] = []
        self.users: list[Premise] = []

    def depend_on(self, parent: Premise) -> None:
        if parent is not TRIVIAL:
            self.parents.append(parent)
            parent.users.append(self)
            if parent.failed:
                self.fail()

    def fail(self) -> None:
        pending = [self]
        while pending:
            premise = pending.pop()
            if not premise.failed:
                premise.failed = True
                pending += premise.users


TRIVIAL = Premise()
"""The premise that always holds."""


def conjoin(*premises: Premise) -> Premise:
    """Return a premise that holds if all the given ones do."""
    distinct = [premise for premise in dict.fromkeys(premises) if premise is not TRIVIAL]
    if len(distinct) < 2:
        return distinct[0] if distinct else TRIVIAL
    whole = Premise()
    for premise in distinct:
        whole.depend_on(premise)
    return whole


def conditions_of(premises: Iterable[Premise]) -> list[Condition]:
    """Return the conditions of these premises and of all that they depend on."""
    seen: dict[Premise, None] = {}
    pending = list(premises)
    while pending:
        premise = pending.pop()
        if premise not in seen:
            seen[premise] = None
            pending += premise.parents
    return list(dict.fromkeys(condition for premise in seen for condition in premise.conditions))


def strongest(conditions: Iterable[Condition]) -> list[Condition]:
    """Drop the conditions that evidently follow from another."""
    kept: list[Condition] = []
    for condition in dict.fromkeys(conditions):
        older, recent = kept[:-_COMPARED], kept[-_COMPARED:]
        if not any(_implies(other, condition) for other in recent):
            kept = [*older, *(x for x in recent if not _implies(condition, x)), condition]
    return kept


def _implies(known: Condition, wanted: Condition) -> bool:
    return all(any((goal - given).is_natural for goal in wanted) for given in known)
