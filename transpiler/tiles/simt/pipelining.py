"""Loads that run ahead of their loop, straight into shared memory, to feed the tensor cores.

    for k in 0..n {                       start the copies of turns 0, 1 and 2
        sum = mma(load(k), .., sum)       for k in 0..n {
    }                                         wait for those of turn k; barrier
                                              start those of turn k + 3, into the stage just used
                                              sum = mma(stage k % 4, .., sum)
                                          }

A load is masked, so one that the loop never gets to does no harm. Its index check stays in place.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.speculation import IterationSpeculator
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, load
from rs2cu.transpiler.tiles.arithmetic import binary, number
from rs2cu.transpiler.tiles.dataflow import Flow
from rs2cu.transpiler.tiles.ops import Op, Window, name_of, tile_type
from rs2cu.transpiler.tiles.simt.builder import Code
from rs2cu.transpiler.tiles.simt.memory import Access, Memory
from rs2cu.transpiler.tiles.simt.swizzle import Swizzled
from rs2cu.typemap import types as cu

_LEAST_STAGES, _MOST_STAGES = 2, 4


@dataclass(slots=True)
class Streamed:
    """`window` is the load's on the turn that is being fetched. `skip` elements of a stage come
    before the tile."""

    op: Op
    window: Window
    shared: Swizzled
    skip: int


@dataclass(slots=True)
class Stream:
    """`counter` runs ahead of the loop's own, with that `condition` and `step`. Every turn that
    is followed by another reaches `first_product`."""

    counter: ir.Local
    condition: ir.Expr
    step: ir.Expr
    loads: list[Streamed]
    first_product: Op | None

    @property
    def size(self) -> int:
        return sum(each.shared.size for each in self.loads)


def find_streams(
    flow: Flow,
    accesses: Mapping[Op, Access],
    values: Mapping[str, ir.Expr],
    place: Callable[[Access], Swizzled | None],
) -> dict[ir.Stmt, Stream]:
    """`place` says how a load would lie in shared memory, if only tensor cores read it. Copies are
    waited for in order, so a loop around another that has a stream gets none."""
    streams: dict[ir.Stmt, Stream] = {}
    addressed = UseCounts(flow.body).addressed
    for loop in reversed([s for s in walk.statements(flow.body) if type(s) is ir.For]):
        inside = list(walk.statements(loop.body))
        future = IterationSpeculator(loop, addressed)
        condition, step = future.speculate(loop.condition), future.speculate(loop.step)
        if not (condition and step and _stays(loop, inside)) or any(s in streams for s in inside):
            continue
        made = {s: accesses[flow.ops[s]] for s in inside if flow.ops.get(s) in accesses}
        stream = Stream(future.counter, condition, step, [], _first_product(flow, loop))
        for stmt in loop.body:
            future.advance(stmt, values.get(name_of(stmt)))
            access = made.get(stmt)
            if access is None or not _can_copy(access) or any(map(access.conflicts, made.values())):
                continue
            # Nothing says that all of a view made from a pointer may be read.
            if access.grid is None and any(map(walk.is_exit, inside)):
                continue
            scalars = [x for x in map(future.speculate, access.op.scalars[1:]) if x is not None]
            if len(scalars) + 1 == len(access.op.scalars) and (shared := place(access)):
                stream.loads.append(Streamed(access.op, Window.of(scalars), shared, stream.size))
        if stream.loads:
            streams[loop] = stream
    return streams


def _first_product(flow: Flow, loop: ir.For) -> Op | None:
    for stmt in loop.body:
        if stmt in flow.ops and flow.ops[stmt].name == "mma":
            return flow.ops[stmt]
        if any(type(inner) is ir.Continue for inner in walk.statements([stmt])):
            break
    return None


def _stays(loop: ir.For, inside: Body) -> bool:
    """Whether every way out, but a panic, leads to the code just after the loop."""
    labels = {s.label for s in (loop, *inside) if isinstance(s, ir.Block | ir.Loop | ir.For)}
    return not any(
        type(s) is ir.Return or (isinstance(s, ir.Break | ir.Continue) and s.label not in labels)
        for s in inside
    )


def _can_copy(access: Access) -> bool:
    """`cp.async` moves at least four bytes, and pads with zeros."""
    if access.op.name != "load" or not access.vector_bits:
        return False
    padding = access.op.scalars[0]
    return type(padding) is ir.Const and padding.value == 0 and math.copysign(1, padding.value) > 0


class Stages:
    """Writes one stream. Its stages lie after what the loop's other operations need of shared
    memory, so their number is known only when all else is written."""

    def __init__(self, code: Code, memory: Memory, stream: Stream, loop: ir.For) -> None:
        self._code, self._memory, self._stream, self._loop = code, memory, stream, loop
        self._element = tile_type(stream.loads[0].op.target).element
        self._start = ir.Local(cu.Pointer(self._element), "stages")
        self._stage = ir.Local(cu.I32, "stage")
        self._ahead = code.gap()
        self._top: Body = []
        self._middle: Body | None = None
        self._body: Body = []

    def add_loop(self, body: Body) -> None:
        code = self._code
        with code.into(self._body):
            self._top = code.gap()
        self._body += body
        code.stmts.append(replace(self._loop, body=self._body))
        code.warp_call("wait_copies<0>")

    def mark_middle(self) -> None:
        """Comes after the stream's `first_product`."""
        self._middle = self._code.gap()

    def start_of(self, streamed: Streamed, stage: ir.Local | None = None) -> ir.Expr:
        """Where the tile lies in a stage, by default the one that is being read."""
        offset = binary("*", load(stage or self._stage), self._stream.size)
        return ir.Offset(self._start.type, load(self._start), binary("+", offset, streamed.skip))

    def finish(self, roomy_bytes: int) -> None:
        """Takes as many stages as fit in `roomy_bytes`."""
        code, stream, stage = self._code, self._stream, self._stage
        skip, spent = code.scratch_used(self._body), ir.Local(cu.I32, "spent")
        count = min(max((roomy_bytes - skip) // (2 * stream.size), _LEAST_STAGES), _MOST_STAGES)
        with code.into(self._ahead, self._loop.span):
            code.assign(self._start, code.scratch(self._element, count * stream.size, skip))
            code.assign(stream.counter, self._loop.start)
            code.barrier()
            code.warp_call("start_copies")
            with code.each(count - 1, "stage", unroll=1) as first:
                code.assign(spent, first)
                self._fetch(spent)
            code.assign(stage, number(count - 1))
        with code.into(self._top, self._loop.span):
            code.warp_call(f"wait_copies<{count - 2}>")
            code.barrier()
            code.assign(spent, load(stage))
            is_last = binary("==", load(stage), count - 1)
            code.assign(stage, ir.Select(cu.I32, is_last, number(0), binary("+", load(stage), 1)))
        # With a stage to spare, the product goes first, and addresses are found in its shadow.
        late = self._middle if count > _LEAST_STAGES else None
        with code.into(self._top if late is None else late, self._loop.span):
            self._fetch(spent)

    def _fetch(self, stage: ir.Local) -> None:
        """Past the end it copies zeros, as a branch would keep it apart from the other work."""
        code, stream = self._code, self._stream
        more = code.let("more", stream.condition)
        for each in stream.loads:
            self._memory.copy(each.op, each.window, more, each.shared, self.start_of(each, stage))
        code.warp_call("commit_copies")
        counter = stream.counter
        code.assign(counter, ir.Select(counter.type, more, stream.step, load(counter)))
