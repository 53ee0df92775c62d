"""Reductions and scans: in registers, then by warp shuffles, then through shared memory."""

from __future__ import annotations

from collections.abc import Sequence

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.tiles.arithmetic import binary, cast, number, total
from rs2cu.transpiler.tiles.ops import Op, tile_type
from rs2cu.transpiler.tiles.simt.builder import Builder, at
from rs2cu.transpiler.tiles.simt.layouts import (
    Bit,
    Layout,
    compact,
    in_registers,
    register_bits,
    registers,
)
from rs2cu.transpiler.tiles.simt.registers import Reader, RegisterTile, TileValues
from rs2cu.typemap import types as cu
from rs2cu.typemap.layout import size_of


def reduce(tiles: TileValues, op: Op) -> None:
    code, combine, tile = tiles.code, op.functions[0], op.tiles[0]
    element, layout = tile_type(tile).element, tiles.layout_for(tile)
    folded = [layout[position] for position in op.bit_range()]

    def fold(source: Reader, layout: Layout, gone: Sequence[int], name: str = "") -> RegisterTile:
        """Combine the registers that differ only in the index bits `gone`."""
        inner = [position for position in gone if layout[position].kind == "register"]
        rest = [bit for position, bit in enumerate(layout) if position not in gone]
        held = tiles.allocate(name, element, compact(rest))
        with code.loop(registers(layout)) as register:
            kept = sorted(bit for bit in rest if bit.kind == "register")
            place = at(held.array, code.value_of(kept, register))
            value = code.let("value", source(register))
            with code.into([]) as later:
                code.assign(place, code.call(combine, [ir.Load(element, place), value]))
            first = code.value_of([layout[position] for position in inner], register)
            with code.when(binary("==", first, 0), later):
                code.assign(place, value)
        return held

    in_warp = [position for position in op.bit_range() if not layout[position].crosses_warps]
    between = range(op.bit_range().start, op.bit_range().stop - len(in_warp))
    held = fold(tiles.reader(tile, layout), layout, in_warp, "" if between else op.target.name)
    lanes = [bit for bit in folded if bit.kind == "thread" and not bit.crosses_warps]
    if lanes:
        with code.loop(registers(held.layout)) as register:
            for lane in lanes:
                # All lanes must get bit-identical results. If nothing has been combined yet, each
                # lane might fuse its own multiplication into the first addition, so the order is
                # fixed there.
                is_first = lane is lanes[0] and not register_bits(folded)
                ordered = is_first and isinstance(element, cu.Float)
                pair = _pair_in_lanes(code, held.read(register), lane, ordered)
                code.assign(at(held.array, register), code.call(combine, pair))
    if between:
        layout = in_registers(held.layout, between)
        held = fold(tiles.view(held, layout), layout, between, op.target.name)
    tiles.held[op.target] = held


def scan(tiles: TileValues, op: Op) -> None:
    """Lower a prefix scan as a butterfly, with one round for each bit of the axis.

    Each round doubles the length of the scanned segments. Every element keeps its segment's total,
    and an element in the later half adds the total of the earlier half.
    """
    code, combine, tile = tiles.code, op.functions[0], op.tiles[0]
    layout, reverse = tiles.layout_for(tile), op.constant(2)
    reader = tiles.reader(tile, layout)
    sums = tiles.held[op.target] = tiles.fill(tiles.allocate_for(op.target, layout), reader)
    totals = tiles.fill(tiles.allocate("total", sums.element, layout), sums.read)
    for position in op.bit_range():
        bit, source = layout[position], totals
        if bit.crosses_warps:
            wide = in_registers(layout, [position])
            source = tiles.convert_layout(totals.read, totals.element, layout, wide)
        totals = tiles.allocate("total", sums.element, layout)
        with code.loop(registers(layout)) as register:
            if source.layout[position].kind == "thread":
                pair = _pair_in_lanes(code, source.read(register), bit, ordered=True)
            else:
                pair = _pair_in_registers(code, source, layout, position, register)
            earlier, later = reversed(pair) if reverse else pair
            code.assign(at(totals.array, register), code.call(combine, [earlier, later]))
            with code.when(binary("!=", code.value_of([bit], register), reverse)):
                value = code.call(combine, [earlier, sums.read(register)])
                code.assign(at(sums.array, register), value)


def _pair_in_registers(
    code: Builder, source: RegisterTile, layout: Layout, position: int, register: ir.Expr
) -> list[ir.Expr]:
    """Return a register's element with the index bit `position` clear, and with it set."""
    terms = [
        binary("*", code.value_of([wanted], register), 1 << own.number)
        for n, (own, wanted) in enumerate(zip(source.layout, layout, strict=True))
        if own.kind == "register" and n != position
    ]
    low = code.let("low", total(terms))
    return [source.read(low), source.read(binary("+", low, 1 << source.layout[position].number))]


def _pair_in_lanes(code: Builder, value: ir.Expr, lane: Bit, ordered: bool) -> list[ir.Expr]:
    """Return this lane's value and its partner's. With `ordered`, the lower lane's is first."""
    element = carrier = value.type
    if size_of(element) < 4:
        carrier = cu.F32 if isinstance(element, cu.Float) else cu.I32
    spelling = "__shfl_xor_sync(0xffffffff, {0}, {1})"
    shuffle = ir.Intrinsic("shuffle_xor", spelling, ir.Effect.SYNC, carrier)
    other = code.call(shuffle, [cast(value, carrier), number(1 << lane.number)], "other")
    other = binary("!=", other, 0) if element is cu.BOOL else cast(other, element)
    if not ordered:
        return [value, other]
    upper = binary("!=", code.value_of([lane], number(0)), 0)
    sides = (("lower", other, value), ("upper", value, other))
    return [code.let(name, ir.Select(element, upper, a, b)) for name, a, b in sides]
