"""Tile splitting, for tiles that are too large for a block's registers.

Operations tie the index bits of their operands and results into equivalence classes. If no data
moves across a class, the kernel can run once for each value of that bit, on tiles of half the size.
Each such part of a tile is a *slab*. A 256 x 256 matrix product thus runs its K loop four times, on
128 x 128 slabs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.tiles.ops import Op, tile_type
from rs2cu.transpiler.tiles.simt.memory import Access
from rs2cu.typemap.abi.tiles import TileType

MAX_BITS = 14
"""A tile is split until it has at most 64 elements for each of 256 threads."""

IndexBit = tuple[ir.Local, int]


def tiles_in(ops: Iterable[Op]) -> list[ir.Local]:
    named = (tile for op in ops for tile in (*op.tiles, op.call.target))
    return list(dict.fromkeys(t for t in named if t is not None and isinstance(t.type, TileType)))


def choose_slabs(ops: Sequence[Op], accesses: Sequence[Access]) -> dict[IndexBit, int]:
    """Map each index bit that is split off to its bit of the slab number."""
    tiles = tiles_in(ops)
    if all(tile_type(tile).bits <= MAX_BITS for tile in tiles):
        return {}
    classes = _classes(ops, tiles)
    free = _splittable(classes, ops, accesses)
    chosen: list[IndexBit] = []

    def left(tile: ir.Local, bits: Iterable[int]) -> list[IndexBit]:
        return [classes[tile, bit] for bit in bits if classes[tile, bit] not in chosen]

    for tile in sorted(tiles, key=lambda tile: -tile_type(tile).bits):
        type = tile_type(tile)
        while len(left(tile, range(type.bits))) > MAX_BITS:
            axes = [left(tile, type.axis_bits(axis)) for axis in range(len(type.shape))]
            axes.sort(key=len, reverse=True)
            best = next((each for axis in axes for each in reversed(axis) if each in free), None)
            if best is None:
                break
            chosen.append(best)
    return {bit: chosen.index(each) for bit, each in classes.items() if each in chosen}


def _classes(ops: Sequence[Op], tiles: Sequence[ir.Local]) -> dict[IndexBit, IndexBit]:
    """Map each index bit to the representative of its class, by union-find."""
    parents = {(t, bit): (t, bit) for t in tiles for bit in range(tile_type(t).bits)}

    def find(bit: IndexBit) -> IndexBit:
        while parents[bit] != bit:
            parents[bit] = parents[parents[bit]]
            bit = parents[bit]
        return bit

    for op in ops:
        for first, second in _equivalences(op):
            parents[find(first)] = find(second)
    return {bit: find(bit) for bit in parents}


def _crossed(op: Op, position: int) -> list[int]:
    """Return the index bits of an operand across which the operation moves data."""
    if op.name in ("reduce", "scan"):
        return list(op.bit_range())
    if op.name == "extract":
        return [bit for start in range(0, len(op.scalars), 3) for bit in op.bit_range(start)]
    if op.name == "mma" and position < 2:
        type = tile_type(op.tiles[position])
        return list(type.axis_bits(len(type.shape) - 1 - position))
    return []


def _equivalences(op: Op) -> Iterator[tuple[IndexBit, IndexBit]]:
    for position, tile in enumerate(op.tiles):
        result = op.call.target or op.tiles[0]
        if not isinstance(result.type, TileType):
            continue
        gone = [] if op.name == "scan" else _crossed(op, position)
        kept = [bit for bit in range(tile_type(tile).bits) if bit not in gone]
        images = op.bit_map if op.name == "rearrange" else list(range(result.type.bits))
        if op.name == "mma" and position < 2:
            absent = result.type.axis_bits(len(result.type.shape) - 1 - position)
            images = [bit for bit in images if bit not in absent]
        yield from (((tile, a), (result, b)) for a, b in zip(kept, images, strict=True))


def _splittable(
    classes: dict[IndexBit, IndexBit], ops: Sequence[Op], accesses: Sequence[Access]
) -> set[IndexBit]:
    free = set(classes.values())
    for op in ops:
        for position, tile in enumerate(op.tiles):
            free -= {classes[tile, bit] for bit in _crossed(op, position)}
    counts = Counter((tile, each) for (tile, _), each in classes.items())
    free -= {each for (_, each), count in counts.items() if count > 1}
    # Each slab must write its own addresses, which no other slab touches.
    for first in accesses:
        for second in filter(first.conflicts, accesses):
            if first.tiling is None or first.tiling != second.tiling:
                return set()
            a, b = first.op.accessed, second.op.accessed
            bits = range(tile_type(a).bits)
            free &= {classes[a, bit] for bit in bits if classes[a, bit] == classes[b, bit]}
    return free
