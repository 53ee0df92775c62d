"""Feature unification: a package is built once, with every feature that the build requests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from rs2cu.transpiler.cargo.packages import Dependency, Package, Unavailable

Follow = Callable[[Package, Dependency], Package | Unavailable | None]
"""Returns the package that a dependency leads to, or None if it is not part of the build."""


@dataclass(slots=True, eq=False)
class Build:
    """The packages of one build, each with its features and its active dependencies.

    With `weak_is_strong`, `key?/feature` activates the dependency too, as it does for a lock file.
    """

    follow: Follow
    weak_is_strong: bool = False
    features: dict[Package, set[str]] = field(default_factory=dict)
    edges: dict[Package, dict[Dependency, Package | Unavailable]] = field(default_factory=dict)
    _enabled: set[tuple[Package, str]] = field(default_factory=set)
    _forwarded: defaultdict[tuple[Package, str], list[str]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def add(self, package: Package, features: Iterable[str]) -> None:
        """Add a package with these features, and everything that they imply."""
        if package not in self.features:
            self.features[package], self.edges[package] = set(), {}
            for dependency in package.dependencies:
                if not dependency.is_optional:
                    self._activate(package, dependency)
        for name in features:
            self._enable(package, name)

    def _enable(self, package: Package, name: str) -> None:
        """Enable a feature, `dep:key`, `key/feature` or `key?/feature`."""
        if (package, name) in self._enabled:
            return
        self._enabled.add((package, name))
        prefix, _, feature = name.partition("/")
        key = prefix.removeprefix("dep:").removesuffix("?")
        dependencies = [each for each in package.dependencies if each.key == key]
        if name.startswith("dep:"):
            for dependency in dependencies:
                self._activate(package, dependency)
        elif feature:
            self._forwarded[package, key].append(feature)
            is_strong = key == prefix or self.weak_is_strong
            for dependency in dependencies:
                if isinstance(found := self.edges[package].get(dependency), Package):
                    self.add(found, [feature])
                elif is_strong:
                    self._activate(package, dependency)
                if dependency.is_optional and key == prefix and dependency in self.edges[package]:
                    self.add(package, [key] if _is_feature(package, key) else [])
        elif name != "default" or name in package.features:
            self.features[package].add(name)
            self.add(package, package.features.get(name, [f"dep:{name}"]))

    def _activate(self, package: Package, dependency: Dependency) -> None:
        if dependency not in self.edges[package] and (found := self.follow(package, dependency)):
            self.connect(package, dependency, found)

    def connect(
        self, package: Package, dependency: Dependency, found: Package | Unavailable
    ) -> None:
        """Record where a dependency leads, and pass on the features that were requested of it."""
        self.edges[package][dependency] = found
        if isinstance(found, Package):
            forwarded = self._forwarded[package, dependency.key]
            self.add(found, [*dependency.requested_features, *forwarded])

    def closure(self, root: Package) -> list[Package]:
        """Return a package and all that it depends on."""
        packages = {root: None}
        pending = [root]
        for package in pending:
            for found in self.edges[package].values():
                if isinstance(found, Package) and found not in packages:
                    packages[found] = None
                    pending.append(found)
        return pending


def _is_feature(package: Package, key: str) -> bool:
    """An optional dependency is an implicit feature too, unless some feature has `dep:key`."""
    return key in package.features or not any(f"dep:{key}" in f for f in package.features.values())
