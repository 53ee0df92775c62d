"""The values that a tile index can take in one launch, by interval arithmetic."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping

from rs2cu.runtime.args.tensors import MAX_INDEX
from rs2cu.typemap.abi.tiles import Formula

Interval = tuple[int, int]

_RISING: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "*": operator.mul,
    "min": min,
    "max": max,
}
_FALLING_WITH_RIGHT: dict[str, Callable[[int, int], int]] = {
    "-": operator.sub,
    "/": operator.floordiv,
    "tiles": lambda extent, size: -(-extent // size),
}
_TESTS: dict[str, Callable[[int, int], int]] = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le},
    **{">": operator.gt, ">=": operator.ge, "&&": operator.and_, "||": operator.or_},
}


class _UnknownError(Exception):
    """A value may be negative or overflow, where integer types would no longer agree."""


def stays_below(index: Formula, count: Formula, values: Mapping[str, int]) -> bool:
    """Whether `0 <= index < count` is certain."""
    try:
        return _interval(index, values)[1] < _interval(count, values)[0]
    except _UnknownError:
        return False


def names_in(formula: Formula) -> list[str]:
    if isinstance(formula, tuple):
        return [name for operand in formula[1:] for name in names_in(operand)]
    return [formula] if isinstance(formula, str) else []


def _interval(formula: Formula, values: Mapping[str, int]) -> Interval:
    if isinstance(formula, tuple):
        op, *operands = formula
        low, high = _applied(op, *(_interval(each, values) for each in operands))
    else:
        low = high = values.get(formula, -1) if isinstance(formula, str) else formula
    if not 0 <= low <= high <= MAX_INDEX:
        raise _UnknownError
    return low, high


def _applied(op: str, left: Interval, right: Interval, third: Interval = (0, 0)) -> Interval:
    (a, b), (c, d) = left, right
    if op in ("/", "%", "tiles") and c == 0:
        raise _UnknownError
    if op in _RISING:
        return _RISING[op](a, c), _RISING[op](b, d)
    if op in _FALLING_WITH_RIGHT:
        return _FALLING_WITH_RIGHT[op](a, d), _FALLING_WITH_RIGHT[op](b, c)
    if op == "range":
        return a, max(a, d - 1)
    if op == "if":
        return right if a else third if not b else (min(c, third[0]), max(d, third[1]))
    if a == b and c == d:
        exact = a % c if op == "%" else int(_TESTS[op](a, c))
        return exact, exact
    return 0, min(b, d - 1) if op == "%" else 1
