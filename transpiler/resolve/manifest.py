"""What `Cargo.toml` files say: packages, their targets, their dependencies and their features.

Only manifests on disk are read. A dependency from a registry or from git is known by name alone.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rs2cu.errors import CompileError
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.base.reading import read_text

MANIFEST = "Cargo.toml"
_Toml = dict[str, Any]


@dataclass(slots=True, eq=False)
class Dependency:
    """`key` is its name in the manifest. One that is not `in_build`, such as a dev-dependency,
    can be named but turns on no features."""

    key: str
    package: str
    folder: Path | None
    features: list[str]
    uses_defaults: bool
    is_optional: bool
    in_build: bool


@dataclass(slots=True, eq=False)
class Target:
    name: str
    file: Path


@dataclass(slots=True, eq=False)
class Package:
    """`extras` are the examples, tests and benchmarks."""

    name: str
    edition: int
    features: dict[str, list[str]]
    is_proc_macro: bool = False
    lib: Target | None = None
    bins: list[Target] = field(default_factory=list)
    extras: list[Target] = field(default_factory=list)
    dependencies: list[Dependency] = field(default_factory=list)

    def has_feature(self, name: str) -> bool:
        key = name.partition("/")[0].removesuffix("?")
        return name in (*self.features, "default") or any(d.key == key for d in self.dependencies)


def crate_name(name: str) -> str:
    return name.replace("-", "_")


class Manifests:
    """Reads each manifest once. `applies` tells whether a `[target.X]` table is for this build."""

    def __init__(self, applies: Callable[[str], bool]) -> None:
        self._applies = applies
        self._tables: dict[Path, _Toml] = {}
        self._packages: dict[Path, Package | None] = {}

    def package(self, folder: Path) -> Package | None:
        """None for a workspace that is not a package too."""
        folder = disk.real(folder)
        if folder not in self._packages:
            try:
                self._packages[folder] = self._read_package(folder)
            except (TypeError, ValueError, KeyError, AttributeError) as error:
                raise _malformed(folder, error) from None
        return self._packages[folder]

    def members(self, folder: Path) -> list[Package]:
        """The folder's own package, then the members of the workspace that it heads."""
        folder = disk.real(folder)
        workspace = self._table(folder).get("workspace", {})
        try:
            excluded = [disk.real(folder / path) for path in workspace.get("exclude", [])]
            folders = [
                member
                for pattern in workspace.get("members", [])
                for member in (disk.glob(folder, pattern) if "*" in pattern else [folder / pattern])
                if disk.is_file(member / MANIFEST) and disk.real(member) not in excluded
            ]
        except (TypeError, ValueError, AttributeError, NotImplementedError) as error:
            raise _malformed(folder, error) from None
        packages = [self.package(folder), *map(self.readable, folders)]
        return [package for package in dict.fromkeys(packages) if package is not None]

    def readable(self, folder: Path) -> Package | None:
        """A broken manifest matters only once something names its crate."""
        try:
            return self.package(folder)
        except CompileError:
            return None

    def enclosing(self, file: Path) -> Package | None:
        folder = next((f for f in disk.real(file).parents if disk.is_file(f / MANIFEST)), None)
        return self.readable(folder) if folder else None

    def features(self, root: Package, requested: Iterable[str]) -> dict[Package, set[str]]:
        """The features of `root` and of its path dependencies, unified as Cargo unifies them."""
        enabled: dict[Package, set[str]] = {root: set(requested)}
        active: set[Dependency] = set()
        size = -1
        while size != (size := len(active) + sum(1 + len(names) for names in enabled.values())):
            for package, names in list(enabled.items()):
                for name in list(names):
                    names.update(package.features.get(name, []))
                for dependency in package.dependencies:
                    if dependency.in_build and _is_active(dependency, package, names):
                        active.add(dependency)
                        found = self.readable(dependency.folder) if dependency.folder else None
                        if found is not None:
                            enabled.setdefault(found, set()).update(_asked(dependency, names))
        return {
            package: {
                name
                for name in names
                if "/" not in name and ":" not in name
                if name != "default" or name in package.features
            }
            for package, names in enabled.items()
        }

    def _table(self, folder: Path) -> _Toml:
        if folder not in self._tables:
            path = folder / MANIFEST
            try:
                self._tables[folder] = tomllib.loads(read_text(path))
            except (ValueError, RecursionError) as error:
                place = re.search(r"line (\d+), column (\d+)", str(error))
                line, column = map(int, place.groups()) if place else (0, 0)
                message = f"{path} is not valid TOML: {error}"
                raise CompileError(message, path=str(path), line=line, column=column) from None
        return self._tables[folder]

    def _workspace_folder(self, folder: Path) -> Path:
        table = self._table(folder)
        if "workspace" in table["package"]:
            return disk.real(Path(folder, table["package"]["workspace"]))
        for candidate in (folder, *folder.parents):
            if disk.is_file(candidate / MANIFEST) and "workspace" in self._table(candidate):
                return candidate
        return folder

    def _read_package(self, folder: Path) -> Package | None:
        table = self._table(folder)
        if "package" not in table:
            return None
        home = self._workspace_folder(folder)
        workspace = self._table(home).get("workspace", {})
        edition = table["package"].get("edition", "2015")
        if isinstance(edition, dict):
            # A crate that was copied out of its workspace has nothing to inherit.
            edition = workspace.get("package", {}).get("edition", "2021")
        features = {name: list(more) for name, more in table.get("features", {}).items()}
        package = Package(table["package"]["name"], int(edition), features)
        _find_targets(package, table, folder)
        patches = {
            name: home / patch["path"]
            for source in self._table(home).get("patch", {}).values()
            for name, patch in source.items()
            if "path" in patch
        }
        sections = [(table, True)]
        sections += [(part, self._applies(spec)) for spec, part in table.get("target", {}).items()]
        for section, applies in sections:
            for kind in ("dependencies", "dev-dependencies"):
                for key, entry in section.get(kind, {}).items():
                    inherited = workspace.get("dependencies", {}).get(key, "")
                    dependency = _dependency(key, entry, folder, inherited, home)
                    dependency.in_build = applies and kind == "dependencies"
                    dependency.folder = dependency.folder or patches.get(dependency.package)
                    package.dependencies.append(dependency)
        package.dependencies.sort(key=lambda dependency: not dependency.in_build)
        return package


