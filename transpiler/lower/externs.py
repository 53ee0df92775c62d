"""Links `extern` declarations of libdevice and LLVM functions to their library definitions."""

from __future__ import annotations

from collections.abc import Sequence

from rs2cu.errors import InternalError
from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.types import Ty, show
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.lower import values as v
from rs2cu.transpiler.lower.builder import Builder
from rs2cu.transpiler.resolve.defs import FnDef
from rs2cu.transpiler.syntax.attributes import string_value
from rs2cu.typemap import types as cu

_MODULES = {"__nv_": "core::gpu::libdevice", "llvm.": "core::gpu::llvm"}


def linked_function(b: Builder, declared: FnDef, span: Span) -> FnDef:
    """The library function that a declaration links to, which has a compatible signature."""
    attribute = declared.node.attribute("link_name")
    symbol = (string_value(attribute.args) if attribute else None) or declared.name
    prefix = next(filter(symbol.startswith, _MODULES), None)
    if prefix is None:
        hint = "kernels can call Rust functions, libdevice (`__nv_*`) and `llvm.*` intrinsics"
        raise Unsupported(f"`{declared.name}` is defined outside Rust", span, help=hint)
    path = f"{_MODULES[prefix]}::{symbol.removeprefix(prefix).replace('.', '_')}"
    try:
        found = b.items.resolver.library(path, "value")
    except InternalError:
        found = None
    if not isinstance(found, FnDef) or not found.node.visibility:
        hint = "docs/guide/nvptx.md lists those that are"
        raise Unsupported(f"the device function `{symbol}` is not supported", span, help=hint)
    actual = b.items.signature(found)
    written = [b.mono.normalize(ty, span) for ty in b.items.signature(declared)]
    if len(actual) != len(written) or not all(
        _is_alike(b, *pair, span) for pair in zip(actual, written, strict=True)
    ):
        wanted = f"fn({', '.join(map(show, actual[:-1]))}) -> {show(actual[-1])}"
        raise SourceError(f"`{symbol}` has the signature `{wanted}`", declared.node.span)
    return found


def _is_alike(b: Builder, actual: Ty, written: Ty, span: Span) -> bool:
    """Whether two types agree for LLVM, whose integers have no sign and pointers no pointee."""
    ours, theirs = b.layouts.sized(actual, span), b.layouts.sized(written, span)
    if isinstance(actual, rs.Int) and isinstance(written, rs.Int):
        return ours.size == theirs.size
    if isinstance(actual, rs.Pointer):
        return isinstance(theirs, cu.Pointer)
    return ours is theirs


def converted(
    b: Builder, values: Sequence[ir.Expr], types: Sequence[Ty], span: Span
) -> list[ir.Expr]:
    """Casts values to the types that the other side of the call declares."""
    machines = [b.layouts.sized(b.mono.normalize(ty, span), span) for ty in types]
    return [v.cast(value, machine) for value, machine in zip(values, machines, strict=True)]
