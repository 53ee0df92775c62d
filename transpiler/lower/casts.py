"""Lowers `as` casts and coercions. The concrete source and target types select the operation."""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.lower import access
from rs2cu.transpiler.lower import values as v
from rs2cu.transpiler.lower.builder import Builder
from rs2cu.transpiler.lower.host_layouts import verify_cast
from rs2cu.typemap import types as cu


def lower_cast(b: Builder, expr: tree.Cast) -> ir.Expr:
    span, source, target = expr.span, b.type_of(expr.operand), b.type_of(expr)
    if (
        isinstance(expr.operand, tree.Construct)
        and isinstance(source, rs.Adt)
        and isinstance(target, rs.Int)
    ):
        # No layout is needed, so an enum's own discriminants can say `Self::A as u8 + 1`.
        tag = b.layouts.discriminant(source, expr.operand.variant)
        return v.cast(ir.Const(cu.I128, tag), b.machine_of(expr))
    value = b.value(expr.operand)
    if source == target:
        return value
    machine = b.machine_of(expr)
    if isinstance(source, rs.Never):
        return access.undefined(machine)
    if isinstance(source, rs.FnItem | tree.ClosureType):
        if isinstance(source, tree.ClosureType) and source.definition.captures:
            message = "a closure that captures variables cannot become a function pointer"
            raise SourceError(message, span)
        return v.cast(b.unit.function_pointer(source, b.instance, span), machine)
    if isinstance(source, rs.Adt):
        if isinstance(value, ir.Aggregate) and value.variant is not None:
            tag = b.layouts.discriminant(source, value.variant)
            return v.cast(ir.Const(cu.I128, tag), machine)
        return v.cast(access.discriminant(b, access.materialize(b, value, source, span)), machine)
    if isinstance(target, rs.RawPtr) and isinstance(source, rs.Int | rs.RawPtr):
        pointee = source.pointee if isinstance(source, rs.RawPtr) else None
        verify_cast(b, pointee, target.pointee, span)
    if isinstance(source, rs.Pointer) and isinstance(target, rs.Pointer):
        thin = b.layouts.thin_pointer(target, span)
        place = access.pointee(b, value, source.pointee, span)
        decays = isinstance(source.pointee, rs.Array) and source.pointee.element == target.pointee
        if isinstance(target.pointee, rs.Unsized):
            data = v.cast(access.first_element(b, place, span, thin.const), thin)
            return ir.Aggregate(machine, [data, access.length_of(place)])
        if place.data is not None or decays:
            return v.cast(access.first_element(b, place, span, thin.const), thin)
    return v.cast(value, machine)
