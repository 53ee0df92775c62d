"""Interval arithmetic, compared with every pair of values in small intervals."""

import itertools
import math
import operator

import pytest

from rs2cu.typemap.abi import intervals

SMALL = list(itertools.combinations_with_replacement((-5, -2, -1, 0, 1, 3, 4), 2))
OPERATIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "min": min,
    "max": max,
    "/": lambda a, b: int(a / b),
    "%": lambda a, b: int(math.fmod(a, b)),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


def values(interval):
    return range(interval[0], interval[1] + 1)


@pytest.mark.parametrize("op", OPERATIONS)
def test_every_result_is_within_the_bound(op):
    for a, b in itertools.product(SMALL, repeat=2):
        results = [
            OPERATIONS[op](x, y) for x in values(a) for y in values(b) if y or op not in "/%"
        ]
        if results:
            bound, actual = intervals.binary(op, a, b), (min(results), max(results))
            assert intervals.contains(bound, actual), (a, b)
            assert bound == actual or op in "/%&|^", (a, b)


def test_set_operations():
    assert intervals.hull((0, 1), (5, 7), (-2, 0)) == (-2, 7)
    assert intervals.intersect((0, 5), (5, 9)) == (5, 5)
    assert intervals.intersect((0, 4), (5, 9)) is None
    assert intervals.contains((0, 5), (0, 5)) and not intervals.contains((0, 5), (1, 6))
