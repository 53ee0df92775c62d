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
    """Cut an array into tiles, as the argument for a cuTile kernel's `&mut Tensor`.

    Args:
        array: The output. It may be strided, and is neither copied nor changed here.
        tile: The shape of the tile that each block writes. The tiles at the far edges may reach
            beyond the array, and are then masked.

    Raises:
        LaunchError: The tile's extents are not positive integers.
    """
    parts: Any = tile if isinstance(tile, Sequence) else (tile,)
    try:
        extents = tuple(map(operator.index, parts))
    except TypeError:
        extents = (0,)
    if not all(0 < extent < 2**31 for extent in extents):
        raise LaunchError(f"a tile's shape must be positive integers, not {tile!r}")
    return Partition(array, extents)
