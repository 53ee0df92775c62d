"""Chooses the dialect of a source, from the crates that its attributes and imports name.

A dialect adds one row to `DIALECTS`. Its module is imported only once it is chosen.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from rs2cu.errors import CompileError
from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.base.source import SourceFile
from rs2cu.transpiler.dialects.base import Dialect, is_marked
from rs2cu.transpiler.resolve.defs import FnDef, ItemDef, Module
from rs2cu.transpiler.resolve.resolver import Resolver
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.kernel_marks import ABIS


@dataclass(frozen=True, slots=True)
class Row:
    """`where` is the dialect's class within this package. Naming one of `crates` selects it."""

    where: str
    crates: tuple[str, ...] = ()

    def load(self) -> type[Dialect]:
        module, _, name = self.where.rpartition(".")
        found: type[Dialect] = getattr(import_module(f"{__package__}.{module}"), name)
        return found


DIALECTS = {
    "cuda_device": Row("oxide.Oxide", ("cuda_device", "cuda_host")),
    "cuda_std": Row("cuda_std.CudaStd", ("cuda_std", "cuda_std_macros")),
    "rust_cuda": Row("rust_cuda.RustCuda", ("rust_cuda",)),
    "cutile": Row("cutile.dialect.CuTile", ("cutile", "cutile_macro")),
    "nvptx": Row("nvptx.Nvptx"),
    "plain": Row("plain.Plain"),
    "ringkernel": Row("ringkernel.dialect.RingKernel"),
}


def open_source(source: Path | SourceFile, options: Options) -> Dialect:
    name, resolver = options.dialect, None
    if name is None:
        resolver = Resolver(source, options)
        name = _detect(resolver)
    elif name not in DIALECTS:
        raise CompileError(f"unknown dialect `{name}`; choose from {', '.join(DIALECTS)}")
    dialect = DIALECTS[name].load()
    if resolver is None or not dialect.device_cfg:
        resolver = Resolver(source, options, device_cfg=dialect.device_cfg)
    return dialect(resolver)


def _detect(resolver: Resolver) -> str:
    """The crate that a kernel's own mark comes from counts before any import."""
    marked = [f for f in resolver.user_items() if isinstance(f, FnDef) and is_marked(f)]
    for crates in (_marking_crates(resolver, marked), _imported_crates(resolver)):
        named = set(crates)
        for name, row in DIALECTS.items():
            if named.intersection(row.crates):
                return name
    if any(function.node.abi in ABIS for function in marked):
        return "nvptx"
    return "plain" if marked else "ringkernel"


def _marking_crates(resolver: Resolver, marked: list[FnDef]) -> Iterator[str]:
    for function in marked:
        if (attribute := function.node.attribute("kernel")) is None:
            continue
        if len(attribute.path.segments) > 1:
            yield _crate_of(resolver, attribute.path, function.module)
        with suppress(Diagnostic):
            macro, _ = resolver.resolve(attribute.path, function.module, "macro")
            if isinstance(macro, ItemDef):
                yield macro.module.crate.name


def _imported_crates(resolver: Resolver) -> Iterator[str]:
    paths = [use.path for use in resolver.user_imports() if use.path.segments]
    for path in {path.segments[0].ident.name: path for path in paths}.values():
        yield _crate_of(resolver, path, resolver.root)


def _crate_of(resolver: Resolver, path: ast.Path, scope: Module) -> str:
    """The crate that a path starts in, under its own name if the manifest renames it."""
    first = path.segments[0].ident
    with suppress(Diagnostic):
        if isinstance(found := resolver.lookup(first, scope, "type"), Module):
            return found.crate.name if found.crate.is_library else ""
    return first.name
