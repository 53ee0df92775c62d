"""The layouts in which tensor cores take a product's operands and keep its sum.

One instruction adds a 16 x 16 by 16 x 8 product to a warp's registers. It fixes where the lowest
bits of each index lie, and the rest go to warps and to further registers.

    bit         0            1, 2         3
    row         lane 2       lanes 3, 4   register 1
    column      register 0   lanes 0, 1                          in the sum
    column      lane 2       lanes 3, 4                          in the right operand
    K           register 0   lanes 0, 1   the next register
"""

from __future__ import annotations

from collections.abc import Collection, Container
from dataclasses import dataclass

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.tiles.ops import Op, tile_type
from rs2cu.transpiler.tiles.simt.layouts import LANE_BITS, Bit, Block, Layout, register_bits
from rs2cu.typemap import types as cu

PAIRS = (Bit("register", 0), Bit("thread", 0), Bit("thread", 1))
"""Where the low bits lie of an axis along which a thread holds two neighbours."""
GROUPS = (Bit("thread", 2), Bit("thread", 3), Bit("thread", 4))
"""Where those of the other axis lie."""

_ROW_BITS, _COLUMN_BITS, _DEPTH_BITS = 4, 3, 4


@dataclass(slots=True)
class Operand:
    """Each of `steps` takes 16 of K, and has the next `words` pairs of registers. Those are
    fragments of `width` words, among which the sum's register bits `chosen_by` choose."""

    tile: ir.Local
    layout: Layout
    steps: int
    width: int
    chosen_by: list[Bit]

    @property
    def words(self) -> int:
        return self.width << len(self.chosen_by)


@dataclass(slots=True)
class MmaLayout:
    layout: Layout
    operands: tuple[Operand, Operand]


def last_axes(tile: ir.Local) -> tuple[range, range]:
    """The index bits of its rows, and of its columns."""
    type = tile_type(tile)
    return type.axis_bits(len(type.shape) - 2), type.axis_bits(len(type.shape) - 1)


def fits_tensor_cores(
    op: Op, elements: Collection[cu.CudaType], split: Container[tuple[ir.Local, int]]
) -> bool:
    """Whether an `mma` has one of these operand types, and fills a whole instruction."""
    left, right, result = (tile_type(tile).element for tile in op.tiles)
    if left is not right or left not in elements or result not in (cu.F16, cu.BF16, cu.F32):
        return False
    rows, columns = last_axes(op.target)
    fixed = [*rows[:_ROW_BITS], *columns[:_COLUMN_BITS]]
    return (
        len(fixed) == _ROW_BITS + _COLUMN_BITS
        and len(last_axes(op.tiles[0])[1]) >= _DEPTH_BITS
        and not any((op.target, bit) in split for bit in fixed)
    )


def mma_layout(op: Op, block: Block, whole_rows: bool) -> MmaLayout:
    """With `whole_rows`, warps share a row only if there are too few rows to go round."""
    layout = _accumulator_layout(op.target, block, whole_rows)
    rows, columns = last_axes(op.target)
    batch, by_row = layout[rows.stop :], layout[rows.start : rows.stop]
    by_column = (*GROUPS, *layout[_COLUMN_BITS : columns.stop])
    depth = len(last_axes(op.tiles[0])[1])

    def operand(tile: ir.Local, outer: Layout, fixed: int) -> Operand:
        """The first `fixed` register bits of `outer` lie within one instruction."""
        held = register_bits(outer)
        names = {bit: Bit("register", 1 + n + (n >= fixed)) for n, bit in enumerate(held)}
        further = (Bit("register", 2 + len(held) + n) for n in range(depth - _DEPTH_BITS))
        along = (*PAIRS, Bit("register", 1 + fixed), *further)
        across = tuple(names.get(bit, bit) for bit in outer)
        below = 0 if fixed else len(columns)
        whole = (*across[:below], *along, *across[below:])
        return Operand(tile, whole, 1 << depth - _DEPTH_BITS, 2 << fixed, held[fixed:])

    left, right = op.tiles[:2]
    operands = operand(left, (*by_row, *batch), 1), operand(right, (*by_column, *batch), 0)
    return MmaLayout(layout, operands)


def _accumulator_layout(tile: ir.Local, block: Block, whole_rows: bool) -> Layout:
    """Keeps each warp's part as square as it can, since a warp reads all its rows and columns."""
    (rows, columns), bits = last_axes(tile), range(tile_type(tile).bits)
    layout = {n: Bit("slab", block.slabs[tile, n]) for n in bits if (tile, n) in block.slabs}
    layout.update(zip(columns, PAIRS, strict=False))
    layout.update(zip(rows, (*GROUPS, Bit("register", 1)), strict=False))
    down, across, batch = (
        [n for n in run if n not in layout] for run in (rows, columns, bits[rows.stop :])
    )
    for warp in range(LANE_BITS, block.thread_bits):
        is_tall = whole_rows or _ROW_BITS + len(down) >= _COLUMN_BITS + len(across)
        if axis := batch or (down if is_tall else across) or across or down:
            layout[axis.pop()] = Bit("thread", warp)
    layout.update((n, Bit("register", 2 + k)) for k, n in enumerate([*across, *down, *batch]))
    return tuple(layout[n] for n in bits)
