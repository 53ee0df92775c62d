"""Version selection: which package each dependency leads to.

A matching `[patch]` comes first, then `Cargo.lock`. Otherwise the candidates are the matching
versions at hand, as for `cargo --offline`. The solver runs only if there are several.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property

from rs2cu.errors import CompileError
from rs2cu.transpiler.cargo.features import Build
from rs2cu.transpiler.cargo.packages import Dependency, Package, Unavailable
from rs2cu.transpiler.cargo.semver import Version
from rs2cu.transpiler.cargo.solver import solve
from rs2cu.transpiler.cargo.sources import Candidate, Sources
from rs2cu.transpiler.cargo.workspace import Workspace

IsNeeded = Callable[[Package, Dependency], bool]
"""Tells whether kernels can reach a package's dependency. Others are never looked for."""


class Versions:
    def __init__(self, workspace: Workspace, sources: Sources, is_needed: IsNeeded) -> None:
        self._workspace = workspace
        self._sources = sources
        self._is_needed = is_needed
        self._candidates = cache(self._list_candidates)

    def select(self, parent: Package, dependency: Dependency) -> Package | Unavailable:
        found = self._candidates(parent, dependency)
        if isinstance(found, Unavailable):
            return found
        solved = self.solution.edges.get(parent, {}) if len(found) > 1 else {}
        return solved.get(dependency) or found[0].load()

    @cached_property
    def solution(self) -> Build:
        """The packages of the whole workspace."""
        members = self._workspace.members

        def candidates(parent: Package, edge: Dependency) -> list[Candidate] | Unavailable | None:
            is_needed = (edge.kind != "dev" or parent in members) and self._is_needed(parent, edge)
            return self._candidates(parent, edge) if is_needed else None

        return solve(members, candidates)

    def _list_candidates(self, parent: Package, edge: Dependency) -> list[Candidate] | Unavailable:
        try:
            edge = self._workspace.with_registry(edge)
            return self._patched(edge) or self._find(parent, edge)
        except CompileError as error:
            return Unavailable(edge.name, error.message)

    def _patched(self, dependency: Dependency) -> list[Candidate]:
        workspace = self._workspace
        for identity, patch in workspace.patches if dependency.folder is None else ():
            if (identity, patch.name) == (dependency.source.identity, dependency.name):
                best = self._find(None, patch)[0]
                is_unused = (patch.name, best.version) in workspace.lockfile.unused_patches
                is_locked_out = is_unused and workspace.lockfile.find(None, dependency)
                if dependency.requirement.matches(best.version) and not is_locked_out:
                    return [best]
        return []

    def _find(self, parent: Package | None, dependency: Dependency) -> list[Candidate]:
        """Return the matching versions in the first place that has any, the best first."""
        if dependency.folder is not None:
            package = self._workspace.manifests.package(dependency.folder)
            if package is None:
                raise CompileError(f"{dependency.folder} is a workspace, not a package")
            return [Candidate.of(package)]
        if dependency.problem:
            raise CompileError(dependency.problem)
        locked = self._workspace.lockfile.find(parent, dependency)
        for place in self._sources.places(dependency.source, dependency.name, locked):
            matching = {
                each.version: each
                for each in reversed(place)
                if dependency.requirement.matches(each.version)
                if locked is None or each.version == locked.version
            }
            if matching:
                return sorted(matching.values(), key=self._preference, reverse=True)
        version = locked.version if locked else dependency.requirement.text
        wanted = f"{dependency.name} {version}".strip()
        if dependency.source.kind == "git":
            wanted += f" from {dependency.source.url}"
        raise CompileError(f"{wanted} {self._sources.advice()}")

    def _preference(self, candidate: Candidate) -> tuple[int, Version]:
        """Prefer newer versions, but under resolver 3 first those that the members' Rust builds."""
        members = self._workspace.members if self._workspace.resolver >= 3 else []
        supported = {*filter(None, map(_rust_version, members))}
        needed = _rust_version(candidate.load()) if supported else None
        return sum(needed is None or needed <= each for each in supported), candidate.version


def _rust_version(package: Package | Unavailable) -> Version | None:
    text = package.metadata.get("rust-version", "") if isinstance(package, Package) else ""
    with suppress(ValueError):
        return Version.parse(".".join([*text.split("."), "0", "0"][:3]))
    return None
