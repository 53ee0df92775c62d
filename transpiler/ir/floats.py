"""IEEE arithmetic for `f16`, `bf16`, `f32` and `f64`, on Python floats.

A value of a narrower type is represented by the double that equals it. A double has more than twice
the precision of each, so `+ - * /` and `sqrt` may be computed in doubles and then rounded.
Everything else rounds once, from the exact value. A NaN keeps its sign and payload in the double's
top bits.
"""

from __future__ import annotations

import math
import struct
from fractions import Fraction

from rs2cu.typemap.types import BF16, F16, F32, F64, Float

_FRACTION_BITS = {F16: 10, BF16: 7, F32: 23, F64: 52}
_MAX_EXPONENT = {F16: 15, BF16: 127, F32: 127, F64: 1023}
_SINGLE = struct.Struct("<f")
_DOUBLE = struct.Struct("<d")


def round_to(value: float, type: Float) -> float:
    """Round to the nearest value of the type, ties to even. Any NaN becomes the default one."""
    if value != value:
        return math.nan
    if type is F64:
        return value
    if type is F32:
        try:
            single: float = _SINGLE.unpack(_SINGLE.pack(value))[0]
        except OverflowError:
            return math.copysign(math.inf, value)
        return single
    if math.isinf(value):
        return value
    return math.copysign(round_ratio(*value.as_integer_ratio(), type), value)


def round_ratio(numerator: int, denominator: int, type: Float) -> float:
    """Round a ratio to the nearest value of the type. The denominator must be positive."""
    sign = -1.0 if numerator < 0 else 1.0
    top, bottom = abs(numerator), denominator
    exponent = top.bit_length() - bottom.bit_length()
    if top << max(-exponent, 0) < bottom << max(exponent, 0):
        exponent -= 1
    last_place = max(exponent, 1 - _MAX_EXPONENT[type]) - _FRACTION_BITS[type]
    top, bottom = top << max(-last_place, 0), bottom << max(last_place, 0)
    digits, rest = divmod(top, bottom)
    if 2 * rest + (digits & 1) > bottom:
        digits += 1
    if digits.bit_length() + last_place > _MAX_EXPONENT[type] + 1:
        return sign * math.inf
    return sign * math.ldexp(digits, last_place)


def from_integer(value: int, type: Float) -> float:
    if -(2**53) <= value <= 2**53:
        return round_to(float(value), type)
    return round_ratio(value, 1, type)


def to_integer(value: float, low: int, high: int) -> int:
    """Convert as Rust's `as` does: truncate, saturate, and turn NaN into 0."""
    if value != value:
        return 0
    return low if value <= low else high if value >= high else int(value)


def to_bits(value: float, type: Float) -> int:
    double = int.from_bytes(_DOUBLE.pack(value), "little")
    fraction_bits, bias = _FRACTION_BITS[type], _MAX_EXPONENT[type]
    sign = double >> 63 << type.bits - 1
    fraction = (double & (1 << 52) - 1) >> 52 - fraction_bits
    if not math.isfinite(value):
        return sign | 2 * bias + 1 << fraction_bits | fraction
    if abs(value) < math.ldexp(1.0, 1 - bias):
        return sign | int(math.ldexp(abs(value), bias - 1 + fraction_bits))
    return sign | (double >> 52 & 0x7FF) - 1023 + bias << fraction_bits | fraction


def from_bits(bits: int, type: Float) -> float:
    fraction_bits, bias = _FRACTION_BITS[type], _MAX_EXPONENT[type]
    sign = bits >> type.bits - 1
    exponent = bits >> fraction_bits & 2 * bias + 1
    fraction = bits & (1 << fraction_bits) - 1
    if exponent == 0:
        return math.copysign(math.ldexp(fraction, 1 - bias - fraction_bits), -sign)
    exponent = 0x7FF if exponent == 2 * bias + 1 else exponent - bias + 1023
    double = sign << 63 | exponent << 52 | fraction << 52 - fraction_bits
    value: float = _DOUBLE.unpack(double.to_bytes(8, "little"))[0]
    return value


def is_unusual_nan(value: float) -> bool:
    """Whether this is a NaN other than the default quiet one, so that no `Const` can hold it."""
    return value != value and to_bits(value, F64) != 0x7FF8 << 48


def divide(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def remainder(left: float, right: float) -> float:
    return math.nan if right == 0 or math.isinf(left) else math.fmod(left, right)


def fused_multiply_add(a: float, b: float, c: float, type: Float) -> float:
    if not (math.isfinite(a) and math.isfinite(b)):
        return round_to(a * b + c, type)
    if not math.isfinite(c):
        return round_to(c, type)
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    # An exact zero takes its sign by the rules of addition, which doubles follow.
    return round_ratio(exact.numerator, exact.denominator, type) if exact else a * b + c
