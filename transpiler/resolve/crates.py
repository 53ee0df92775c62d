"""The crates of a program: their configuration, their files and their extern preludes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from rs2cu.errors import CompileError
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.base.reading import read_source, source_from_text
from rs2cu.transpiler.base.source import SourceFile, Span
from rs2cu.transpiler.expand.cfg import Cfg
from rs2cu.transpiler.expand.expander import Expander
from rs2cu.transpiler.resolve.defs import Crate, MacroDef, Module
from rs2cu.transpiler.resolve.library import Setting, shared_library, target_settings
from rs2cu.transpiler.resolve.manifest import (
    MANIFEST,
    Dependency,
    Manifests,
    Package,
    Target,
    crate_name,
)
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.parser import tokenize

_CAPABILITIES = (35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 120)


@dataclass(slots=True, eq=False)
class Unit:
    """A compilation unit: one crate with one set of features.

    `build` holds the features of this crate and its dependencies. `exported` holds the
    `#[macro_export]` macros seen so far.
    """

    root: Module
    file: Path
    expander: Expander
    package: Package | None = None
    build: dict[Package, set[str]] = field(default_factory=dict)
    recursion_limit: int = 128
    exported: dict[str, MacroDef] = field(default_factory=dict)
    externs: dict[str, Unit | str | None] = field(default_factory=dict)


class Crates:
    def __init__(self, options: Options, device: bool, library_folder: Path) -> None:
        self.library = shared_library(library_folder, device)
        self.manifests = Manifests(self._applies)
        self.units: dict[Crate, Unit] = {}
        self._requested = ("default",) if options.features is None else options.features
        self._settings = target_settings(device) + [_setting(text) for text in options.cfg]
        if device:
            self._settings += _capabilities(self._settings)
        self._triple = "nvptx64-nvidia-cuda" if device else "x86_64-unknown-linux-gnu"
        self._by_file: dict[tuple[Path, frozenset[str]], Unit] = {}
        self._sources: dict[Path, SourceFile] = {}

    @property
    def files(self) -> list[SourceFile]:
        """The user's files that have been read so far."""
        users = [unit for crate, unit in self.units.items() if not crate.is_library]
        included = [file for unit in users for file in unit.expander.files]
        return list(dict.fromkeys([*self._sources.values(), *included]))

    def read(self, path: Path) -> SourceFile:
        """Read a file once. It keeps the spelling of the path that first reached it."""
        key = disk.real(path)
        if key not in self._sources:
            self._sources[key] = read_source(path)
        return self._sources[key]

    def provide(self, source: SourceFile) -> None:
        """Use `source` in place of the file at its path."""
        self._sources[disk.real(source.path)] = source

    def parse(self, path: Path, crate: Crate) -> ast.File:
        if crate.is_library:
            return self.library.parse(path)
        return self.units[crate].expander.parser.file(self.read(path))

    def library_unit(self, name: str) -> Unit | None:
        crate = self.library.crate(name)
        if crate is None:
            return None
        if crate not in self.units:
            file = self.library.folder / crate.name / "lib.rs"
            self.units[crate] = Unit(Module(crate.name, crate, None), file, self.library.expander)
        return self.units[crate]

    def root_unit(self, target: Target, package: Package | None) -> Unit:
        """Return a crate that the user asked for, with the requested features."""
        build = self.manifests.features(package, self._requested) if package else {}
        return self._unit(target, package, build)

    def extern(self, unit: Unit, name: str) -> Unit | str | None:
        """Return the crate that `unit` calls `name`, or the reason why it cannot be read."""
        if name not in unit.externs:
            unit.externs[name] = self._declared(unit, name) or self.library_unit(name)
        return unit.externs[name]

    def is_declared(self, unit: Unit, name: str) -> bool:
        """Whether rustc's extern prelude would have a crate of this name too."""
        dependencies = unit.package.dependencies if unit.package else []
        return name in ("core", "std") or any(crate_name(d.key) == name for d in dependencies)

    def _unit(
        self, target: Target, package: Package | None, build: dict[Package, set[str]]
    ) -> Unit:
        features = build[package] if package else set(self._requested) - {"default"}
        key = disk.real(target.file), frozenset(features)
        if key not in self._by_file:
            crate = Crate(target.name, False, package.edition if package else 2021)
            cfg = Cfg([*self._settings, *(("feature", name) for name in sorted(features))])
            root = Module(target.name, crate, None)
            unit = Unit(root, target.file, Expander(cfg, crate.edition), package, build)
            self._by_file[key] = self.units[crate] = unit
        return self._by_file[key]

    def _declared(self, unit: Unit, name: str) -> Unit | str | None:
        package = unit.package
        if package is None:
            return None
        # Crates that `std` itself uses list `core` as an optional dependency.
        for dependency in package.dependencies if name not in ("core", "std") else ():
            if name == self._extern_name(dependency):
                known = self.library_unit(crate_name(dependency.package))
                return known or self._path_dependency(unit, dependency)
        if package.lib and package.lib.name == name and package.lib.file != unit.file:
            return self.library_unit(name) or self._unit(package.lib, package, unit.build)
        return None

    def _extern_name(self, dependency: Dependency) -> str:
        if dependency.folder and dependency.key == dependency.package:
            package = self.manifests.readable(dependency.folder)
            if package and package.lib:
                return package.lib.name
        return crate_name(dependency.key)

    def _path_dependency(self, unit: Unit, dependency: Dependency) -> Unit | str:
        if dependency.folder is None:
            return "it is not a path dependency, and rs2cu does not download crates"
        try:
            package = self.manifests.package(dependency.folder)
        except CompileError as error:
            return error.message
        if package is None or package.lib is None:
            return f"{dependency.folder} has no library target"
        if package.is_proc_macro:
            return "it holds procedural macros, which rs2cu never runs"
        build = unit.build
        if package not in build:
            asked = [*dependency.features, *(["default"] if dependency.uses_defaults else [])]
            build = {**self.manifests.features(package, asked), **build}
        return self._unit(package.lib, package, build)

    def _applies(self, platform: str) -> bool:
        if not platform.startswith("cfg("):
            return platform == self._triple
        source = source_from_text(platform.removeprefix("cfg(").removesuffix(")"), MANIFEST)
        try:
            return Cfg(self._settings).holds(tokenize(source), Span(source, 0, len(source.data)))
        except Diagnostic as error:
            raise ValueError(f"{error.message}, in `{platform}`") from None


def _capabilities(settings: list[Setting]) -> list[Setting]:
    """Enable `compute_NN` for the target and every older GPU, as Rust-CUDA does.

    The target is the oldest GPU that the output builds for, unless the user names a newer one.
    """
    named = (re.match(r"compute_(\d+)", v or "") for key, v in settings if key == "target_feature")
    newest = max([75, *(int(match[1]) for match in named if match)])
    return [("target_feature", f"compute_{n}") for n in _CAPABILITIES if n <= newest]


def _setting(text: str) -> Setting:
    name, equals, value = text.partition("=")
    return name.strip(), value.strip().strip('"') if equals else None
