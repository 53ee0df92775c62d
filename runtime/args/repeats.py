"""Lets a cuTile launch that looks like an earlier one skip the checks and choices made for that.

All of those depend only on the arguments' *looks*, but for the test of overlap.
"""

from __future__ import annotations

import numbers
from collections.abc import Container, Hashable, Sequence
from typing import Any

import numpy as np

from rs2cu.runtime.args.arrays import Mismatch, Spanned
from rs2cu.runtime.args.partitions import Partition
from rs2cu.runtime.args.tensors import geometry_of
from rs2cu.typemap.abi.tiles import MAX_DIVISOR, EntryParameter


def looks_of(
    params: Sequence[EntryParameter], args: Sequence[Any], decisive: Container[str]
) -> tuple[Hashable, list[int]] | None:
    """Also the address of each array. The value of a scalar counts only if it is `decisive`.
    None if the arguments are wrong."""
    if type(args) not in (tuple, list) or len(args) != len(params):
        return None
    looks: list[object] = []
    addresses = []
    for param, value in zip(params, args, strict=False):
        if param.kind == "scalar":
            counts = param.name in decisive and isinstance(value, numbers.Integral)
            looks += type(value), value if counts else None
            continue
        tile = None
        if isinstance(value, Partition):
            value, tile = value.array, value.tile
        try:
            address, shape, strides, dtype = geometry_of(value)
        except Mismatch:
            return None
        looks += tile, address % MAX_DIVISOR, shape, strides and tuple(strides), dtype
        addresses.append(address)
    return tuple(looks), addresses


class Repeat:
    """Made from the flat arguments of a launch, but keeps none of its arrays alive.

    Each of `apart` has the numbers of two arrays that must not overlap, and their sizes in bytes.
    """

    def __init__(
        self,
        params: Sequence[EntryParameter],
        flat: Sequence[Any],
        apart: list[tuple[int, int, int, int]],
    ) -> None:
        self._apart = apart
        self._slots: list[tuple[int, int | None]] = []
        at = 0
        for param in params:
            is_tensor = param.kind == "tensor"
            self._slots.append((at, flat[at].nbytes if is_tensor else None))
            at += 1 + is_tensor * len(param.shape) * (4 if param.mutable else 2)
        given = {at for at, _ in self._slots}
        self._flat = [None if at in given else np.int32(x) for at, x in enumerate(flat)]

    def flat(self, args: Sequence[Any], addresses: Sequence[int]) -> list[Any] | None:
        """None if some arrays lie so close that they need a better look."""
        for first, second, first_size, second_size in self._apart:
            if -second_size < addresses[second] - addresses[first] < first_size:
                return None
        flat: list[Any] = self._flat.copy()
        for (at, span), value in zip(self._slots, args, strict=False):
            if span is not None:
                value = Spanned(value.array if isinstance(value, Partition) else value, span)
            flat[at] = value
        return flat
