"""The fragment layouts of the `mma.m16n8k16` tensor core instruction.

One instruction adds the product of a 16 x 16 and a 16 x 8 matrix to an accumulator in a warp's
registers. It dictates where the lowest bits of each index live. The higher bits go to warps and to
further registers.

    bit         0            1, 2         3
    row         lane 2       lanes 3, 4   register 1
    column      register 0   lanes 0, 1                          in the accumulator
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
"""The layout of the low three bits of an axis along which a thread holds two neighbours."""
GROUPS = (Bit("thread", 2), Bit("thread", 3), Bit("thread", 4))
"""The layout of the low three bits of the other axis. PTX calls these lane bits the group."""

_ROW_BITS, _COLUMN_BITS, _DEPTH_BITS = 4, 3, 4


@dataclass(slots=True)
class Operand:
    """The layout of the left or right operand of an `mma`.

    K is consumed in `steps` of 16. Each step takes the next `words` 32-bit words, of two elements
    each. Those form fragments of `width` words, and the accumulator's register bits `chosen_by`
    select the fragment for an instruction.
    """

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
    """The layouts of the accumulator and of both operands."""

    layout: Layout
    operands: tuple[Operand, Operand]


def last_axes(tile: ir.Local) -> tuple[range, range]:
    """Return the index bits of a tile's rows, and those of its columns."""
    type = tile_type(tile)
    return type.axis_bits(len(type.shape) - 2), type.axis_bits(len(type.shape) - 1)


def fits_tensor_cores(
    op: Op, elements: Collection[cu.CudaType], split: Container[tuple[ir.Local, int]]
) -> bool:
    """Return whether an `mma` has operands of one of `elements` and fills an instruction."""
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
    """Lay out an `mma`. With `whole_rows`, warps split a row only if there are too few rows."""
    layout = _accumulator_layout(op.target, block, whole_rows)
    rows, columns = last_axes(op.target)
    batch, by_row = layout[rows.stop :], layout[rows.start : rows.stop]
    by_column = (*GROUPS, *layout[_COLUMN_BITS : columns.stop])
    depth = len(last_axes(op.tiles[0])[1])

    def operand(tile: ir.Local, outer: Layout, fixed: int) -> Operand:
        """The first `fixed` register bits of `outer` select within one instruction's fragment."""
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
    """Keep each warp's part as square as possible, which minimizes the operands that it reads."""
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
