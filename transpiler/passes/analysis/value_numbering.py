"""Value numbering, with the ranges and orderings that are known at one point of a function.

A `Value` stands for the result of one computation, whichever variables hold it, so a fact about it
survives assignments. Integers are numbered by their mathematical value, so a cast that preserves
the number also preserves the `Value`. A bool is 0 or 1.
"""

from __future__ import annotations

from collections.abc import Hashable

from rs2cu.typemap import types as cu
from rs2cu.typemap.abi import intervals
from rs2cu.typemap.abi.intervals import Interval

_Relations = dict["Value", tuple[tuple["Value", bool], ...]]

_UNBOUNDED: Interval = (-(1 << 128), 1 << 128)
_MAX_RELATIONS = 8
_MAX_CHAIN = 3
_MAX_COPIED = 128


class Value:
    """A value number. `op` and `args` identify the computation, and `limits` always hold."""

    __slots__ = ("args", "constant", "limits", "op")

    def __init__(self, limits: Interval, op: Hashable = None, args: tuple[Value, ...] = ()) -> None:
        self.limits = limits
        self.op = op
        self.args = args
        self.constant: int | float | None = None


def limits_of(type: cu.CudaType) -> Interval:
    if isinstance(type, cu.Int):
        return type.min, type.max
    return (0, 1) if type is cu.BOOL else _UNBOUNDED


class Numbering:
    """The table of value numbers, which gives equal computations the same `Value`."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Value] = {}

    def computed(self, type: cu.CudaType, op: Hashable, *args: Value) -> Value:
        key = type, op, args
        value = self._known.get(key)
        if value is None:
            value = self._known[key] = Value(limits_of(type), op, args)
        return value

    def constant(self, type: cu.CudaType, number: int | float) -> Value:
        is_float = isinstance(type, cu.Float)
        key = (type, repr(number)) if is_float else int(number)
        value = self._known.get(key)
        if value is None:
            value = self._known[key] = Value(_UNBOUNDED if is_float else (int(number),) * 2)
            value.constant = number if is_float else int(number)
        return value


class Facts:
    """The ranges and orderings of values that hold on every path to one point.

    A copy shares older facts with its source. Otherwise a `match` with many arms would need
    quadratic memory.
    """

    __slots__ = ("_ranges", "_shared_ranges", "_shared_uppers", "_uppers")

    def __init__(self, source: Facts | None = None) -> None:
        if source is not None and len(source._ranges) + len(source._uppers) > _MAX_COPIED:
            source._shared_ranges, source._ranges = source._shared_ranges | source._ranges, {}
            source._shared_uppers, source._uppers = (
                source._shared_uppers | source._uppers,
                {},
            )
        self._ranges: dict[Value, Interval] = {} if source is None else source._ranges.copy()
        self._uppers: _Relations = {} if source is None else source._uppers.copy()
        self._shared_ranges: dict[Value, Interval] = {} if source is None else source._shared_ranges
        self._shared_uppers: _Relations = {} if source is None else source._shared_uppers

    def range(self, value: Value) -> Interval:
        return self._ranges.get(value) or self._shared_ranges.get(value, value.limits)

    def narrow(self, value: Value, low: int, high: int) -> None:
        """Narrow the range of `value`. A contradiction means dead code, and is ignored."""
        old = self.range(value)
        new = intervals.intersect(old, (low, high))
        if new is not None and new != old:
            self._ranges[value] = new

    def truth(self, value: Value) -> bool | None:
        low, high = self.range(value)
        return bool(low) if low == high else None

    def upper_bounds(self, value: Value) -> tuple[tuple[Value, bool], ...]:
        """Return values known to be at least `value`, each with whether it is strictly greater."""
        return self._uppers.get(value) or self._shared_uppers.get(value, ())

    def order(self, small: Value, large: Value, strict: bool) -> None:
        """Record that `small < large` if `strict`, and otherwise that `small <= large`."""
        (small_low, small_high), (large_low, large_high) = self.range(small), self.range(large)
        self.narrow(small, small_low, large_high - strict)
        self.narrow(large, small_low + strict, large_high)
        known = self.upper_bounds(small)
        if small is not large and small_high + strict > large_low and (large, strict) not in known:
            self._uppers[small] = ((large, strict), *known[: _MAX_RELATIONS - 1])

    def is_ordered(self, small: Value, large: Value, strict: bool, depth: int = 0) -> bool:
        """Whether `small < large` (if `strict`) or `small <= large` is certain."""
        if small is large:
            return not strict
        if self.range(small)[1] + strict <= self.range(large)[0]:
            return True
        return depth < _MAX_CHAIN and any(
            self.is_ordered(middle, large, strict and not gap, depth + 1)
            for middle, gap in self.upper_bounds(small)
        )

    def assume(self, condition: Value, holds: bool, depth: int = -1) -> None:
        """Record a condition's truth. Operands of `&&` and `||` deeper than `depth` are ignored."""
        self.narrow(condition, holds, holds)
        match condition.op:
            case "not":
                self.assume(condition.args[0], not holds, depth)
            case "and" | "or" if depth and holds == (condition.op == "and"):
                for part in condition.args:
                    self.assume(part, holds, depth - 1)
            case "less":
                left, right = condition.args if holds else reversed(condition.args)
                self.order(left, right, strict=holds)
            case "equal":
                for one, other in (condition.args, reversed(condition.args)):
                    if holds:
                        self.order(one, other, strict=False)
                    elif self.is_ordered(one, other, strict=False):
                        self.order(one, other, strict=True)

    def decide(self, condition: Value) -> None:
        """Record the result of a comparison, if the facts about its operands determine it."""
        left, right = condition.args
        if condition.op == "less":
            if self.is_ordered(left, right, strict=True):
                self.narrow(condition, 1, 1)
            elif self.is_ordered(right, left, strict=False):
                self.narrow(condition, 0, 0)
        elif self.is_ordered(left, right, strict=True) or self.is_ordered(right, left, strict=True):
            self.narrow(condition, 0, 0)
        elif self.is_ordered(left, right, False) and self.is_ordered(right, left, False):
            self.narrow(condition, 1, 1)
