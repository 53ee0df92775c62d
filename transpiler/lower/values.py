"""Constructors and predicates for IR expressions. Literals are folded as they are built."""

from __future__ import annotations

from dataclasses import replace

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.fold import fold
from rs2cu.typemap import types as cu

NOTHING = ir.Undefined(cu.VOID)
"""The value of every zero-sized type."""
TRUE, FALSE = ir.Const(cu.BOOL, True), ir.Const(cu.BOOL, False)


def usize(value: int) -> ir.Const:
    return ir.Const(cu.U64, value)


def load(place: ir.Place) -> ir.Expr:
    return ir.Load(place.type, place)


def is_literal(expr: ir.Expr) -> bool:
    """Whether it is a constant without a name. Named ones are not folded, to keep them readable."""
    return isinstance(expr, ir.Const) and expr.named is None


def binary(op: str, left: ir.Expr, right: ir.Expr, exact: bool = False) -> ir.Expr:
    expr = ir.Binary(cu.BOOL if op in ir.COMPARISONS else left.type, op, left, right, exact)
    return fold(expr) if is_literal(left) and is_literal(right) else expr


def cast(operand: ir.Expr, to: cu.CudaType) -> ir.Expr:
    if operand.type == to:
        return operand
    if isinstance(operand, ir.AddressOf) and to == cu.Pointer(operand.place.type, const=True):
        return ir.AddressOf(to, operand.place)
    expr = ir.Cast(to, operand)
    return fold(expr) if is_literal(operand) else expr


def negate(condition: ir.Expr) -> ir.Expr:
    match condition:
        case ir.Const(named=None):
            return FALSE if condition.value else TRUE
        case ir.Unary(op="!"):
            return condition.operand
        case ir.Binary(op=op) if op in ir.OPPOSITES and not isinstance(
            condition.left.type, cu.Float
        ):
            return replace(condition, op=ir.OPPOSITES[op])
    return ir.Unary(cu.BOOL, "!", condition)


def all_of(conditions: list[ir.Expr]) -> ir.Expr:
    return _chain("&&", conditions, TRUE)


def any_of(conditions: list[ir.Expr]) -> ir.Expr:
    return _chain("||", conditions, FALSE)


def _chain(op: str, conditions: list[ir.Expr], neutral: ir.Const) -> ir.Expr:
    result: ir.Expr = neutral
    for condition in conditions:
        if isinstance(result, ir.Const) and result.named is None:
            result = condition if result.value == neutral.value else result
        elif not (isinstance(condition, ir.Const) and condition.value == neutral.value):
            result = ir.Binary(cu.BOOL, op, result, condition)
    return result


def deref(pointer: ir.Expr) -> ir.Place:
    if isinstance(pointer, ir.AddressOf):
        return pointer.place
    assert isinstance(pointer.type, cu.Pointer)
    return ir.Deref(pointer.type.inner, pointer)


def offset(pointer: ir.Expr, index: ir.Expr, *, wraps: bool = False) -> ir.Expr:
    assert isinstance(pointer.type, cu.Pointer)
    if pointer.type.inner is cu.VOID:
        return pointer
    return ir.Offset(pointer.type, pointer, index, wraps)


def address_of(place: ir.Place, to: cu.Pointer) -> ir.Expr:
    if isinstance(place, ir.Deref):
        return cast(place.pointer, to)
    root = walk.root(place)
    if isinstance(root, ir.Deref):
        read_only = isinstance(root.pointer.type, cu.Pointer) and root.pointer.type.const
    else:
        read_only = isinstance(root, ir.Global) and not root.mutable
    return cast(ir.AddressOf(cu.Pointer(place.type, to.const or read_only), place), to)


def constant(expr: ir.Expr) -> ir.Expr | None:
    """The expression as something that can initialise a global, if it is constant."""
    match expr:
        case ir.Const() | ir.Zeroed() | ir.Undefined() | ir.FunctionRef():
            return expr
        case ir.Load():
            return constant_at(expr.place)
        case ir.AddressOf():
            return expr if _is_static(expr.place) else None
        case ir.Aggregate():
            parts = []
            for part in expr.parts:
                if (known := constant(part)) is None:
                    return None
                parts.append(known)
            return ir.Aggregate(expr.type, parts, expr.variant)
        case ir.Repeat():
            value = constant(expr.value)
            return value and ir.Repeat(expr.type, value)
        case ir.Unary() | ir.Cast() | ir.Bitcast():
            operand = constant(expr.operand)
            folded = fold(replace(expr, operand=operand)) if operand else None
            is_address = isinstance(expr.type, cu.Pointer)
            return folded if is_address or isinstance(folded, ir.Const) else None
        case ir.Binary():
            # The right side first: a long sum nests to the left, and is seldom constant.
            right = constant(expr.right) if expr.op not in ("&&", "||") else expr.right
            left = right and constant(expr.left)
            if left is None or right is None:
                return None
            folded = fold(replace(expr, left=left, right=right))
            if folded is right:
                return constant(right)
            return folded if isinstance(folded, ir.Const) else None
    return None


def constant_at(place: ir.Place) -> ir.Expr | None:
    if isinstance(place, ir.Global):
        return None if place.mutable else place.value
    if isinstance(place, ir.Member):
        whole = constant_at(place.base)
        is_union = isinstance(place.base.type, cu.Struct) and place.base.type.kind == "union"
        if isinstance(whole, ir.Aggregate) and not is_union and whole.variant == place.variant:
            return whole.parts[place.index]
    return None


def _is_static(place: ir.Place) -> bool:
    while isinstance(place, ir.Member | ir.Element):
        if isinstance(place, ir.Element) and not isinstance(place.index, ir.Const):
            return False
        place = place.base
    return isinstance(place, ir.Global) and place.space in ("global", "constant")


def truth(condition: ir.Expr) -> bool | None:
    """The condition's value, if it is constant."""
    known = constant(condition)
    return bool(known.value) if isinstance(known, ir.Const) else None
