"""Packages, their targets and their dependencies, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from urllib.parse import parse_qsl

if TYPE_CHECKING:
    from rs2cu.transpiler.cargo.semver import Requirement, Version

MANIFEST = "Cargo.toml"
DependencyKind = Literal["normal", "dev", "build"]


@dataclass(frozen=True, slots=True)
class Source:
    """Where packages come from. For git, `reference` is such as `branch=main`, or empty.

    `url` is as written, and `identity` is the canonical form by which sources are compared.
    """

    kind: Literal["path", "registry", "git"]
    identity: str = ""
    reference: str = ""
    url: str = field(default="", compare=False)

    @staticmethod
    def registry(url: str) -> Source:
        if canonical_url(url) in ("index.crates.io", "github.com/rust-lang/crates.io-index"):
            return CRATES_IO
        return Source("registry", canonical_url(url), url=url)

    @staticmethod
    def git(table: dict[str, str]) -> Source:
        """Read `git`, and any of `branch`, `tag` and `rev`."""
        named = (f"{key}={table[key]}" for key in ("branch", "tag", "rev") if key in table)
        return Source("git", canonical_url(table["git"]), next(named, ""), table["git"])

    @staticmethod
    def parse(text: str) -> Source:
        """Parse a lock file's `source`, without the commit after its `#`."""
        if text.startswith("git+"):
            url, _, query = text.removeprefix("git+").partition("?")
            return Source.git({**dict(parse_qsl(query.replace("+", "%2B"))), "git": url})
        return Source.registry(text.removeprefix("registry+"))


PATH = Source("path")
CRATES_IO = Source("registry", "crates-io", url="sparse+https://index.crates.io/")


def canonical_url(url: str) -> str:
    address = url.rpartition("://")[2].rstrip("/").removesuffix(".git")
    return address.lower() if address.startswith("github.com/") else address


@dataclass(slots=True, eq=False)
class Dependency:
    """A dependency on the package `name`, which the manifest lists as `key`.

    `folder` is set for a path dependency, and `platform` for one in a `[target.X]` table.
    `problem` says why its version requirement cannot be read.
    """

    key: str
    name: str
    source: Source
    requirement: Requirement
    folder: Path | None = None
    features: list[str] = field(default_factory=list)
    uses_defaults: bool = True
    is_optional: bool = False
    kind: DependencyKind = "normal"
    platform: str = ""
    problem: str = ""

    @property
    def requested_features(self) -> list[str]:
        return [*self.features, "default"] if self.uses_defaults else self.features


@dataclass(slots=True, eq=False)
class Target:
    """A crate of a package. `is_development` marks an example, a test or a benchmark."""

    name: str
    file: Path
    edition: int = 2021
    is_development: bool = False


@dataclass(slots=True, eq=False)
class Package:
    """One version of a package. One that is known only from a registry's index has no `folder`.

    `executables` holds the binaries, examples, tests and benchmarks. `metadata` holds the strings
    of the `[package]` table.
    """

    name: str
    version: Version
    source: Source
    features: dict[str, list[str]]
    dependencies: list[Dependency]
    folder: Path = field(default_factory=Path)
    metadata: dict[str, str] = field(default_factory=dict)
    is_proc_macro: bool = False
    lib: Target | None = None
    executables: list[Target] = field(default_factory=list)
    build_script: Target | None = None

    @property
    def targets(self) -> list[Target]:
        return [self.lib, *self.executables] if self.lib else self.executables

    @property
    def is_published(self) -> bool:
        """Whether it is a published crate or a checkout of one, and not just of the same name."""
        return self.source == CRATES_IO or "repository" in self.metadata

    def has_feature(self, name: str) -> bool:
        key = name.partition("/")[0].removesuffix("?")
        return name in (*self.features, "default") or any(d.key == key for d in self.dependencies)


@dataclass(frozen=True, slots=True)
class Unavailable:
    """A dependency on the package `name` that cannot be compiled, and the reason."""

    name: str
    reason: str


def crate_name(name: str) -> str:
    return name.replace("-", "_")
