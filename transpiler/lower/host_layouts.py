"""Keeps the layout of enums that the host can see, and refuses the casts that would expose it.

An enum that crosses to the host has the layout of its NumPy dtype, with a tag even where rustc
would use a niche. It has that layout everywhere in the kernel. Ordinary code cannot tell, but a
cast can:

    let parts: &Parts = transmute(&found);    // `found` is an `Option<Parts>` from the host
"""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.types import Ty, show
from rs2cu.transpiler.lower.builder import Builder


def is_untyped(ty: Ty) -> bool:
    """Whether memory of this type may well hold values of any other."""
    element = ty.element if isinstance(ty, rs.Array | rs.Slice) else ty
    return element in (rs.U8, rs.UNIT) or rs.library_name(element) == "c_void"


def verify_cast(b: Builder, source: Ty | None, target: Ty, span: Span) -> None:
    """Checks a reinterpretation of memory in the user's code. No `source` means a bare address."""
    if span.file.is_library:
        return
    while isinstance(source, rs.Pointer) and isinstance(target, rs.Pointer):
        source, target = source.pointee, target.pointee
    if source is None or is_untyped(source):
        # The host may have filled that memory by the target's dtype.
        if source is None or b.unit.takes_untyped_memory:
            b.layouts.export(target, span)
        return
    if target == rs.UNIT or rs.library_name(target) == "c_void":
        return
    differing = b.layouts.kept_tags(source, span) ^ b.layouts.kept_tags(target, span)
    if differing:
        enum = min(map(show, differing))
        raise Unsupported(
            f"cannot reinterpret `{show(source)}` as `{show(target)}`: the host can see `{enum}`, "
            "so it has a tag here that rustc would fold into its data",
            span,
            help="convert the value with `match`, or pass the host a type of its own",
        )
