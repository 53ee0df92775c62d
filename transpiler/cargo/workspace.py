"""A workspace: its members, and the settings that only its root manifest can make."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rs2cu.transpiler.base import disk
from rs2cu.transpiler.cargo.config import Config, merge
from rs2cu.transpiler.cargo.files import Toml, validating, variable_name
from rs2cu.transpiler.cargo.lockfile import Lockfile
from rs2cu.transpiler.cargo.manifest import NAMED_REGISTRY, Manifests
from rs2cu.transpiler.cargo.packages import MANIFEST, Dependency, Package, Source, canonical_url
from rs2cu.transpiler.cargo.platforms import Profile
from rs2cu.transpiler.cargo.semver import Requirement


class Workspace:
    """The workspace that `cargo` would use if it were run in `folder`."""

    def __init__(self, manifests: Manifests, folder: Path) -> None:
        self.manifests = manifests
        self.folder = folder
        self.root = manifests.workspace_root(folder)
        self.config = Config(manifests.files, folder)
        self._table = manifests.table(self.root)

    @cached_property
    def lockfile(self) -> Lockfile:
        return Lockfile(self.manifests.files, self.root)

    @cached_property
    def members(self) -> list[Package]:
        """The root package, the listed members, and their path dependencies inside the root."""
        manifests, root = self.manifests, self.root
        with validating(root / MANIFEST):
            folders = [root]
            for pattern in self._table.get("workspace", {}).get("members", []):
                is_glob = re.search(r"[*?[]", pattern)
                folders += disk.glob(root, pattern) if is_glob else [root / pattern]
            found: dict[Package, None] = {}
            for folder in map(disk.real, folders):
                is_excluded = folder != root and manifests.is_excluded(folder, root)
                package = None if is_excluded else manifests.readable(folder)
                if package is not None and package not in found:
                    found[package] = None
                    paths = (each.folder for each in package.dependencies if each.folder)
                    if "workspace" in self._table:
                        folders += (path for path in paths if path.is_relative_to(root))
        return list(found)

    @cached_property
    def resolver(self) -> int:
        """The version of the resolver, which follows the root package's edition by default."""
        package = self.manifests.readable(self.root)
        with validating(self.root / MANIFEST):
            metadata = package.metadata if package else {}
            edition = int(metadata.get("edition", 2015))
            default = metadata.get("resolver", 1 + (edition >= 2021) + (edition >= 2024))
            return int(self._table.get("workspace", {}).get("resolver", default))

    @cached_property
    def patches(self) -> list[tuple[str, Dependency]]:
        """Each patch, with the identity of the source that it applies to."""
        found = []
        with validating(self.root / MANIFEST):
            for table in (self.config.table, self._table):
                for name, entries in table.get("patch", {}).items():
                    source = Source.registry(name) if "/" in name else self.config.registry(name)
                    for key, entry in entries.items():
                        patch = self.manifests.dependency(key, entry, self.root)
                        found.append((source.identity, self.with_registry(patch)))
            for spec, entry in self._table.get("replace", {}).items():
                url, _, package = spec.rpartition("#")
                patch = self.manifests.dependency(re.split("[:@]", package)[0], entry, self.root)
                found.append((canonical_url(url) or "crates-io", patch))
        return found

    def with_registry(self, dependency: Dependency) -> Dependency:
        """Look up the registry of a dependency that names one."""
        name = dependency.source.identity.removeprefix(NAMED_REGISTRY)
        if name == dependency.source.identity:
            return dependency
        return replace(dependency, source=self.config.registry(name))

    def profile(self, package: Package) -> Profile:
        """Return the release profile, with the overrides for this package applied."""
        with validating(self.root / MANIFEST):
            tables = (each.get("profile", {}) for each in (self._table, self.config.table))
            release = merge(*(table.get("release", {}) for table in tables))
            for key in ("overflow-checks", "debug-assertions"):
                name = f"CARGO_PROFILE_RELEASE_{variable_name(key)}"
                if value := self.manifests.files.variable(name):
                    release[key] = value == "true"
            settings = release | self._overrides(release.get("package", {}), package)
            values = [settings.get(key, False) for key in ("overflow-checks", "debug-assertions")]
            if not all(isinstance(value, bool) for value in values):
                raise ValueError("`overflow-checks` and `debug-assertions` must be true or false")
            return Profile(*values)

    def _overrides(self, tables: Toml, package: Package) -> Toml:
        found = dict(tables["*"]) if "*" in tables and package not in self.members else {}
        for spec, table in tables.items():
            name, *version = re.split("[:@]", spec.rpartition("#")[2])
            wanted = Requirement.parse(f"={version[0]}") if version else Requirement()
            if name == package.name and wanted.matches(package.version):
                found |= table
        return found
