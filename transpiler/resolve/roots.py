"""Root modules: from the path that the user gave to the modules that hold the program."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from rs2cu.errors import CompileError
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.base.source import SourceFile
from rs2cu.transpiler.resolve.defs import Module
from rs2cu.transpiler.resolve.lookup import NameLookup
from rs2cu.transpiler.resolve.manifest import MANIFEST, Package, Target, crate_name

_ROOT_FILES = (MANIFEST, "lib.rs", "main.rs", "mod.rs", "src/lib.rs", "src/main.rs")


def open_source(
    names: NameLookup, source: Path | SourceFile, features: Sequence[str]
) -> list[Module]:
    """Return a file's module, or the crate root of each library and binary in a workspace."""
    if isinstance(source, SourceFile):
        names.crates.provide(source)
        return [_standalone_file(names, Path(source.path), None)]
    if source.name == MANIFEST:
        return _open_manifest(names, source.parent, features)
    if not disk.is_dir(source):
        return [_open_file(names, source)]
    for name in _ROOT_FILES:
        if disk.is_file(source / name):
            return open_source(names, source / name, features)
    message = f"{source} is not a crate: it has no {MANIFEST}, lib.rs or main.rs"
    raise CompileError(message, path=str(source))


def _open_manifest(names: NameLookup, folder: Path, features: Sequence[str]) -> list[Module]:
    path = str(folder / MANIFEST)
    packages = names.crates.manifests.members(folder)
    for feature in features:
        if not any(package.has_feature(feature) for package in packages):
            raise CompileError(f"{path} has no feature `{feature}`", path=path)
    roots = [
        names.crates.root_unit(target, package).root
        for package in packages
        for target in (package.lib, *package.bins)
        if target is not None and not package.is_proc_macro
    ]
    if not roots:
        raise CompileError(f"{path} has no library or binary target", path=path)
    return roots


def _open_file(names: NameLookup, file: Path) -> Module:
    names.crates.read(file)
    package = names.crates.manifests.enclosing(file)
    if package is None:
        return _standalone_file(names, file, None)
    real = disk.real(file)
    targets = [target for target in (package.lib, *package.bins, *package.extras) if target]
    for target in targets:
        if disk.real(target.file) == real:
            return names.crates.root_unit(target, package).root
    for target in targets:
        if real.is_relative_to(disk.real(target.file).parent):
            found = _find_module(names, names.crates.root_unit(target, package).root, real)
            if found is not None:
                return found
    return _standalone_file(names, file, package)


def _standalone_file(names: NameLookup, file: Path, package: Package | None) -> Module:
    name = crate_name(file.stem)
    root = names.crates.root_unit(
        Target(name if name.isidentifier() else "crate", file), package
    ).root
    names.modules.table(root)
    return root


def _find_module(names: NameLookup, root: Module, file: Path) -> Module | None:
    """Find the module of a file, first trying modules that are named like its folders."""
    likely, unlikely = [root], list[Module]()
    while likely or unlikely:
        for child in names.table((likely or unlikely).pop()).children():
            path = names.modules.file_of(child)
            if path is not None and disk.real(path) == file:
                return child
            (likely if child.name in file.parts else unlikely).append(child)
    return None
