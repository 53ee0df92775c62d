"""Plan which `mma` operations use tensor cores, with their layouts and software pipelines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.tiles.dataflow import Dataflow
from rs2cu.transpiler.tiles.ops import Op, tile_type
from rs2cu.transpiler.tiles.simt.fragments import MmaLayout, fits_tensor_cores, mma_layout
from rs2cu.transpiler.tiles.simt.layouts import LANE_BITS, Block, Layout
from rs2cu.transpiler.tiles.simt.memory import Access
from rs2cu.transpiler.tiles.simt.pipelining import Pipeline, find_pipelines
from rs2cu.transpiler.tiles.simt.swizzle import SwizzledLayout
from rs2cu.transpiler.tiles.simt.targets import Target
from rs2cu.typemap.layout import size_of

_FOUR_WARPS = LANE_BITS + 2
_FOUR_WARPS_BYTES = 160 * 4 << _FOUR_WARPS
"""The tile bytes that four warps can hold, leaving registers for operands and addresses."""


@dataclass(slots=True)
class Plan:
    """One way to compile a kernel.

    `mmas` are the operations that use tensor cores, and `pipelines` the pipelined loops.
    `accumulators` are the tile variables that should stay in an accumulator's layout.
    """

    block: Block
    mmas: dict[Op, MmaLayout] = field(default_factory=dict)
    pipelines: dict[ir.Stmt, Pipeline] = field(default_factory=dict)
    accumulators: dict[ir.Local, Layout] = field(default_factory=dict)


def plans(
    flow: Dataflow,
    accesses: Mapping[Op, Access],
    values: Mapping[str, ir.Expr],
    default: Block,
    target: Target,
) -> Iterator[Plan]:
    """Yield plans, fastest first. Each needs less shared memory; the last has no tensor cores."""
    ops = flow.ops.values()
    mma_ops = [
        op
        for op in ops
        if op.name == "mma" and fits_tensor_cores(op, target.mma_types, default.slabs)
    ]
    if mma_ops and not any(_may_panic(function) for op in ops for function in op.functions):
        # One warp is enough to tell how `ldmatrix` would read each operand.
        one_warp = {op: mma_layout(op, Block(LANE_BITS, 0, default.slabs), False) for op in mma_ops}

        def place(access: Access) -> SwizzledLayout | None:
            shared = SwizzledLayout.of(access.op.target, access.fastest, default.slabs)
            wanted = _operand_layouts(flow, one_warp, access.op.target)
            is_read = wanted and all(shared.transposes(each) is not None for each in wanted)
            return shared if is_read else None

        if pipelines := find_pipelines(flow, accesses, values, place):
            yield _plan(flow, mma_ops, pipelines, default)
        yield _plan(flow, mma_ops, {}, default)
    yield Plan(default)


def _may_panic(function: ir.Function) -> bool:
    """A panic ends one lane, but a tensor core instruction needs all the lanes of its warp."""
    bodies = (each.body for each in walk.reachable_functions([function]))
    return any(type(s) in (ir.Report, ir.CheckIndex) for b in bodies for s in walk.statements(b))


def _operand_layouts(
    flow: Dataflow, mmas: Mapping[Op, MmaLayout], tile: ir.Local
) -> list[Layout] | None:
    """Return the layouts in which `mmas` read a tile, or None if it has any other use."""
    found: list[Layout] = []
    for use in flow.uses[tile]:
        if use in mmas and use.tiles[2] is not tile:
            found += [each.layout for each in mmas[use].operands if each.tile is tile]
        elif use.name == "rearrange" and use.target in flow.lazy:
            if (further := _operand_layouts(flow, mmas, use.target)) is None:
                return None
            found += map(use.source_layout, further)
        else:
            return None
    return found


def _plan(
    flow: Dataflow, mma_ops: list[Op], pipelines: dict[ir.Stmt, Pipeline], default: Block
) -> Plan:
    starts = {tile: op for op in reversed(mma_ops) for tile in _ancestors(flow, op.tiles[2])}
    prefetched = {each.op for pipeline in pipelines.values() for each in pipeline.loads}

    def held_bytes(op: Op) -> int:
        tile = tile_type(op.target)
        bits = sum((op.target, n) not in default.slabs for n in range(tile.bits))
        return (4 if op.name == "mma" else size_of(tile.element)) << bits

    # Fewer warps with larger parts read less shared memory, if the registers suffice.
    held = [
        op
        for op in flow.ops.values()
        if op.name == "mma" or (op.name in ("load", "read") and op.call.target is not None)
        if op not in prefetched and (op.name == "mma" or op.target not in starts)
    ]
    is_lean = sum(map(held_bytes, held)) <= _FOUR_WARPS_BYTES and bool(pipelines)
    thread_bits = _FOUR_WARPS if is_lean and default.thread_bits == 8 else default.thread_bits
    block = Block(thread_bits, default.vector_bits, default.slabs, has_fragments=True)
    whole_rows = _needs_whole_rows(flow, mma_ops)
    mmas = {op: mma_layout(op, block, whole_rows) for op in mma_ops}
    variables = {t: mmas[op].layout for t, op in starts.items() if t in flow.variables}
    return Plan(block, mmas, pipelines, variables)


def _ancestors(flow: Dataflow, start: ir.Local) -> list[ir.Local]:
    """Return a tile and all the tiles that it is computed from elementwise."""
    found = [start]
    for tile in found:
        same = list(range(tile_type(tile).bits))
        for op in flow.definitions[tile]:
            if op.name == "map" or (op.name == "rearrange" and op.bit_map == same):
                found += [each for each in dict.fromkeys(op.tiles) if each not in found]
    return found


def _needs_whole_rows(flow: Dataflow, mma_ops: list[Op]) -> bool:
    """Return whether an `mma` result is reduced along rows or is another's left operand.

    Attention does both. Either stays in registers if each warp holds whole rows.
    """
    derived = {op.target for op in mma_ops}
    for op in flow.ops.values():
        along_rows = op in mma_ops or (op.name in ("reduce", "scan") and op.bit_range().start == 0)
        if along_rows and op.tiles[0] in derived:
            return True
        if op.name in ("map", "rearrange") and derived.intersection(op.tiles):
            derived.add(op.target)
    return False
