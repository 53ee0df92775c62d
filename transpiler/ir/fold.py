"""Constant folding of one scalar operation, exactly as Rust computes it in a release build.

An operation is left unfolded if it has no value, as with division by zero, or if it makes a NaN,
whose bits depend on the machine.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from rs2cu.transpiler.ir import floats
from rs2cu.transpiler.ir.nodes import Binary, Bitcast, Cast, Const, Expr, Select, Unary
from rs2cu.typemap.types import U64, Bool, CudaType, Float, FunctionPointer, Int, Pointer


def divide(left: int, right: int) -> int:
    """Divide, rounding toward zero."""
    return left // right if (left < 0) == (right < 0) else -(-left // right)


def remainder(left: int, right: int) -> int:
    return left - right * divide(left, right)


_Operators = dict[str, Callable[[Any, Any], Any]]
_COMPARISONS: _Operators = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_BITWISE: _Operators = {
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_ARITHMETIC: _Operators = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_ON_INTEGERS: _Operators = {**_ARITHMETIC, **_BITWISE, "/": divide, "%": remainder}
_ON_FLOATS: _Operators = {**_ARITHMETIC, "/": floats.divide, "%": floats.remainder}


def fold(expr: Expr) -> Expr:
    """Return the value of a node whose operands are constants, or else the node itself.

    `Select`, `&&` and `||` need only their first operand to be constant.
    """
    match expr:
        case Select(condition=Const(value=taken)):
            return expr.then if taken else expr.otherwise
        case Binary(op="&&" | "||", left=Const(value=first)):
            return expr.right if bool(first) == (expr.op == "&&") else expr.left
        case Binary(left=Const() as left, right=Const() as right):
            value = _binary(expr.op, left, right)
            hexadecimal = expr.op in _BITWISE and left.hexadecimal
        case Unary(operand=Const() as operand):
            value = _unary(expr.op, operand)
            hexadecimal = expr.op == "!" and operand.hexadecimal
        case Cast(operand=Const() as operand):
            value = _cast(operand, expr.type)
            hexadecimal = operand.hexadecimal
        case Bitcast(operand=Const() as operand):
            value = _bitcast(operand, expr.type)
            hexadecimal = operand.hexadecimal or isinstance(operand.type, Float)
        case _:
            return expr
    if value is None or (value != value and not isinstance(expr, Bitcast)):
        return expr
    hexadecimal = hexadecimal and isinstance(expr.type, Int) and value >= 0
    return Const(expr.type, value, hexadecimal=hexadecimal)


def float_literal(digits: str, type: Float) -> float:
    """Round a decimal literal without its suffix to the type. One that is too large is infinite."""
    digits = digits.replace("_", "")
    nearest = float(digits)
    # Beyond the range of doubles, the exact ratio could have billions of digits.
    if type.bits == 64 or nearest == 0 or math.isinf(nearest):
        return nearest
    # Double rounding is wrong only next to the midpoint between two values of the type.
    below, above = (floats.round_to(math.nextafter(nearest, way), type) for way in (0, math.inf))
    if below == above and nearest > 0:
        return above
    return floats.round_ratio(*Decimal(digits).as_integer_ratio(), type)


def _unary(op: str, operand: Const) -> int | float | None:
    match operand.type:
        case Int() as type:
            return type.wrap(-int(operand.value) if op == "-" else ~int(operand.value))
        case Float() if op == "-":
            return -float(operand.value)
        case Bool() if op == "!":
            return not operand.value
    return None


def _binary(op: str, left: Const, right: Const) -> int | float | None:
    if op in _COMPARISONS:
        return bool(_COMPARISONS[op](left.value, right.value))
    match left.type:
        case Int() as type:
            a, b = int(left.value), int(right.value)
            if op in ("/", "%") and (b == 0 or (a, b) == (type.min, -1)):
                return None
            if op in ("<<", ">>"):
                b &= type.bits - 1
            return type.wrap(_ON_INTEGERS[op](a, b))
        case Float() as type:
            return floats.round_to(_ON_FLOATS[op](float(left.value), float(right.value)), type)
        case Bool() if op in ("&", "|", "^"):
            return bool(_BITWISE[op](left.value, right.value))
    return None


def _cast(operand: Const, target: CudaType) -> int | float | None:
    value, from_float = operand.value, isinstance(operand.type, Float)
    match target:
        case Int() if from_float:
            return floats.to_integer(value, target.min, target.max)
        case Int():
            return target.wrap(int(value))
        case Float() if from_float:
            return floats.round_to(float(value), target)
        case Float():
            return floats.from_integer(int(value), target)
        case Pointer() | FunctionPointer() if not from_float:
            return U64.wrap(int(value))
        case Bool():
            return bool(value)
    return None


def _bitcast(operand: Const, target: CudaType) -> int | float | None:
    source = operand.type
    if isinstance(source, Float):
        value = float(operand.value)
        bits = floats.to_bits(value if value == value else math.nan, source)
    else:
        bits = int(operand.value)
    match target:
        case Int():
            return target.wrap(bits)
        case Float():
            value = floats.from_bits(bits & (1 << target.bits) - 1, target)
            return None if floats.is_unusual_nan(value) else value
        case Pointer() | FunctionPointer():
            return U64.wrap(bits)
        case Bool() if bits in (0, 1):
            return bool(bits)
    return None
