"""Linear layouts, which say where each element of a tile lives.

A layout maps each bit of an element's index to a bit of the register number, the thread number or
the slab number (see `split_tiles`). Threads that differ only in bits that the layout does not use
hold copies of the same elements. Tensor core fragments are layouts of the same kind.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.tiles.ops import tile_type

LANE_BITS = 5


class Bit(NamedTuple):
    kind: Literal["register", "thread", "slab"]
    number: int

    @property
    def crosses_warps(self) -> bool:
        return self.kind == "thread" and self.number >= LANE_BITS


Layout = tuple[Bit, ...]


def register_bits(layout: Sequence[Bit]) -> list[Bit]:
    return sorted(bit for bit in layout if bit.kind == "register")


def registers(layout: Sequence[Bit]) -> int:
    """Return how many elements each thread holds."""
    return 1 << len(register_bits(layout))


def compact(layout: Sequence[Bit], first: Sequence[int] = ()) -> Layout:
    """Renumber the register bits without gaps, starting with those of the index bits `first`."""
    leading = [layout[position] for position in first]
    order = leading + [bit for bit in register_bits(layout) if bit not in leading]
    return tuple(Bit("register", order.index(bit)) if bit in order else bit for bit in layout)


def in_registers(layout: Layout, positions: Sequence[int]) -> Layout:
    """Return `layout` with the index bits `positions` moved into registers."""
    spare = len(layout)
    moved = [Bit("register", spare + n) if n in positions else b for n, b in enumerate(layout)]
    return compact(moved)


def vector_of(layout: Layout, bits: range) -> range:
    """Return the longest prefix of the index bits `bits` that lies in registers."""
    count = 0
    while count < len(bits) and layout[bits[count]].kind == "register":
        count += 1
    return bits[:count]


def same_threads(held: Layout, wanted: Layout) -> bool:
    """Return whether both layouts put each element in the same thread, in any register."""
    pairs = zip(held, wanted, strict=True)
    return all(a == b or a.kind == b.kind == "register" for a, b in pairs)


@dataclass(slots=True)
class Block:
    """A kernel's thread block, of `2**thread_bits` threads.

    A thread prefers to hold `2**vector_bits` adjacent elements. `slabs` maps each index bit that is
    split off to its slab bit. `has_fragments` says that tensor cores dictate some layouts.
    """

    thread_bits: int
    vector_bits: int
    slabs: Mapping[tuple[ir.Local, int], int]
    has_fragments: bool = False

    def blocked(self, tile: ir.Local, fastest: Sequence[int] = ()) -> Layout:
        """Return the coalesced layout: a vector per thread, then lanes, warps and more registers.

        `fastest` are the index bits that are contiguous in memory, by default the lowest.
        """
        bits = range(tile_type(tile).bits)
        layout = {n: Bit("slab", self.slabs[tile, n]) for n in bits if (tile, n) in self.slabs}
        order = [n for n in dict.fromkeys([*fastest, *bits]) if n not in layout]
        for rank, position in enumerate(order):
            if rank < self.vector_bits:
                layout[position] = Bit("register", rank)
            elif rank < self.vector_bits + self.thread_bits:
                layout[position] = Bit("thread", rank - self.vector_bits)
            else:
                layout[position] = Bit("register", rank - self.thread_bits)
        return tuple(layout[position] for position in bits)

    def copies(self, layout: Layout) -> int:
        """Return the mask of the thread bits along which elements are replicated."""
        used = sum(1 << bit.number for bit in layout if bit.kind == "thread")
        return (1 << self.thread_bits) - 1 - used
