"""Turns a kernel on whole tiles into one for each thread of a block.

    z = load(..); store(z + z, ..)        becomes        for r in 0..8 { z[r] = .. }
                                                         for r in 0..8 { .. = z[r] + z[r] }

Every thread computes every scalar, so all take the same branches and reach the same barriers.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rs2cu.transpiler.base.diagnostics import Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import load, written_local
from rs2cu.transpiler.passes.pipeline import cleaned, inlined
from rs2cu.transpiler.passes.utils.scopes import close_scopes
from rs2cu.transpiler.tiles import ops
from rs2cu.transpiler.tiles.array_sroa import split_arrays
from rs2cu.transpiler.tiles.index_proofs import Assumptions
from rs2cu.transpiler.tiles.ops import Op, tile_type
from rs2cu.transpiler.tiles.scalar_facts import Scalars
from rs2cu.transpiler.tiles.simt import layouts, split_tiles
from rs2cu.transpiler.tiles.simt.axes import resolve_axes
from rs2cu.transpiler.tiles.simt.builder import Code, binary, cast, number
from rs2cu.transpiler.tiles.simt.checks import lasting_checks, with_checks
from rs2cu.transpiler.tiles.simt.dataflow import Flow, holds_tile
from rs2cu.transpiler.tiles.simt.memory import Access, Memory, access_of
from rs2cu.transpiler.tiles.simt.mma_plan import Plan, plans
from rs2cu.transpiler.tiles.simt.mma_scalar import mma
from rs2cu.transpiler.tiles.simt.mma_tensor_core import InShared, Products
from rs2cu.transpiler.tiles.simt.pipelining import Stages
from rs2cu.transpiler.tiles.simt.reduce import reduce, scan
from rs2cu.transpiler.tiles.simt.registers import Tiles
from rs2cu.transpiler.tiles.simt.targets import Target
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.tiles import Formula

_MAX_BITS = 18
_ACCESSES = ("load", "store", "read", "write", "atomic")
_THREAD = ir.Intrinsic("thread_idx_x", "threadIdx.x", ir.Effect.PURE, cu.U32)


@dataclass(slots=True)
class Interface:
    """What a dialect knows of a kernel.

    `divisors` has one for each parameter, and `tensors` are those that point to tensors. The
    `extents` may be assumed to hold whole tiles, and a launch can bound indices that are made from
    the `named`. `values` has that of each of the dialect's own scalar operations.
    """

    divisors: Mapping[ir.Local, int]
    tensors: Collection[ir.Local]
    extents: Collection[ir.Local]
    named: Mapping[ir.Local, str]
    assumes_in_range: bool
    checks_indices: bool
    values: Mapping[str, ir.Expr]
    target: Target


@dataclass(slots=True)
class Needs:
    """What a launch must give: dynamic shared memory, extents that are these multiples, and
    indices that stay below their counts."""

    shared_bytes: int
    multiples: Mapping[ir.Local, int]
    in_range: list[tuple[Formula, Formula]]


def distribute(kernel: ir.Kernel, interface: Interface) -> Needs:
    """Rewrites the kernel in place, and sets the size of its block."""
    function = kernel.function
    _allow_splitting(function)
    body = inlined(function)
    while (split := split_arrays(body)) is not body:
        body = cleaned(function, split)
    scalars = Scalars(body, interface.divisors, interface.extents)
    _verify_effects(body, scalars)
    assumptions = Assumptions(body, interface.named, interface.assumes_in_range)
    if interface.checks_indices:
        kernel.signature.checks_in_loops = lasting_checks(body, assumptions)
    flow = Flow(resolve_axes(with_checks(body, interface.checks_indices, assumptions), scalars))
    every = list(flow.ops.values())
    accesses = {
        op: access_of(op, scalars, interface.tensors, assumptions)
        for op in every
        if op.name in _ACCESSES
    }
    split_bits = (
        split_tiles.choose_slabs(every, [*accesses.values()]) if _can_rerun(kernel, body) else {}
    )
    block = _block_for(every, [*accesses.values()], split_bits)
    for plan in plans(flow, accesses, interface.values, block, interface.target):
        code = _write(plan, flow, accesses, interface, function.span)
        if code.scratch_used(code.stmts) <= interface.target.shared_bytes:
            break
    shared_bytes = code.declare_scratch()
    function.body = close_scopes(_finished(code.stmts), function.params)
    kernel.signature.max_threads = 1 << code.block.thread_bits
    return Needs(shared_bytes, scalars.assumed, [*assumptions.made])


def _write(
    plan: Plan, flow: Flow, accesses: dict[Op, Access], interface: Interface, span: Span
) -> Code:
    code = Code(plan.block, span)
    code.assign(code.thread, cast(ir.Apply(cu.U32, _THREAD, []), cu.I32))
    count = 1 << len(set(plan.block.slabs.values()))
    with code.each(count, "slab", unroll=1) as slab:
        code.assign(code.slab, slab)
        label = ir.Label()
        with code.into([]) as stmts:
            _Distributor(code, plan, flow, accesses, interface, label if count > 1 else None).run()
        code.stmts += [ir.Block(span, label, stmts)] if count > 1 else stmts
    return code


def _allow_splitting(kernel: ir.Function) -> None:
    """The passes keep the user's structs whole, but one that has tiles must come apart."""
    for function in walk.reachable_functions([kernel]):
        declared = (stmt.local for stmt in walk.statements(function.body) if type(stmt) is ir.Let)
        for local in (*function.params, *declared):
            if local.is_user and holds_tile(local.type):
                local.is_user, local.user_named = False, True


