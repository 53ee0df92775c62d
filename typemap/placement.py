"""C's rules for placing the members of a struct or a union."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Layout(NamedTuple):
    """A type's size, alignment and field offsets.

    `offsets` has one row for each variant of an enum, and one row for a struct or a union. Offsets
    count from the start of the whole value. An enum's tag is at offset 0.
    """

    size: int
    align: int
    offsets: tuple[tuple[int, ...], ...] = ()


def struct_layout(members: Iterable[Layout], align: int = 1) -> Layout:
    end = 0
    offsets = []
    for member in members:
        offsets.append(round_up(end, member.align))
        end = offsets[-1] + member.size
        align = max(align, member.align)
    return Layout(round_up(end, align), align, (tuple(offsets),))


def union_layout(members: list[Layout], align: int = 1) -> Layout:
    align = max([align, *(member.align for member in members)])
    size = max((member.size for member in members), default=0)
    return Layout(round_up(size, align), align, ((0,) * len(members),))


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple
