"""Implicit conversions, and the automatic dereferencing that they share with method calls."""

from __future__ import annotations

from collections.abc import Iterator

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check.builtin_traits import call_signature
from rs2cu.transpiler.check.context import Context
from rs2cu.transpiler.check.types import (
    NEVER,
    POINTERS,
    RAW_POINTERS,
    REFERENCES,
    Ty,
    is_unknown,
    make,
    pointer,
    resolve,
    shallow,
    show,
)
from rs2cu.transpiler.syntax import ast

MAX_DEREFS = 64
_POINTER_COERCIONS = {
    "refmut": POINTERS,
    "ref": ("ref", "ptr"),
    "ptrmut": RAW_POINTERS,
    "ptr": ("ptr",),
}


def demand(cx: Context, node: ast.Expr, wanted: Ty) -> tree.Expr:
    """Checks an expression at a place where it must have the type `wanted`."""
    return coerce(cx, cx.check(node, wanted), wanted)


def coerce(cx: Context, expr: tree.Expr, wanted: Ty) -> tree.Expr:
    converted = try_coerce(cx, expr, wanted)
    if converted is None:
        raise cx.mismatch(expr.type, wanted, expr.span)
    return converted


def try_coerce(cx: Context, expr: tree.Expr, wanted: Ty) -> tree.Expr | None:
    found, wanted = shallow(expr.type), shallow(wanted)
    if is_unknown(found):
        found, wanted = cx.settled(found), shallow(wanted)
    if found.kind == "never":
        if is_unknown(wanted):
            cx.pending.diverging.append(wanted)
        return tree.Cast(expr.span, wanted, expr)
    if found.kind in POINTERS and is_unknown(wanted):
        wanted = cx.settled(wanted)
    if found.kind == wanted.kind and cx.solver.unify(found, wanted):
        return expr
    if _converts(cx, found, wanted, expr.span):
        return tree.Cast(expr.span, wanted, expr)
    if found.kind in REFERENCES and wanted.kind in ("ref", found.kind):
        for place in dereferences(cx, tree.Deref(expr.span, found.args[0], expr)):
            if cx.solver.unify(place.type, wanted.args[0]):
                return borrow(cx, place, wanted.kind == "refmut")
        return None
    return expr if cx.solver.unify(found, wanted) else None


def _converts(cx: Context, found: Ty, wanted: Ty, span: Span) -> bool:
    """The coercions that change only how a value is typed: these need no call and no place."""
    if wanted.kind in _POINTER_COERCIONS.get(found.kind, ()):
        source, target = shallow(found.args[0]), shallow(wanted.args[0])
        if source.kind == "array" and target.kind == "slice":
            return cx.solver.unify(source.args[0], target.args[0])
        return cx.solver.unify(source, target)
    if found.kind in ("fndef", "closure") and wanted.kind == "fnptr":
        return cx.solver.unify(_as_pointer(cx, found, span), wanted)
    return False


def _as_pointer(cx: Context, function: Ty, span: Span) -> Ty:
    return make("fnptr", None, call_signature(cx.solver, function, span))


def borrow(cx: Context, place: tree.Expr, mutable: bool, raw: bool = False) -> tree.Expr:
    if mutable:
        cx.pending.writes.append((place, place.span, False))
    return tree.Borrow(place.span, pointer(place.type, mutable, raw), place, mutable)


def deref_target(cx: Context, ty: Ty, span: Span) -> Ty | None:
    """What a reference or a `Deref` type leads to."""
    if ty.kind in REFERENCES:
        return ty.args[0]
    if ty.kind not in ("adt", "param", "projection", "opaque"):
        return None
    if not cx.solver.may_hold(cx.items.implements("ops::Deref", ty), span):
        return None
    return cx.solver.normalize(cx.items.projection("ops::Deref", "Target", ty), span)


def dereferences(cx: Context, expr: tree.Expr) -> Iterator[tree.Expr]:
    """`expr`, `*expr`, `**expr` and so on, as far as they go. Raw pointers are not followed."""
    for _ in range(MAX_DEREFS):
        ty = cx.settled(expr.type)
        yield expr
        target = deref_target(cx, ty, expr.span)
        if target is None:
            return
        expr = tree.Deref(expr.span, target, expr)
    raise SourceError(f"dereferencing `{show(expr.type)}` never ends", expr.span)


class Join:
    """Finds the one type of several branches. A later one may widen what came before."""

    def __init__(self, cx: Context, expected: Ty | None) -> None:
        self._cx = cx
        self._type = self.expected = cx.expectation(expected)
        self._branches: list[tree.Cast] = []

    @property
    def type(self) -> Ty:
        return NEVER if self._type is None else self._type

    def add(self, expr: tree.Expr) -> tree.Expr:
        cx = self._cx
        if shallow(expr.type).kind != "never":
            if self._type is None:
                self._type = expr.type
            elif (converted := try_coerce(cx, expr, self._type)) is not None:
                expr = converted
            elif self.expected is not None or not self._widen(expr):
                raise cx.mismatch(expr.type, self._type, _value_span(expr))
        self._branches.append(tree.Cast(expr.span, self.type, expr))
        return self._branches[-1]

    def _widen(self, expr: tree.Expr) -> bool:
        cx, before, wider = self._cx, shallow(self.type), shallow(expr.type)
        if wider.kind in ("fndef", "closure"):
            wider = _as_pointer(cx, wider, expr.span)
        if not _converts(cx, before, wider, expr.span):
            return False
        self._type = wider
        return True

    def finish(self) -> Ty:
        for branch in self._branches:
            branch.type = self.type
        if all(shallow(branch.operand.type).kind == "never" for branch in self._branches):
            return NEVER
        return resolve(self.type)


def _value_span(expr: tree.Expr) -> Span:
    """Where a block's value comes from, which is where rustc reports its type."""
    while isinstance(expr, tree.Block) and expr.tail is not None:
        expr = expr.tail
    return expr.span
