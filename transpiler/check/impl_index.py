"""Fast rejection of impls: an index of each trait's impls by their outermost self type."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.types import shallow
from rs2cu.transpiler.resolve.defs import ImplDef, TraitDef

_FEW = 32
MatchesAnything = rs.Param | rs.Projection | rs.Unevaluated | rs.Extent
"""The parts of an impl's header that may turn out to be any type or constant."""


class ImplIndex:
    """Impls are identified by their position in the trait's list, which only grows."""

    def __init__(self, header: Callable[[ImplDef], rs.TraitRef]) -> None:
        self._header = header
        self._counts: dict[TraitDef, int] = {}
        self._loose: defaultdict[TraitDef, set[int]] = defaultdict(set)
        self._filed: defaultdict[tuple[TraitDef, type, object], set[int]] = defaultdict(set)

    def narrow(self, impls: list[ImplDef], goal: rs.TraitRef) -> list[ImplDef]:
        """The given impls, in order, without those whose self type cannot match the goal's."""
        trait, subject = goal.definition, shallow(goal.self_type)
        if len(impls) <= _FEW or isinstance(subject, rs.Var):
            return impls
        loose = self._loose[trait]
        loose.update(range(self._counts.get(trait, 0), len(impls)))
        self._counts[trait] = len(impls)
        for place in sorted(loose):
            with suppress(Diagnostic):  # The solver decides what a broken header means.
                own = self._header(impls[place]).self_type
                if not isinstance(own, MatchesAnything):
                    self._filed[trait, type(own), own.constructor].add(place)
                    loose.discard(place)
        # Reading a header may ask of this trait again, and so find impls beyond these.
        places = loose | self._filed[trait, type(subject), subject.constructor]
        return [impls[place] for place in sorted(places) if place < len(impls)]