def _block_for(
    every: Sequence[Op], accesses: Sequence[Access], split: Mapping[split_tiles.IndexBit, int]
) -> layouts.Block:
    vector_bits = max([0, *(a.vector_bits for a in accesses)])
    multiplies = any(op.name == "mma" for op in every)
    if multiplies:
        vector_bits = max(vector_bits, 2)
    largest = 0
    for op in every:
        for tile in split_tiles.tiles_in([op]):
            type = tile_type(tile)
            largest = max(largest, sum((tile, bit) not in split for bit in range(type.bits)))
            if largest > _MAX_BITS:
                raise Unsupported(
                    f"a tile of shape {list(type.shape)} is too large: this kernel cannot be run "
                    f"on parts of it, and the limit is then {1 << _MAX_BITS} elements",
                    op.call.span,
                    help="loop over smaller tiles",
                )
    if largest < 12 + multiplies:
        thread_bits = min(max(largest - max(vector_bits, 2), layouts.LANE_BITS), 7)
    else:
        thread_bits = min(max(largest - 6, 8), 10)
    return layouts.Block(thread_bits, vector_bits, split)


def _can_rerun(kernel: ir.Kernel, body: Body) -> bool:
    """Whether the scalar part of the kernel does the same a second time, unnoticed."""
    return not any(
        written_local(stmt) in kernel.function.params
        or (type(stmt) is ir.Report and stmt.action == "print")
        for stmt in walk.statements(body)
    ) and not any(
        type(node) is ir.AddressOf and walk.root(node.place) in kernel.function.params
        for node in walk.all_nodes(body)
    )


def _verify_effects(body: Body, scalars: Scalars) -> None:
    """Scalar code runs in every thread, so it must not touch memory that they share."""
    for stmt in walk.statements(body):
        if type(stmt) is ir.Call and not ops.name_of(stmt):
            if not isinstance(stmt.callee, ir.Intrinsic):
                message = "a cuTile kernel cannot recurse, or call through a pointer"
                raise Unsupported(message, stmt.span)
            shared = stmt.callee.effect > ir.Effect.READS
        else:
            nodes = walk.subnodes(*walk.evaluated(stmt))
            shared = any(type(n) is ir.Deref and scalars.origins(n.pointer) for n in nodes)
            shared |= type(stmt) is ir.Assign and type(walk.root(stmt.place)) is ir.Global
        if shared:
            raise Unsupported(
                "a cuTile kernel reaches memory only through tile operations",
                stmt.span,
                help="use `pointer_to_tile`, then `load_ptr_tko` or `store_ptr_tko`",
            )


def _finished(body: Body) -> Body:
    """Without the gaps' wrappers and the promises, which have been used."""

    def plain(node: Any) -> Any:
        return plain(node.args[0]) if ops.is_assumption(node) else walk.map_operands(node, plain)

    out: Body = []
    for stmt in body:
        if type(stmt) is ir.If and type(stmt.condition) is ir.Const:
            out += _finished(stmt.then if stmt.condition.value else stmt.otherwise)
        else:
            out.append(walk.map_blocks(walk.map_evaluated(stmt, plain), _finished))
    return out


