"""`rs2cu.partition`: an output of a cuTile kernel, cut into one tile for each block."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rs2cu.errors import LaunchError


@dataclass(frozen=True, slots=True, eq=False)
class Partition:
    array: Any
    tile: tuple[int, ...]


def partition(array: Any, tile: int | Sequence[int]) -> Partition:
    """The argument for a `&mut Tensor`. The tiles at the far edges may reach beyond the array."""
    parts: Any = tile if isinstance(tile, Sequence) else (tile,)
    try:
        extents = tuple(map(operator.index, parts))
    except TypeError:
        extents = (0,)
    if not all(0 < extent < 2**31 for extent in extents):
        raise LaunchError(f"a tile's shape must be positive integers, not {tile!r}")
    return Partition(array, extents)
