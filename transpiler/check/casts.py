"""`as`. A cast is judged after inference, since it tells nothing about its operand's type."""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check.coerce import try_coerce
from rs2cu.transpiler.check.context import Context
from rs2cu.transpiler.check.fields import adt_kind
from rs2cu.transpiler.check.types import (
    RAW_POINTERS,
    REFERENCES,
    U8,
    UNSIZED,
    Ty,
    is_integer,
    is_unknown,
    make,
    number_class,
    shallow,
    show,
)
from rs2cu.transpiler.syntax import ast


def check_cast(cx: Context, node: ast.Cast, expected: Ty | None) -> tree.Expr:
    target = cx.type(node.type)
    operand = cx.check(node.operand, make("hint", None, (target,)))
    source = shallow(operand.type)
    if source.kind in REFERENCES or source.kind in ("fndef", "closure", "never"):
        converted = None if is_unknown(shallow(target)) else try_coerce(cx, operand, target)
        if converted is not None:
            return tree.Cast(node.span, target, converted)
    cast = tree.Cast(node.span, target, operand)
    cx.pending.casts.append(cast)
    return cast


def verify_cast(cx: Context, cast: tree.Cast) -> None:
    converted = try_coerce(cx, cast.operand, cast.type)
    if converted is not None:
        cast.operand = converted
        return
    source = cx.known(cast.operand.type, cast.span)
    target = cx.known(cast.type, cast.span)
    if not _is_valid(cx, source, target):
        hint = "compare with zero instead" if target.kind == "bool" and number_class(source) else ""
        message = f"casting `{show(source)}` as `{show(target)}` is invalid"
        raise SourceError(message, cast.span, help=hint)


def _is_valid(cx: Context, source: Ty, target: Ty) -> bool:
    if number_class(source) and number_class(target):
        return True
    if is_integer(target):
        if adt_kind(source) == "enum":
            return all(not variant.node.fields for variant in source.head.variants)
        return source.kind in ("bool", "char", "fndef", "fnptr") or _is_thin(source)
    if target.kind == "char":
        return source == U8
    if target.kind not in RAW_POINTERS:
        return False
    if source.kind in RAW_POINTERS:
        return _is_thin(target) or not _is_thin(source)
    if source.kind in REFERENCES and (array := shallow(source.args[0])).kind == "array":
        keeps_const = source.kind == "refmut" or target.kind == "ptr"
        return keeps_const and cx.solver.unify(array.args[0], target.args[0])
    return _is_thin(target) and (is_integer(source) or source.kind in ("fndef", "fnptr"))


def _is_thin(ty: Ty) -> bool:
    return ty.kind in RAW_POINTERS and shallow(ty.args[0]).kind not in UNSIZED
