"""Replace axis arguments with index bits, once inlining has made them constants.

    reduce_axis(f, x, 1, in_order)        becomes        reduce(f, x, low, count)

The other operations that take an axis are `coordinate_axis(axis)`, `scan_axis(f, x, axis, reverse)`
and `twice(x, axis)`, which concatenates a tile with itself.
"""

from __future__ import annotations

from collections.abc import Sequence

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import load
from rs2cu.transpiler.tiles import ops
from rs2cu.transpiler.tiles.arithmetic import number
from rs2cu.transpiler.tiles.scalar_facts import ScalarFacts
from rs2cu.typemap.abi.tiles import TileType


def resolve_axes(body: Body, scalars: ScalarFacts) -> Body:
    out: Body = []
    for stmt in body:
        name = ops.name_of(stmt)
        if name in ("coordinate_axis", "reduce_axis", "scan_axis", "twice"):
            assert isinstance(stmt, ir.Call)
            out += _resolved(name, stmt, scalars) if stmt.target is not None else []
        else:
            out.append(walk.map_blocks(stmt, lambda block: resolve_axes(block, scalars)))
    return out


def _resolved(name: str, call: ir.Call, scalars: ScalarFacts) -> Body:
    target, span = call.target, call.span
    assert target is not None
    position = {"coordinate_axis": 0, "twice": 1}.get(name, 2)
    operands, flags = call.args[:position], call.args[position + 1 :]
    source, result = operands[-1].type if operands else target.type, ops.tile_type(target)
    assert isinstance(source, TileType)
    axis = scalars.resolve(call.args[position])
    if not isinstance(axis, int):
        raise SourceError("the axis must be a constant", span)
    if not 0 <= axis < len(source.shape):
        raise SourceError(f"a tile of shape {list(source.shape)} has no axis {axis}", span)
    bits = source.axis_bits(axis)
    run = [number(bits.start), number(len(bits))]

    def step(op: str, to: ir.Local, args: Sequence[ir.Expr]) -> ir.Stmt:
        return ir.Call(span, to, ops.intrinsic(op, to.type), [*args])

    def spread(tile: ir.Expr, skipped: range) -> ir.Stmt:
        kept = [number(bit) for bit in range(result.bits) if bit not in skipped]
        return step("rearrange", target, [tile, *kept])

    def require(shape: Sequence[int], holds: bool) -> None:
        if not holds:
            message = f"along axis {axis}, a tile of shape {list(source.shape)} gives {list(shape)}"
            raise SourceError(f"mismatched shapes: {message}, not {list(result.shape)}", span)

    if name == "twice":
        doubled = tuple(extent << (n == axis) for n, extent in enumerate(source.shape))
        require(doubled, doubled == result.shape)
        return [spread(operands[0], range(bits.stop, bits.stop + 1))]
    if name != "reduce_axis":
        return [step(name.removesuffix("_axis"), target, [*operands, *run, *flags])]
    rest = source.shape[:axis] + source.shape[axis + 1 :]
    fits = [n for n in rest if n != 1] == [n for n in result.shape if n != 1]
    if not scalars.resolve(flags[0]):
        require(rest, fits)
        return [step("reduce", target, [*operands, *run])]
    # An ordered reduction is the last element of a scan. cuTile also allows its result to be
    # broadcast back to the operand's shape.
    require(rest, fits or result.shape == source.shape)
    totals, last = ir.Local(source, ""), ir.Local(TileType.of(source.element, rest or (1,)), "")
    return [
        step("scan", totals, [*operands, *run, number(0)]),
        step("extract", last, [load(totals), *run, number(source.shape[axis] - 1)]),
        spread(load(last), range(0) if fits else bits),
    ]
