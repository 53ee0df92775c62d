"""The reader of `Cargo.toml`: workspace inheritance, dependencies and target discovery."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rs2cu.errors import CompileError
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.cargo.files import Files, Toml, validating
from rs2cu.transpiler.cargo.packages import (
    CRATES_IO,
    MANIFEST,
    PATH,
    Dependency,
    DependencyKind,
    Package,
    Source,
    Target,
    crate_name,
)
from rs2cu.transpiler.cargo.semver import Requirement, Version

_SECTIONS: dict[str, DependencyKind] = {
    "dependencies": "normal",
    "dev-dependencies": "dev",
    "build-dependencies": "build",
}
_DEVELOPMENT_TARGETS = {"example": "examples", "test": "tests", "bench": "benches"}

NAMED_REGISTRY = "name:"
"""Starts the identity of a registry that is known only by its name in the configuration."""


class Manifests:
    """Reads each manifest once."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._packages: dict[tuple[Path, Source], Package | None] = {}

    def table(self, folder: Path) -> Toml:
        return self.files.toml(folder / MANIFEST)

    def package(self, folder: Path, source: Source = PATH) -> Package | None:
        """Return the package in a folder, or None for a virtual workspace."""
        key = disk.real(folder), source
        if key not in self._packages:
            with validating(key[0] / MANIFEST):
                self._packages[key] = self._read(*key)
        return self._packages[key]

    def readable(self, folder: Path, source: Source = PATH) -> Package | None:
        """Like `package`, but return None for a broken manifest."""
        with suppress(CompileError):
            return self.package(folder, source)
        return None

    def workspace_root(self, folder: Path) -> Path:
        """Return the folder of a package's workspace, which is its own if it is in none."""
        with validating(folder / MANIFEST):
            if written := self.table(folder).get("package", {}).get("workspace"):
                return self.files.join(folder, written)
            for root in self.files.ancestors(folder):
                table = self.table(root) if disk.is_file(root / MANIFEST) else {}
                if "workspace" in table and not self.is_excluded(folder, root):
                    return root
        return folder

    def is_excluded(self, folder: Path, root: Path) -> bool:
        def is_under(key: str) -> bool:
            paths = self.table(root)["workspace"].get(key, [])
            return any(folder.is_relative_to(self.files.join(root, path)) for path in paths)

        return is_under("exclude") and not is_under("members")

    def dependency(self, key: str, entry: str | Toml, folder: Path) -> Dependency:
        """Read one entry of a table of dependencies or patches."""
        entry = entry if isinstance(entry, dict) else {"version": entry}
        path, requirement, problem = entry.get("path"), Requirement(), ""
        try:
            if "version" in entry:
                requirement = Requirement.parse(str(entry["version"]))
        except ValueError as error:
            problem = f"{error}, in {folder / MANIFEST}"
        return Dependency(
            key,
            entry.get("package", key),
            PATH if path is not None else _remote_source(entry),
            requirement,
            self.files.join(folder, path) if isinstance(path, str) else path,
            list(entry.get("features", [])),
            _get(entry, "default-features", True),
            entry.get("optional", False),
            problem=problem,
        )

    def _read(self, folder: Path, source: Source) -> Package | None:
        table = self.table(folder)
        if "package" not in table and "project" not in table:
            return None
        # A published manifest has nothing left to inherit.
        root = folder if source.kind == "registry" else self.workspace_root(folder)
        workspace = self.table(root).get("workspace", {})
        metadata = _metadata(table["package" if "package" in table else "project"], workspace)
        package = Package(
            metadata["name"],
            _version(metadata.get("version", "")),
            source,
            {name: list(implied) for name, implied in table.get("features", {}).items()},
            [],
            folder,
            metadata,
        )
        for platform, tables in [("", table), *table.get("target", {}).items()]:
            for section, kind in _SECTIONS.items():
                for key, entry in _get(tables, section, {}).items():
                    is_inherited = isinstance(entry, dict) and entry.get("workspace")
                    if is_inherited and key in workspace.get("dependencies", {}):
                        dependency = self._inherit(key, entry, workspace, root)
                    else:
                        dependency = self.dependency(key, entry, folder)
                    # Outside the user's tree, a path means a package of the same source.
                    if dependency.folder and source is not PATH:
                        dependency = replace(dependency, source=source, folder=None)
                    package.dependencies.append(replace(dependency, kind=kind, platform=platform))
        _find_targets(package, table, self.files)
        return package

    def _inherit(self, key: str, entry: Toml, workspace: Toml, root: Path) -> Dependency:
        """A member can turn the workspace's default features on, but not off."""
        dependency = self.dependency(key, workspace["dependencies"][key], root)
        dependency.features += entry.get("features", [])
        dependency.uses_defaults |= _get(entry, "default-features", False)
        dependency.is_optional = entry.get("optional", False)
        return dependency


