"""Interval arithmetic on mathematical integers, for the compiler and the launcher.

An interval is a plain pair, because range analysis makes one for nearly every IR node. Results
never wrap: a caller that models a machine type tests them with `contains`.
"""

from __future__ import annotations

Interval = tuple[int, int]
"""The least and the greatest value, both included."""


def contains(outer: Interval, inner: Interval) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def hull(*intervals: Interval) -> Interval:
    """Return the smallest interval that contains all of the given ones."""
    lows, highs = zip(*intervals, strict=True)
    return min(lows), max(highs)


def intersect(a: Interval, b: Interval) -> Interval | None:
    """Return the values that are in both intervals, or None if there are none."""
    low, high = max(a[0], b[0]), min(a[1], b[1])
    return (low, high) if low <= high else None


def binary(op: str, a: Interval, b: Interval) -> Interval:
    """Bound the result of `+ - * / % & | ^`, `min` or `max`.

    Division rounds toward zero, as in Rust and C++, and the divisor is assumed not to be zero.
    """
    (a_low, a_high), (b_low, b_high) = a, b
    if op == "+":
        return a_low + b_low, a_high + b_high
    if op == "-":
        return a_low - b_high, a_high - b_low
    if op == "*":
        corners = a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high
        return min(corners), max(corners)
    if op in ("min", "max"):
        pick = min if op == "min" else max
        return pick(a_low, b_low), pick(a_high, b_high)
    non_negative = a_low >= 0 and b_low >= 0
    if op == "/":
        if non_negative:
            return a_low // max(b_high, 1), a_high // max(b_low, 1)
        largest = max(-a_low, a_high) // max(b_low, 1)
        return -largest, largest
    if op == "%":
        largest = max(-b_low, b_high, 1) - 1
        return max(min(a_low, 0), -largest), min(max(a_high, 0), largest)
    assert op in ("&", "|", "^"), op
    if op == "&" and (a_low >= 0 or b_low >= 0):
        return 0, min(high for low, high in (a, b) if low >= 0)
    size = 1 << max(a_high, b_high, ~a_low, ~b_low).bit_length()
    return 0 if non_negative else -size, size - 1