def _malformed(folder: Path, error: Exception) -> CompileError:
    path = folder / MANIFEST
    reason = f"{error} is missing" if isinstance(error, KeyError) else error
    return CompileError(f"{path} is not a valid manifest: {reason}", path=str(path))


def _dependency(key: str, entry: Any, folder: Path, inherited: Any, home: Path) -> Dependency:
    own = entry if isinstance(entry, dict) else {}
    base = inherited if own.get("workspace") and isinstance(inherited, dict) else {}
    merged = {**base, **own}
    return Dependency(
        key,
        package=merged.get("package", key),
        folder=(folder if "path" in own else home) / merged["path"] if "path" in merged else None,
        features=[*base.get("features", []), *own.get("features", [])],
        uses_defaults=merged.get("default-features", merged.get("default_features", True)),
        is_optional=merged.get("optional", False),
        in_build=True,
    )


def _is_active(dependency: Dependency, package: Package, names: set[str]) -> bool:
    """Also turns on the implicit feature of an optional dependency, which `key/feature` implies."""
    if not dependency.is_optional:
        return True
    key = dependency.key
    if any(name.startswith(f"{key}/") for name in names):
        is_hidden = any(f"dep:{key}" in more for more in package.features.values())
        if key in package.features or not is_hidden:
            names.add(key)
        return True
    return f"dep:{key}" in names or (key in names and key not in package.features)


def _asked(dependency: Dependency, names: set[str]) -> list[str]:
    prefixes = (f"{dependency.key}/", f"{dependency.key}?/")
    forwarded = [name.partition("/")[2] for name in names if name.startswith(prefixes)]
    return [*dependency.features, *forwarded, *(["default"] if dependency.uses_defaults else [])]


def _find_targets(package: Package, table: _Toml, folder: Path) -> None:
    lib = table.get("lib", {})
    file = folder / lib.get("path", "src/lib.rs")
    if disk.is_file(file):
        package.lib = Target(crate_name(lib.get("name", package.name)), file)
        package.is_proc_macro = bool(lib.get("proc-macro") or lib.get("proc_macro"))
    main = folder / "src/main.rs"
    found = [Target(crate_name(package.name), main)] if disk.is_file(main) else []
    found += _discover(folder / "src/bin")
    if not table["package"].get("autobins", True):
        named = [crate_name(entry.get("name", "")) for entry in table.get("bin", [])]
        found = [target for target in found if target.name in named]
    package.bins = _with_declared(found, table.get("bin", []), folder)
    for kind, plural in (("example", "examples"), ("test", "tests"), ("bench", "benches")):
        package.extras += _with_declared(_discover(folder / plural), table.get(kind, []), folder)


def _discover(folder: Path) -> list[Target]:
    files = [Target(crate_name(file.stem), file) for file in disk.glob(folder, "*.rs")]
    mains = disk.glob(folder, "*/main.rs")
    return files + [Target(crate_name(file.parent.name), file) for file in mains]


def _with_declared(found: list[Target], entries: list[_Toml], folder: Path) -> list[Target]:
    declared = [
        Target(crate_name(entry["name"]), folder / entry["path"])
        for entry in entries
        if "path" in entry and disk.is_file(folder / entry["path"])
    ]
    files = [target.file for target in declared]
    return declared + [target for target in found if target.file not in files]
