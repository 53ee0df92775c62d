"""Mutability checking for assignments and mutable borrows."""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.context import Context
from rs2cu.transpiler.check.types import resolve, show


def verify_write(cx: Context, place: tree.Expr, span: Span, is_assignment: bool) -> None:
    if is_assignment and isinstance(place, tree.VarRef):
        variable = place.variable
        if not variable.mutable and not variable.deferred:
            hint = f"declare it as `mut {variable.name}`"
            message = f"cannot assign twice to immutable variable `{variable.name}`"
            raise SourceError(message, span, help=hint)
        return
    reason = _why_immutable(cx, place, through_mut=False)
    if reason is not None:
        text = " ".join(place.span.text.split())
        action = f"assign to `{text}`" if is_assignment else f"change `{text}`"
        raise SourceError(f"cannot {action}, {reason[0]}", span, help=reason[1])


def _why_immutable(cx: Context, place: tree.Expr, through_mut: bool) -> tuple[str, str] | None:
    """The reason why a place is immutable and a hint, or None if it is mutable. `through_mut` says
    that it is reached through a `&mut`, so its variable need not be `mut`."""
    match place:
        case tree.VarRef(variable=variable) if not (variable.mutable or through_mut):
            return (
                f"as `{variable.name}` is not declared as mutable",
                f"write `mut {variable.name}`",
            )
        case tree.StaticRef(item=item) if not item.node.mutable:
            return f"as `{item.name}` is an immutable static", "use `static mut` or an atomic"
        case tree.Field():
            return _why_immutable(cx, place.base, through_mut)
        case tree.Index():
            base, key = resolve(place.base.type), resolve(place.index.type)
            if not isinstance(base, rs.Array | rs.Slice) and not cx.may_implement(
                place.span, "ops::IndexMut", base, key
            ):
                return f"as `{show(base)}` does not implement `IndexMut`", ""
            return _why_immutable(cx, place.base, through_mut)
        case tree.Deref():
            base = resolve(place.base.type)
            match base:
                case rs.Ref(mutable=False):
                    return "which is behind a `&` reference", "make that a `&mut` reference"
                case rs.Ref():
                    return _why_immutable(cx, place.base, through_mut=True)
                case rs.RawPtr(mutable=False):
                    return "which is behind a `*const` pointer", "make that a `*mut` pointer"
                case rs.RawPtr():
                    return None
            if not cx.may_implement(place.span, "ops::DerefMut", base):
                return f"as `{show(base)}` does not implement `DerefMut`", ""
            return _why_immutable(cx, place.base, through_mut)
    return None
