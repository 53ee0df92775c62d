"""Lower `mma` without tensor cores, as a register-blocked loop over shared memory.

Both operands are staged in shared memory in the accumulator's type, as many steps of K at a time as
fit. At each step a thread reads a column of the left operand and a row of the right one, and adds
their outer product to its accumulators.
"""

from __future__ import annotations

from dataclasses import dataclass

from rs2cu.transpiler.base.diagnostics import Unsupported
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.passes.analysis.use_def import load
from rs2cu.transpiler.tiles.arithmetic import binary, cast, total
from rs2cu.transpiler.tiles.ops import Op, tile_type
from rs2cu.transpiler.tiles.simt.builder import Builder, at, deref_at
from rs2cu.transpiler.tiles.simt.layouts import Bit, Layout, compact, register_bits, registers
from rs2cu.transpiler.tiles.simt.registers import Reader, RegisterTile, TileValues
from rs2cu.typemap import types as cu
from rs2cu.typemap.layout import size_of

_SHARED_BYTES = 46 << 10
_PADDING = 4
"""The elements that pad each row, so that a column spans many banks and rows stay aligned."""


@dataclass(slots=True)
class _Operand:
    """An operand and its arrangement in shared memory.

    `depth` are its index bits along K, and `outer` are the others. `wanted` gives the layout of
    `outer` in the accumulator. With `by_rows`, K is the contiguous axis in shared memory.
    """

    layout: Layout
    reader: Reader
    depth: range
    outer: list[int]
    wanted: list[Bit]
    by_rows: bool

    def size(self, steps: int) -> int:
        rows, columns = (1 << len(self.outer), steps)[:: 1 if self.by_rows else -1]
        return -(-rows * _pitch(columns) // _PADDING) * _PADDING

    def place(self, shared: ir.Expr, outer: ir.Expr, step: ir.Expr, steps: int) -> ir.Place:
        if self.by_rows:
            return deref_at(shared, total([binary("*", outer, _pitch(steps)), step]))
        return deref_at(shared, total([binary("*", step, _pitch(1 << len(self.outer))), outer]))


def _pitch(columns: int) -> int:
    return columns + _PADDING * (columns >= 16)


def mma(tiles: TileValues, op: Op) -> None:
    code, result = tiles.code, tile_type(op.target)
    layout, rank = code.block.blocked(op.target), len(result.shape)
    columns, rows = result.axis_bits(rank - 1), result.axis_bits(rank - 2)
    batch = range(rows.stop, result.bits)
    left = _operand(tiles, op.tiles[0], rank - 1, [layout[n] for n in (*rows, *batch)])
    right = _operand(tiles, op.tiles[1], rank - 2, [layout[n] for n in (*columns, *batch)])
    acc = init_accumulator(tiles, op, layout)
    element = acc.element

    steps = depth = 1 << len(left.depth)
    while (left.size(steps) + right.size(steps)) * size_of(element) > _SHARED_BYTES:
        steps //= 2
        if not steps:
            message = "one column and one row of these tiles do not fit in shared memory"
            raise Unsupported(message, op.call.span, help="use smaller tiles")
    shared = [
        code.scratch(element, left.size(steps)),
        code.scratch(element, right.size(steps), left.size(steps) * size_of(element)),
    ]
    sides = list(zip((left, right), shared, strict=True))
    with code.loop(depth // steps, "part", unroll=1) as part:
        code.barrier()
        for operand, memory in sides:
            _stage(code, operand, memory, element, steps, part)
        code.barrier()
        with code.loop(steps, "k", unroll=4) as step:
            a, b = (_fetch(tiles, *side, element, step, steps) for side in sides)
            with code.loop(registers(layout)) as register:
                value = _multiply_add(a(register), b(register), acc.read(register))
                code.assign(at(acc.array, register), value)
    finish_accumulator(tiles, op, acc)


def init_accumulator(tiles: TileValues, op: Op, layout: Layout) -> RegisterTile:
    """Copy the third operand into a new accumulator. 16-bit floats accumulate in `f32`."""
    own, start = tile_type(op.target).element, tiles.reader(op.tiles[2], layout)
    element = cu.F32 if own in (cu.F16, cu.BF16) else own
    return tiles.fill(tiles.allocate("sum", element, layout), lambda r: cast(start(r), element))


def finish_accumulator(tiles: TileValues, op: Op, acc: RegisterTile) -> None:
    """Make the accumulator the result of `op`, converted to the result's element type."""
    held = acc
    if acc.element is not tile_type(op.target).element:
        held = tiles.allocate_for(op.target, acc.layout)
        tiles.fill(held, lambda register: cast(acc.read(register), held.element))
    tiles.held[op.target] = held


def _operand(tiles: TileValues, tile: ir.Local, axis: int, wanted: list[Bit]) -> _Operand:
    type, layout = tile_type(tile), tiles.layout_for(tile)
    depth = type.axis_bits(axis)
    outer = [n for n in range(type.bits) if n not in depth and layout[n].kind != "slab"]
    wanted = [bit for bit in wanted if bit.kind != "slab"]
    by_rows = axis == len(type.shape) - 1
    return _Operand(layout, tiles.reader(tile, layout), depth, outer, wanted, by_rows)


def _stage(
    code: Builder,
    operand: _Operand,
    shared: ir.Expr,
    element: cu.CudaType,
    steps: int,
    part: ir.Expr,
) -> None:
    """Write the steps of K that belong to `part` into shared memory."""
    layout, fit = operand.layout, steps.bit_length() - 1
    depth, outer = ([layout[n] for n in bits] for bits in (operand.depth, operand.outer))
    with (
        code.when(code.owns(layout)),
        code.loop(registers(layout)) as register,
        code.when(binary("==", code.value_of(depth[fit:], register), part)),
    ):
        where = code.value_of(outer, register), code.value_of(depth[:fit], register)
        code.assign(operand.place(shared, *where, steps), cast(operand.reader(register), element))


def _fetch(
    tiles: TileValues,
    operand: _Operand,
    shared: ir.Expr,
    element: cu.CudaType,
    step: ir.Expr,
    steps: int,
) -> Reader:
    """Load this thread's elements for one step, and index them by the accumulator's register."""
    code, layout = tiles.code, compact(operand.wanted)
    held = tiles.fill(
        tiles.allocate("column" if operand.by_rows else "row", element, layout),
        lambda register: load(operand.place(shared, code.value_of(layout, register), step, steps)),
    )
    return lambda register: held.read(code.value_of(register_bits(operand.wanted), register))


def _multiply_add(a: ir.Expr, b: ir.Expr, addend: ir.Expr) -> ir.Expr:
    """Build `addend + a * b`. Floats fuse if the `fmad` option allows, and integers wrap."""
    return ir.Binary(a.type, "+", addend, ir.Binary(a.type, "*", a, b))
