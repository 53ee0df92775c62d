"""What a proof asks of a launch.

Proofs are made for every integer, but a launch is held only to those that the variant uses. So a
need is a node that points to the needs it rests on, and the graph is read when the walk is over.
"""

from __future__ import annotations

from collections.abc import Iterable

from rs2cu.transpiler.passes.bounds.polynomials import Poly

Condition = tuple[Poly, ...]
"""Holds if any of these uniform polynomials is at least 0."""

_COMPARED = 48
"""How many kept conditions a new one is compared with."""


class Premise:
    """A loop's hypothesis is a need that gets its parents, or fails, after it has been used."""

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


def conjoin(*premises: Premise) -> Premise:
    distinct = [premise for premise in dict.fromkeys(premises) if premise is not TRIVIAL]
    if len(distinct) < 2:
        return distinct[0] if distinct else TRIVIAL
    whole = Premise()
    for premise in distinct:
        whole.depend_on(premise)
    return whole


def conditions_of(premises: Iterable[Premise]) -> list[Condition]:
    """Those of these needs, and of all that they rest on."""
    seen: dict[Premise, None] = {}
    pending = list(premises)
    while pending:
        premise = pending.pop()
        if premise not in seen:
            seen[premise] = None
            pending += premise.parents
    return list(dict.fromkeys(condition for premise in seen for condition in premise.conditions))


def strongest(conditions: Iterable[Condition]) -> list[Condition]:
    """Without those that plainly follow from another."""
    kept: list[Condition] = []
    for condition in dict.fromkeys(conditions):
        older, recent = kept[:-_COMPARED], kept[-_COMPARED:]
        if not any(_implies(other, condition) for other in recent):
            kept = [*older, *(x for x in recent if not _implies(condition, x)), condition]
    return kept


def _implies(known: Condition, wanted: Condition) -> bool:
    return all(any((goal - given).is_natural for goal in wanted) for given in known)
