"""Where the elements of a tile live.

A layout says, for each bit of an element's index, which bit of the machine selects it: one of the
register's number, of the thread's, or of the slab's (see `slabs`). The bits of a thread's number
that a layout leaves unused hold copies. A tensor core's fragments are layouts of the same kind.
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
    """How many elements a thread holds."""
    return 1 << len(register_bits(layout))


def compact(layout: Sequence[Bit], first: Sequence[int] = ()) -> Layout:
    """Numbers the register bits without gaps, starting with those of the index bits `first`."""
    leading = [layout[position] for position in first]
    order = leading + [bit for bit in register_bits(layout) if bit not in leading]
    return tuple(Bit("register", order.index(bit)) if bit in order else bit for bit in layout)


def in_registers(layout: Layout, positions: Sequence[int]) -> Layout:
    """The layout in which a thread also holds all that differs only in these index bits."""
    spare = len(layout)
    moved = [Bit("register", spare + n) if n in positions else b for n, b in enumerate(layout)]
    return compact(moved)


def vector_of(layout: Layout, bits: range) -> range:
    """As many of these index bits, from the first on, as lie in a thread's registers."""
    count = 0
    while count < len(bits) and layout[bits[count]].kind == "register":
        count += 1
    return bits[:count]


def same_threads(held: Layout, wanted: Layout) -> bool:
    """Whether each thread already holds the elements that it wants."""
    pairs = zip(held, wanted, strict=True)
    return all(a == b or a.kind == b.kind == "register" for a, b in pairs)


@dataclass(slots=True)
class Block:
    """A kernel's thread block. `vector_bits` says how many neighbours a thread likes to hold, and
    `slabs` gives the slab bit of each index bit that has one. `has_fragments` says that tensor
    cores dictate some of its layouts."""

    thread_bits: int
    vector_bits: int
    slabs: Mapping[tuple[ir.Local, int], int]
    has_fragments: bool = False

    def blocked(self, tile: ir.Local, fastest: Sequence[int] = ()) -> Layout:
        """A vector in each thread, then lanes, then warps, then more registers.

        `fastest` are the index bits that are neighbours in memory, if not the lowest.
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
        """The mask of the thread bits that hold copies."""
        used = sum(1 << bit.number for bit in layout if bit.kind == "thread")
        return (1 << self.thread_bits) - 1 - used
