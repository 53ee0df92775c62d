"""A float's digits, without its sign, as Rust's `Display`, `Debug` and `LowerExp` write them."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction

from rs2cu.typemap.types import Float

_FORMATS = {"f16": (11, -13), "bf16": (8, -125), "f32": (24, -125), "f64": (53, -1021)}
"""Bits of precision, and the exponent that `math.frexp` gives the smallest normal number."""


def magnitude(number: float, type: Float, style: str, precision: int | None) -> str:
    """Format a number that is not negative. `style` is "", "?", "e" or "E"."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "inf"
    if style in ("e", "E"):
        if precision is None:
            return scientific(*_shortest(number, type), style)
        mantissa, exponent = f"{number:.{precision}e}".split("e")
        return f"{mantissa}{style}{int(exponent)}"
    if precision is not None:
        return f"{number:.{precision}f}"
    digits, power = _shortest(number, type)
    if style == "?" and number and not -4 <= power < 16:
        return scientific(digits, power, "e")
    if power < 0:
        return f"0.{'0' * (-power - 1)}{digits}"
    whole, fraction = digits[: power + 1].ljust(power + 1, "0"), digits[power + 1 :]
    return f"{whole}.{fraction or '0'}" if fraction or style == "?" else whole


def scientific(digits: str, power: int, letter: str) -> str:
    """Format digits in scientific notation. `power` is the first digit's power of ten."""
    return f"{digits[0]}{'.' * (len(digits) > 1)}{digits[1:]}{letter}{power}"


def _shortest(number: float, type: Float) -> tuple[str, int]:
    """Return the shortest digits that round-trip, and the first digit's power of ten.

    Of two such candidates that are equally near, Rust takes the larger, where Python's `repr`
    takes the even one.
    """
    if number == 0:
        return "0", 0
    bits, least = _FORMATS[type.name]
    fraction, exponent = math.frexp(number)
    exact = Fraction(number)
    step = Fraction(2) ** (max(exponent, least) - bits)
    low = exact - step / (4 if fraction == 0.5 and exponent > least else 2)
    high = exact + step / 2
    includes_ends = exact / step % 2 == 0
    place = Decimal(number).adjusted()
    if bits == 53:
        place -= len(repr(number).partition("e")[0].replace(".", "").strip("0")) - 1
    while True:
        unit = Fraction(10) ** place
        below = exact // unit
        nearest_first = (below, below + 1) if 2 * (exact % unit) < unit else (below + 1, below)
        for count in nearest_first:
            if low < count * unit < high or (includes_ends and count * unit in (low, high)):
                return str(count).rstrip("0"), place + len(str(count)) - 1
        place -= 1
