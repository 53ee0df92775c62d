"""The version solver, for dependencies that no lock file decides.

It searches as Cargo does, so that both find the same solution. The dependency with the fewest
candidates goes first, and takes the best one that leaves at most one version in each series. At a
dead end the solver learns which choices cannot be made together, and starts again.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from rs2cu.transpiler.cargo.features import Build
from rs2cu.transpiler.cargo.packages import PATH, Dependency, Package, Source, Unavailable
from rs2cu.transpiler.cargo.semver import Version
from rs2cu.transpiler.cargo.sources import Candidate

_MAX_RESTARTS = 200
_PENDING = Unavailable("", "no version has been chosen yet")

_Series = tuple[Source, str, tuple[int, ...]]
Candidates = Callable[[Package, Dependency], Sequence[Candidate] | Unavailable | None]
"""Lists a dependency's candidates, the best first. None means that it is not needed."""


@dataclass(frozen=True, slots=True)
class _Term:
    """The claim that a series has been chosen, and is one of `versions`, or else none of them."""

    series: _Series
    versions: frozenset[Version]
    is_among: bool

    def holds(self, chosen: dict[_Series, Package]) -> bool:
        package = chosen.get(self.series)
        return package is not None and (package.version in self.versions) == self.is_among


class _DeadEnd(Exception):
    """Carries the terms that cannot all hold."""


def solve(members: list[Package], candidates: Candidates) -> Build:
    """Resolve every feature and platform of every member, as for a lock file.

    If there is no solution, conflicting versions are allowed side by side. The conflict may be
    among crates that no kernel uses.
    """
    learned: list[frozenset[_Term]] = []
    while len(learned) < _MAX_RESTARTS and all(learned):
        try:
            return _Attempt(candidates, learned).run(members)
        except _DeadEnd as dead_end:
            learned.append(dead_end.args[0])
    return _Attempt(candidates, None).run(members)


class _Attempt:
    """One greedy pass. Without `learned`, it does not stop at a dead end."""

    def __init__(self, candidates: Candidates, learned: list[frozenset[_Term]] | None) -> None:
        self._candidates, self._learned = candidates, learned
        self._chosen: dict[_Series, Package] = {}
        self._queue: list[tuple[int, int, Package, Dependency, Sequence[Candidate]]] = []
        self._clock = count()

    def run(self, members: list[Package]) -> Build:
        build = Build(self._enqueue, weak_is_strong=True)
        for member in members:
            build.add(member, [*member.features, *(f"dep:{d.key}" for d in member.dependencies)])
        while self._queue:
            *_, parent, dependency, candidates = heapq.heappop(self._queue)
            build.connect(parent, dependency, self._choose(parent, dependency, candidates))
        return build

    def _enqueue(self, parent: Package, dependency: Dependency) -> Unavailable | None:
        found = self._candidates(parent, dependency)
        if found is None or isinstance(found, Unavailable):
            return found
        heapq.heappush(self._queue, (len(found), next(self._clock), parent, dependency, found))
        return _PENDING

    def _choose(
        self, parent: Package, dependency: Dependency, candidates: Sequence[Candidate]
    ) -> Package | Unavailable:
        causes: set[_Term] = set()
        for candidate in candidates:
            package = candidate.load()
            if isinstance(package, Unavailable) or package.source is PATH:
                return package
            series = _series(package)
            if not all(map(package.has_feature, dependency.features)):
                continue
            if series in self._chosen and self._chosen[series].version != package.version:
                versions = frozenset(each.version for each in candidates)
                causes.add(_Term(series, versions, is_among=False))
                continue
            trial = self._chosen | {series: package}
            broken = (terms for terms in self._learned or () if all(t.holds(trial) for t in terms))
            if (terms := next(broken, None)) is None:
                return self._chosen.setdefault(series, package)
            causes.update(term for term in terms if term.series != series)
        if self._learned is None:
            return candidates[0].load()
        if parent.source is not PATH:
            causes.add(_Term(_series(parent), frozenset([parent.version]), is_among=True))
        raise _DeadEnd(frozenset(causes))


def _series(package: Package) -> _Series:
    return package.source, package.name, package.version.series
