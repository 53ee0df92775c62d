"""A tile of 16-bit elements in shared memory, laid out so that `ldmatrix` meets no bank twice."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.tiles.arithmetic import binary
from rs2cu.transpiler.tiles.ops import tile_type
from rs2cu.transpiler.tiles.simt.builder import Builder, address_of
from rs2cu.transpiler.tiles.simt.fragments import GROUPS, PAIRS
from rs2cu.transpiler.tiles.simt.layouts import Bit, Layout

CHUNK_BITS = 3
"""Eight elements make the 16 bytes that always stay together."""
_LINE_BITS = 6
"""64 elements cover all the banks."""


@dataclass(slots=True)
class SwizzledLayout:
    """`order` has the tile's index bits, fastest first. The first `row_bits` make up a row."""

    order: list[int]
    row_bits: int

    @staticmethod
    def of(tile: ir.Local, row: range, split: Container[tuple[ir.Local, int]]) -> SwizzledLayout:
        """With the bits `row` fastest. It holds one slab."""
        bits = dict.fromkeys([*row, *range(tile_type(tile).bits)])
        order = [n for n in bits if (tile, n) not in split]
        return SwizzledLayout(order, sum(n in row for n in order))

    @property
    def size(self) -> int:
        return 1 << len(self.order)

    @property
    def xor_pattern(self) -> tuple[int, int]:
        """Element `n` lies at `n ^ (n >> shift & mask)`. Where a line of banks holds several rows,
        those that share it differ in their higher pieces already."""
        xor_bits = min(self.row_bits, _LINE_BITS) - CHUNK_BITS
        return max(self.row_bits, _LINE_BITS) - CHUNK_BITS, (1 << xor_bits) - 1 << CHUNK_BITS

    def transposes(self, layout: Layout) -> bool | None:
        """Whether `ldmatrix` must transpose to read an operand's layout. None if it cannot."""
        chunk = tuple(layout[n] for n in self.order[: min(CHUNK_BITS, self.row_bits)])
        return chunk == GROUPS if chunk in (PAIRS, GROUPS) else None

    def address(self, code: Builder, start: ir.Expr, layout: Layout, register: ir.Expr) -> ir.Expr:
        """Of the element that a register has in this layout."""
        return self._address(code, start, [layout[n] for n in self.order], 0, register)

    def load_matrices(
        self,
        code: Builder,
        start: ir.Expr,
        layout: Layout,
        first: ir.Expr,
        to: ir.Place,
        count: int,
    ) -> None:
        """Reads `count` words of an operand, from the register `first` on, into those at `to`."""
        transposed = self.transposes(layout)
        assert transposed is not None
        # A lane points to one row of one matrix, whichever elements it is going to get.
        named = [*(PAIRS if transposed else GROUPS), Bit("register", 1), Bit("register", 2)]
        lanes = {bit: Bit("thread", n) for n, bit in enumerate(named[: 3 + count // 2])}
        bits = [lanes.get(layout[n], layout[n]) for n in self.order[CHUNK_BITS:]]
        row = self._address(code, start, bits, CHUNK_BITS, first)
        code.warp_call(f"load_matrices<{count}, {str(transposed).lower()}>", address_of(to), row)

    def _address(
        self, code: Builder, start: ir.Expr, bits: Sequence[Bit], skipped: int, register: ir.Expr
    ) -> ir.Expr:
        parts = code.parts_of(bits, register)
        thread, constant = (binary("*", parts[x], 1 << skipped) for x in ("thread", "register"))
        shift, mask = self.xor_pattern
        if not mask:
            return ir.Offset(start.type, start, binary("+", thread, constant))
        spelling = f"rs::swizzled<{shift}, {mask:#x}>({{0}}, {{1}}, {{2}})"
        swizzled = ir.Intrinsic("swizzled", spelling, ir.Effect.PURE, start.type)
        return ir.Apply(start.type, swizzled, [start, thread, constant])