class _Distributor:
    """With a `slab_end`, returning ends only the present slab."""

    def __init__(
        self,
        code: Code,
        plan: Plan,
        flow: Flow,
        accesses: dict[Op, Access],
        interface: Interface,
        slab_end: ir.Label | None,
    ) -> None:
        self._code, self._plan, self._flow = code, plan, flow
        self._interface, self._slab_end = interface, slab_end
        self._tiles = tiles = Tiles(code, flow)
        self._memory = memory = Memory(tiles, accesses)
        self._products = Products(tiles)
        self._stages: list[Stages] = []
        self._after: dict[Op, Stages] = {}
        self._handlers: dict[str, Callable[[Op], None]] = {
            **dict.fromkeys(("splat", "coordinate", "rearrange", "map"), self._pure),
            **dict.fromkeys(("read", "write", "atomic"), memory.visit),
            **dict.fromkeys(interface.values, self._value),
            "load": self._load,
            "store": memory.store,
            "item": self._item,
            "extract": self._extract,
            "reduce": lambda op: reduce(tiles, op),
            "scan": lambda op: scan(tiles, op),
            "mma": self._mma,
        }

    def run(self) -> None:
        for variable, layout in self._plan.accumulators.items():
            self._tiles.settle(variable, layout)
        self._code.stmts += self._block(self._flow.body)
        self._tiles.settle_rest()
        for stages in self._stages:
            stages.finish(self._interface.target.roomy_bytes)
        self._memory.separate()

    def _block(self, body: Body) -> Body:
        code = self._code
        with code.into([]) as stmts:
            for stmt in body:
                code.span = stmt.span
                if stmt in self._flow.ops:
                    op = self._flow.ops[stmt]
                    self._handlers[op.name](op)
                elif type(stmt) is ir.Report and stmt.action == "print":
                    with code.when(binary("==", load(code.thread), 0)):
                        code.stmts.append(stmt)
                elif type(stmt) is ir.Return and self._slab_end is not None:
                    stmts.append(ir.Break(stmt.span, self._slab_end))
                elif isinstance(stmt, ir.Loop | ir.For):
                    self._loop(stmt)
                else:
                    stmts.append(walk.map_blocks(stmt, self._block))
        return stmts

    def _loop(self, loop: ir.Loop | ir.For) -> None:
        code, products = self._code, self._products
        products.ahead.append(code.gap())
        if type(loop) is ir.For and (stream := self._plan.streams.get(loop)):
            stages = Stages(code, self._memory, stream, loop)
            self._stages.append(stages)
            if stream.first_product is not None:
                self._after[stream.first_product] = stages
            for each in stream.loads:
                products.streamed[each.op.target] = InShared(each.shared, stages.start_of(each))
            stages.add_loop(self._block(loop.body))
        else:
            code.stmts.append(walk.map_blocks(loop, self._block))
        products.ahead.pop()

    def _load(self, op: Op) -> None:
        if op.target not in self._products.streamed:
            self._memory.load(op)

    def _mma(self, op: Op) -> None:
        if op in self._plan.products:
            self._products.multiply(op, self._plan.products[op])
        else:
            mma(self._tiles, op)
        if op in self._after:
            self._after[op].mark_middle()

    def _pure(self, op: Op) -> None:
        if op.name == "splat":
            self._tiles.splats[op.target] = self._code.let(op.target.name, op.scalars[0])
        if op.target in self._flow.variables:
            self._tiles.assign(op)
        elif op.target not in self._flow.lazy:
            self._tiles.compute(op)

    def _value(self, op: Op) -> None:
        self._code.assign(op.target, self._interface.values[op.name])

    def _item(self, op: Op) -> None:
        self._code.assign(op.target, self._tiles.reader(op.tiles[0], ())(number(0)))

    def _extract(self, op: Op) -> None:
        tiles, source = self._tiles, op.tiles[0]
        layout, wanted = tiles.layout_for(source), self._code.block.blocked(op.target)
        fixed = {op.run(n): op.scalars[n + 2] for n in range(0, len(op.scalars), 3)}
        reader, element = tiles.reader(source, layout), tile_type(source).element
        tiles.held[op.target] = tiles.exchange(reader, element, layout, wanted, fixed)
