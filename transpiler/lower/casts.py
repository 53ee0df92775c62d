"""`as` and coercions. The two concrete types say what has to happen."""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check.types import POINTERS, UNSIZED
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.lower import access
from rs2cu.transpiler.lower import values as v
from rs2cu.transpiler.lower.builder import Builder
from rs2cu.typemap import types as cu


def lower_cast(b: Builder, expr: tree.Cast) -> ir.Expr:
    span, source, target = expr.span, b.type_of(expr.operand), b.type_of(expr)
    if isinstance(expr.operand, tree.Construct) and source.kind == "adt" and target.kind == "int":
        # No layout is needed, so an enum's own discriminants can say `Self::A as u8 + 1`.
        tag = b.machine.discriminant(source.head, expr.operand.variant)
        return v.cast(ir.Const(cu.I128, tag), b.machine_of(expr))
    value = b.value(expr.operand)
    if source == target:
        return value
    machine = b.machine_of(expr)
    if source.kind == "never":
        return access.undefined(machine)
    if source.kind in ("fndef", "closure"):
        if source.kind == "closure" and source.head.captures:
            message = "a closure that captures variables cannot become a function pointer"
            raise SourceError(message, span)
        return v.cast(b.unit.function_pointer(source, b.instance, span), machine)
    if source.kind == "adt":
        if isinstance(value, ir.Aggregate) and value.variant is not None:
            tag = b.machine.discriminant(source.head, value.variant)
            return v.cast(ir.Const(cu.I128, tag), machine)
        return v.cast(access.discriminant(b, access.hold(b, value, source, span)), machine)
    if source.kind in POINTERS and target.kind in POINTERS:
        thin = b.machine.thin_pointer(target, span)
        place = access.pointee(b, value, source.args[0], span)
        is_array = source.args[0].kind == "array"
        if target.args[0].kind in UNSIZED:
            data = v.cast(access.first_element(b, place, span, thin.const), thin)
            return ir.Aggregate(machine, [data, access.length_of(place)])
        if place.data is not None or (is_array and source.args[0].args[0] == target.args[0]):
            return v.cast(access.first_element(b, place, span, thin.const), thin)
    return v.cast(value, machine)
