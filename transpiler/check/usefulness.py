"""Finds a value that no arm of a `match` covers, by Maranget's usefulness algorithm.

The arms form a matrix with one column for each part of the value still to be looked at. The first
column's values fall into classes that the patterns treat alike. If some class is named by no
pattern, only the rows that start with a wildcard matter. Otherwise each class is tried in turn,
with its fields as new columns. The patterns and shapes here know nothing of the checker's types.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise


@dataclass(slots=True, eq=False)
class Wild:
    """`_`, or a binding."""


@dataclass(slots=True, eq=False)
class Ctor:
    """Variant number `index`, with a pattern for each of its fields."""

    index: int
    fields: list[Pat]


@dataclass(slots=True, eq=False)
class IntRange:
    """Includes both ends."""

    low: int
    high: int


@dataclass(slots=True, eq=False)
class Slice:
    """`[prefix.., .., suffix..]`, or exactly `[prefix..]` if `suffix` is None."""

    prefix: list[Pat]
    suffix: list[Pat] | None


@dataclass(slots=True, eq=False)
class Opaque:
    """A float or a string, which covers nothing."""


@dataclass(slots=True, eq=False)
class Or:
    alternatives: list[Pat]


Pat = Wild | Ctor | IntRange | Slice | Opaque | Or


@dataclass(slots=True, eq=False)
class Variants:
    """An enum, a struct, `bool`, a tuple (named "") or a reference (named "&").

    Without names it has no values. `fields` is called late, so a type can refer to itself.
    """

    names: list[str]
    fields: Callable[[int], list[Shape]]


@dataclass(slots=True, eq=False)
class Integers:
    """Each range includes both its ends."""

    ranges: list[tuple[int, int]]


@dataclass(slots=True, eq=False)
class Sequence:
    """An array, or a slice if `length` is None."""

    element: Shape
    length: int | None


@dataclass(slots=True, eq=False)
class Infinite:
    """A type that only a wildcard covers."""


Shape = Variants | Integers | Sequence | Infinite

_Row = tuple[Pat, ...]
_WILD = Wild()


@dataclass(slots=True, eq=False)
class _Constructor:
    """A class of values that the patterns of the first column cannot tell apart.

    `rows` are those that name the class, with patterns for its `fields` in place of the first
    column. `show` writes one of the values, given its fields.
    """

    fields: list[Shape]
    show: Callable[[list[str]], str]
    rows: list[_Row]


def missing_pattern(shape: Shape, arms: list[Pat]) -> str | None:
    """A value that no arm matches, as a Rust pattern. Leave out the arms that have guards."""
    witness = _witness([shape], [(arm,) for arm in arms])
    return None if witness is None else witness[0]


def _witness(shapes: list[Shape], rows: list[_Row]) -> list[str] | None:
    """A value for each column, such that no row matches them all."""
    # A row of wildcards ends the search at once, which keeps wide matches from being exponential.
    if any(all(type(pat) is Wild for pat in row) for row in rows):
        return None
    found: list[str] = []
    while shapes:
        shape, shapes = shapes[0], shapes[1:]
        rows = list(dict.fromkeys(expanded for row in rows for expanded in _expand(row)))
        named = [row for row in rows if type(row[0]) is not Wild]
        rows = [row[1:] for row in rows if type(row[0]) is Wild]
        if _is_empty(shape):
            return None
        if not named and (found or shapes or isinstance(shape, Integers)):
            found.append("_")
            continue
        classes = _classes(shape, named)
        unnamed = next((each for each in classes if not each.rows), None)
        if unnamed is not None:
            found.append(unnamed.show(["_"] * len(unnamed.fields)))
            continue
        # The alternatives of `A | B` leave the same rows, which need only one search.
        alike = {(*each.fields, *each.rows): each for each in classes}
        for each in alike.values():
            count = len(each.fields)
            wild = [(_WILD,) * count + row for row in rows]
            if (rest := _witness(each.fields + shapes, each.rows + wild)) is not None:
                return [*found, each.show(rest[:count]), *rest[count:]]
        return None
    return None if rows else found


def _expand(row: _Row) -> Iterator[_Row]:
    """One row for each alternative of the first pattern."""
    pending = [row[0]]
    while pending:
        pat = pending.pop()
        if isinstance(pat, Or):
            pending += reversed(pat.alternatives)
        elif not isinstance(pat, Opaque):
            yield (pat, *row[1:])


def _is_empty(shape: Shape) -> bool:
    """Whether a type has no values. As in Rust, a reference is taken to have some."""
    match shape:
        case Variants(names=names) if names != ["&"]:
            return all(any(map(_is_empty, shape.fields(index))) for index in range(len(names)))
        case Sequence():
            return bool(shape.length) and _is_empty(shape.element)
    return False


def _classes(shape: Shape, rows: list[_Row]) -> list[_Constructor]:
    match shape:
        case Variants():
            return _variant_classes(shape, rows)
        case Integers():
            return _integer_classes(shape, rows)
        case Sequence():
            return _length_classes(shape, rows)
    return [_Constructor([], lambda _: "_", [])]


def _variant_classes(shape: Variants, rows: list[_Row]) -> list[_Constructor]:
    classes = [
        _Constructor(shape.fields(index), _show_variant(name), [])
        for index, name in enumerate(shape.names)
    ]
    for first, *rest in rows:
        assert isinstance(first, Ctor)
        classes[first.index].rows.append((*first.fields, *rest))
    if shape.names == ["&"]:
        return classes
    return [each for each in classes if not any(map(_is_empty, each.fields))]


def _show_variant(name: str) -> Callable[[list[str]], str]:
    def show(fields: list[str]) -> str:
        if name == "&":
            is_range = fields[0][-1].isdigit() and "..=" in fields[0]
            return f"&({fields[0]})" if is_range else f"&{fields[0]}"
        if not name:
            return f"({', '.join(fields)}{',' * (len(fields) == 1)})"
        return f"{name}({', '.join(fields)})" if fields else name

    return show


def _integer_classes(shape: Integers, rows: list[_Row]) -> list[_Constructor]:
    patterns = [(row[0], row[1:]) for row in rows if isinstance(row[0], IntRange)]
    cuts = {end for pat, _ in patterns for end in (pat.low, pat.high + 1)}
    pieces: list[tuple[int, int]] = []
    for low, high in sorted(shape.ranges):
        pieces += pairwise([low, *sorted(cut for cut in cuts if low < cut <= high), high + 1])
    classes = [_Constructor([], _show_range(start, end - 1), []) for start, end in pieces]
    starts = [start for start, _ in pieces]
    for pat, rest in patterns:
        for each in classes[bisect_left(starts, pat.low) : bisect_left(starts, pat.high + 1)]:
            each.rows.append(rest)
    return classes


def _show_range(low: int, high: int) -> Callable[[list[str]], str]:
    return lambda _: str(low) if low == high else f"{low}..={high}"


def _length_classes(shape: Sequence, rows: list[_Row]) -> list[_Constructor]:
    """Beyond some length, the patterns see only a few elements at each end."""
    patterns = [(row[0], row[1:]) for row in rows if isinstance(row[0], Slice)]
    exact = [len(pat.prefix) for pat, _ in patterns if pat.suffix is None]
    front = max((len(pat.prefix) for pat, _ in patterns if pat.suffix is not None), default=0)
    back = max((len(pat.suffix) for pat, _ in patterns if pat.suffix is not None), default=0)
    front = max(front, max(exact, default=-1) + 1 - back)

    def of_length(length: int, gap: int | None) -> _Constructor:
        def show(elements: list[str]) -> str:
            shown = elements if gap is None else [*elements[:gap], "..", *elements[gap:]]
            return f"[{', '.join(shown)}]"

        matching = []
        for pat, rest in patterns:
            spare = length - len(pat.prefix) - len(pat.suffix or ())
            if spare == 0 or (spare > 0 and pat.suffix is not None):
                matching.append((*pat.prefix, *[_WILD] * spare, *(pat.suffix or ()), *rest))
        return _Constructor([shape.element] * length, show, matching)

    if shape.length is None:
        shorter = [of_length(length, None) for length in range(front + back)]
        return [*shorter, of_length(front + back, front)]
    if shape.length <= front + back:
        return [of_length(shape.length, None)]
    return [of_length(front + back, front)]