def _get(table: Toml, key: str, default: Any) -> Any:
    """Read a key that old manifests spell with underscores."""
    return table.get(key, table.get(key.replace("-", "_"), default))


def _version(text: str) -> Version:
    """A package that was never built by Cargo may have no version, or one such as `0.1`."""
    try:
        return Version.parse(text)
    except ValueError:
        numbers = [*re.findall("[0-9]{1,20}", text), "0", "0", "0"]
        return Version.parse(".".join(numbers[:3]))


def _remote_source(entry: Toml) -> Source:
    if "git" in entry:
        return Source.git(entry)
    if "registry-index" in entry:
        return Source.registry(entry["registry-index"])
    if "registry" in entry:
        return Source("registry", NAMED_REGISTRY + entry["registry"])
    return CRATES_IO


def _metadata(table: Toml, workspace: Toml) -> dict[str, str]:
    # A crate that was copied out of its workspace has no edition to inherit.
    inherited = {"edition": "2021"} | workspace.get("package", {})
    values = {
        key: inherited.get(key) if isinstance(value, dict) and value.get("workspace") else value
        for key, value in table.items()
    }
    if isinstance(authors := values.get("authors"), list):
        values["authors"] = ":".join(map(str, authors))
    return {key: str(value) for key, value in values.items() if type(value) in (str, int)}


def _find_targets(package: Package, table: Toml, files: Files) -> None:
    folder, settings = package.folder, table.get("package", {})
    edition = int(package.metadata.get("edition", 2015))

    def target(entry: Toml, is_development: bool = False) -> Target | None:
        file = folder / entry["path"]
        found = Target(crate_name(entry["name"]), file, int(entry.get("edition", edition)))
        return replace(found, is_development=is_development) if disk.is_file(file) else None

    lib = table.get("lib", {})
    if "lib" in table or settings.get("autolib", True):
        package.lib = target({"name": package.name, "path": "src/lib.rs"} | lib)
    package.is_proc_macro = bool(_get(lib, "proc-macro", False))
    if script := settings.get("build", True):
        path = "build.rs" if script is True else script
        if files.is_file(folder / path):
            package.build_script = target({"name": "build", "path": path})
    if package.source is not PATH:
        return
    for kind, subfolder in {"bin": "src/bin", **_DEVELOPMENT_TARGETS}.items():
        paths = {package.name: folder / "src/main.rs"} if kind == "bin" else {}
        paths |= {file.stem: file for file in disk.glob(folder / subfolder, "*.rs")}
        paths |= {file.parent.name: file for file in disk.glob(folder / subfolder, "*/main.rs")}
        named = [each for each in table.get(kind, []) if "name" in each]
        entries = [{"path": paths.get(each["name"], "")} | each for each in named]
        if kind != "bin" or settings.get("autobins", True):
            declared = [folder / entry["path"] for entry in entries]
            entries += [{"name": n, "path": p} for n, p in paths.items() if p not in declared]
        package.executables += filter(None, (target(entry, kind != "bin") for entry in entries))
