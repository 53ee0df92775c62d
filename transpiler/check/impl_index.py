"""The impls of each trait by their outermost self type, so that a goal need not try them all."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.check.types import Ty, shallow
from rs2cu.transpiler.resolve.defs import ImplDef, TraitDef

_FEW = 32
_MATCH_ANYTHING = ("param", "projection", "unevaluated", "extent")


class ImplIndex:
    """An impl is known by its place in its trait's list, which only grows."""

    def __init__(self, header: Callable[[ImplDef], Ty]) -> None:
        self._header = header
        self._counts: dict[TraitDef, int] = {}
        self._loose: defaultdict[TraitDef, set[int]] = defaultdict(set)
        self._filed: defaultdict[tuple[TraitDef, str, object], set[int]] = defaultdict(set)

    def narrow(self, impls: list[ImplDef], goal: Ty) -> list[ImplDef]:
        """All the impls of the goal's trait, in order, without some that cannot fit it."""
        trait, subject = goal.head, shallow(goal.args[0])
        if len(impls) <= _FEW or subject.kind == "var":
            return impls
        loose = self._loose[trait]
        loose.update(range(self._counts.get(trait, 0), len(impls)))
        self._counts[trait] = len(impls)
        for place in sorted(loose):
            with suppress(Diagnostic):  # The solver decides what a broken header means.
                own = self._header(impls[place]).args[0]
                if own.kind not in _MATCH_ANYTHING:
                    self._filed[trait, own.kind, own.head].add(place)
                    loose.discard(place)
        # Reading a header may ask of this trait again, and so find impls beyond these.
        places = loose | self._filed[trait, subject.kind, subject.head]
        return [impls[place] for place in sorted(places) if place < len(impls)]
