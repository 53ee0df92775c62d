"""Exhaustiveness, against examples and against trying every value."""

import itertools
import random

import pytest

from rs2cu.transpiler.check.usefulness import (
    Ctor,
    Infinite,
    Integers,
    IntRange,
    Opaque,
    Or,
    Sequence,
    Slice,
    Variants,
    Wild,
    missing_pattern,
)


def enum(**variants):
    return Variants(list(variants), lambda index: list(variants.values())[index])


def tuple_of(*fields):
    return Variants([""], lambda _: list(fields))


def reference(target):
    return Variants(["&"], lambda _: [target])


def option(some):
    return enum(**{"None": [], "Some": [some]})


def ctor(index, *fields):
    return Ctor(index, list(fields))


BOOL, NEVER, BYTE = enum(false=[], true=[]), enum(), Integers([(0, 255)])
CHAR = Integers([(0, 0xD7FF), (0xE000, 0x10FFFF)])
ANY, FALSE, TRUE = Wild(), ctor(0), ctor(1)


@pytest.mark.parametrize(
    ("shape", "arms", "witness"),
    [
        (BOOL, [TRUE], "false"),
        (BOOL, [Or([TRUE, FALSE])], None),
        (BYTE, [], "_"),
        (BYTE, [IntRange(0, 9), IntRange(20, 255)], "10..=19"),
        (reference(BYTE), [ctor(0, IntRange(0, 9))], "&(10..=255)"),
        (CHAR, [IntRange(0, 0xD7FF), IntRange(0xE000, 0x10FFFF)], None),
        (option(BYTE), [ctor(0)], "Some(_)"),
        (option(BYTE), [ctor(0), ctor(1, IntRange(1, 255))], "Some(0)"),
        (tuple_of(BOOL, BOOL), [ctor(0, TRUE, ANY), ctor(0, ANY, TRUE)], "(false, false)"),
        (tuple_of(BOOL), [ctor(0, TRUE)], "(false,)"),
        (Infinite(), [Opaque()], "_"),
        (Infinite(), [Opaque(), ANY], None),
        (NEVER, [], None),
        (option(tuple_of(BYTE, NEVER)), [ctor(0)], None),
        (option(reference(NEVER)), [ctor(0)], "Some(_)"),
        (Sequence(BYTE, None), [Slice([], None), Slice([ANY], None)], "[_, _, ..]"),
        (Sequence(BOOL, None), [Slice([], None), Slice([], [TRUE])], "[.., false]"),
        (Sequence(BOOL, 1), [Slice([TRUE], []), Slice([], [FALSE])], None),
        (Sequence(BOOL, 10**9), [Slice([TRUE], []), Slice([], [FALSE])], "[false, .., true]"),
    ],
)
def test_examples(shape, arms, witness):
    assert missing_pattern(shape, arms) == witness


def test_a_type_that_refers_to_itself():
    chain = Variants(["End", "Link"], lambda index: [reference(chain)] * index)
    assert missing_pattern(chain, [ctor(0), ctor(1, ctor(0, ctor(0)))]) == "Link(&Link(_))"


def test_wide_matches_are_not_exponential():
    width = 60
    shape = tuple_of(*[BOOL] * width)

    def only(index, pat):
        return Ctor(0, [pat if index == column else ANY for column in range(width)])

    each = [only(index, TRUE) for index in range(width)]
    assert missing_pattern(shape, each) == f"({', '.join(['false'] * width)})"
    assert missing_pattern(shape, [*each, Ctor(0, [FALSE] * width)]) is None
    assert missing_pattern(shape, each + [only(index, FALSE) for index in range(width)]) is None
    assert missing_pattern(shape, [Ctor(0, [Or([TRUE, FALSE])] * width)]) is None


def test_a_long_table():
    arms = [IntRange(value, value) for value in range(5000)]
    assert missing_pattern(Integers([(0, 5000)]), arms) == "5000"


def random_shape(rng, depth):
    kind = rng.randrange(5) if depth else rng.randrange(2)
    if kind < 2:
        return [BOOL, Integers([(-1, 0), (3, 3)])][kind]
    if kind == 2:
        return Sequence(BOOL, rng.choice([None, 0, 1, 2, 3]))
    parts = [random_shape(rng, depth - 1) for _ in range(2)]
    return tuple_of(*parts) if kind == 3 else enum(A=parts[:1], B=[], C=parts[1:], D=[NEVER])


def random_pattern(rng, shape):
    if rng.random() < 0.25 or shape is NEVER:
        return Wild()
    if rng.random() < 0.2:
        return Or([random_pattern(rng, shape) for _ in range(2)])
    if isinstance(shape, Integers):
        return IntRange(*sorted(rng.choices([-1, 0, 3], k=2)))
    if isinstance(shape, Variants):
        index = rng.randrange(len(shape.names))
        return Ctor(index, [random_pattern(rng, field) for field in shape.fields(index)])
    count = rng.randint(0, 2 if shape.length is None else shape.length)
    parts = [random_pattern(rng, shape.element) for _ in range(count)]
    if shape.length in (None, count) and rng.random() < 0.5:
        return Slice(parts, None)
    cut = rng.randint(0, count)
    return Slice(parts[:cut], parts[cut:])


def values(shape):
    if isinstance(shape, Integers):
        return [value for low, high in shape.ranges for value in range(low, high + 1)]
    if isinstance(shape, Sequence):
        lengths = range(5) if shape.length is None else [shape.length]
        return [v for n in lengths for v in itertools.product(values(shape.element), repeat=n)]
    return [
        (index, fields)
        for index in range(len(shape.names))
        for fields in itertools.product(*map(values, shape.fields(index)))
    ]


def matches(pat, value):
    match pat:
        case Or():
            return any(matches(each, value) for each in pat.alternatives)
        case IntRange():
            return pat.low <= value <= pat.high
        case Ctor():
            return pat.index == value[0] and all(map(matches, pat.fields, value[1]))
        case Slice(suffix=None):
            return len(value) == len(pat.prefix) and all(map(matches, pat.prefix, value))
        case Slice():
            return (
                len(value) >= len(pat.prefix) + len(pat.suffix)
                and all(map(matches, pat.prefix, value))
                and all(map(matches, pat.suffix[::-1], value[::-1]))
            )
    return True


def test_agrees_with_trying_every_value():
    rng = random.Random(0)
    verdicts = []
    for _ in range(3000):
        shape = random_shape(rng, 2)
        arms = [random_pattern(rng, shape) for _ in range(rng.randint(0, 5))]
        arms = [arm for arm in arms if not isinstance(arm, Wild)]
        covered = all(any(matches(arm, value) for arm in arms) for value in values(shape))
        assert (missing_pattern(shape, arms) is None) == covered, arms
        verdicts.append(covered)
    assert 500 < sum(verdicts) < 2500
