"""Print float literals, and Rust's `as` casts to and from floats.

A 16-bit float converts through `float`, which holds it exactly. A narrowing conversion avoids
double rounding: it rounds only once, or first rounds to odd.
"""

from __future__ import annotations

import math

from rs2cu.transpiler.emit.code import Code, Level, opaque
from rs2cu.transpiler.ir.floats import round_to
from rs2cu.typemap.types import BF16, F16, F32, F64, I32, U32, CudaType, Float, Int

_CUDA_NAMES = {F16: "half", BF16: "bfloat16"}


def call(function: str, argument: Code, result: CudaType) -> Code:
    return opaque(f"{function}({argument.text})", Level.POSTFIX, result)


def literal(value: float, type: Float) -> Code:
    """Return the shortest literal that reads back as `value`."""
    if type.bits == 16:
        return convert(literal(value, F32), type)
    if math.isnan(value):
        return Code(f"rs::{type.name}_nan", Level.POSTFIX, type)
    if math.isinf(value):
        digits = f"rs::{type.name}_infinity"
    else:
        digits = _shortest_f32(abs(value)) + "f" if type is F32 else repr(abs(value))
        digits = digits.replace("e+", "e").replace("e-0", "e-")
    if math.copysign(1, value) < 0:
        return Code(f"-{digits}", Level.PREFIX, type)
    return Code(digits, Level.POSTFIX, type)


def _shortest_f32(value: float) -> str:
    """Return digits that give `value` whether they are parsed directly or through a double."""
    # A normal float preserves six digits, so any shorter form shows there as trailing zeros.
    for precision in range(6 if value > 1e-37 else 1, 10):
        near = float(f"{value:.{precision}g}")
        below, above = math.nextafter(near, 0), math.nextafter(near, math.inf)
        if round_to(below, F32) == value == round_to(above, F32):
            return repr(near)
    return repr(value)


def widened(code: Code) -> Code:
    """Convert a 16-bit float to `float`, and leave wider ones as they are."""
    assert isinstance(code.type, Float)
    if code.type.bits > 16:
        return code
    return call(f"__{_CUDA_NAMES[code.type]}2float", code, F32)


def convert(code: Code, target: Float) -> Code:
    """Convert from one float type to another."""
    if code.type is target:
        return code
    code = widened(code)
    if code.type is target:
        return code
    if target.bits == 16:
        source = "double" if code.type is F64 else "float"
        return call(f"__{source}2{_CUDA_NAMES[target]}", code, target)
    return _cast(code, target)


def _cast(code: Code, target: Float) -> Code:
    text = f"({'float' if target is F32 else 'double'}){code.at(Level.PREFIX)}"
    return Code(text, Level.PREFIX, target)


def from_integer(code: Code, target: Float) -> Code:
    """Convert an integer, which must be exact and not merely congruent."""
    assert isinstance(code.type, Int)
    largest = max(-code.low, code.high)
    if code.type.bits == 128 or (target is BF16 and largest > 1 << 53):
        return convert(call(f"rs::round_to_odd<{63 if target is F64 else 53}>", code, F64), target)
    wide = F64 if target is F64 or (target is BF16 and largest > 1 << 24) else F32
    # An integer that `float` cannot hold is far beyond the largest `f16`.
    return convert(_cast(code, wide), target)


def to_integer(code: Code, target: Int) -> Code:
    """Convert as Rust does: saturate, and give 0 for NaN."""
    code = widened(code)
    if code.type is F32 and target in (I32, U32):
        return call("__float2int_rz" if target.signed else "__float2uint_rz", code, target)
    return call(f"rs::to_{target.name}", code, target)
