"""Software pipelining: prefetch the operands of tensor cores into shared memory with `cp.async`.

    for k in 0..n {                       start the copies for iterations 0, 1 and 2
        acc = mma(load(k), .., acc)       for k in 0..n {
    }                                         wait for the copies for iteration k; barrier
                                              start those for k + 3, into the stage just freed
                                              acc = mma(stage k % 4, .., acc)
                                          }

Loads are masked, so prefetching for an iteration that never runs is harmless. The index checks stay
where they were.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.control_flow import outward_jumps
from rs2cu.transpiler.passes.analysis.speculation import IterationSpeculator
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, load
from rs2cu.transpiler.tiles.arithmetic import binary, number
from rs2cu.transpiler.tiles.dataflow import Dataflow
from rs2cu.transpiler.tiles.ops import Op, Window, name_of, tile_type
from rs2cu.transpiler.tiles.simt.builder import Builder
from rs2cu.transpiler.tiles.simt.memory import Access, Memory
from rs2cu.transpiler.tiles.simt.swizzle import SwizzledLayout
from rs2cu.typemap import types as cu

_MIN_STAGES, _MAX_STAGES = 2, 4


@dataclass(slots=True)
class Prefetch:
    """A pipelined load.

    `window` is evaluated for the iteration being prefetched. The tile starts `skip` elements into
    each stage.
    """

    op: Op
    window: Window
    shared: SwizzledLayout
    skip: int


@dataclass(slots=True)
class Pipeline:
    """The prefetches of one loop.

    `counter` runs ahead of the loop's own variable, with its own `condition` and `step`. Every
    iteration but the last is sure to reach `first_mma`.
    """

    counter: ir.Local
    condition: ir.Expr
    step: ir.Expr
    loads: list[Prefetch]
    first_mma: Op | None

    @property
    def size(self) -> int:
        return sum(each.shared.size for each in self.loads)


def find_pipelines(
    flow: Dataflow,
    accesses: Mapping[Op, Access],
    values: Mapping[str, ir.Expr],
    place: Callable[[Access], SwizzledLayout | None],
) -> dict[ir.Stmt, Pipeline]:
    """Find the loops whose loads can be prefetched.

    `place` gives a load's layout in shared memory, or None unless only tensor cores read it. Copies
    complete in order, so a loop around a pipelined loop is not pipelined itself.
    """
    pipelines: dict[ir.Stmt, Pipeline] = {}
    addressed = UseCounts(flow.body).addressed
    for loop in reversed([s for s in walk.statements(flow.body) if type(s) is ir.For]):
        inside = list(walk.statements(loop.body))
        future = IterationSpeculator(loop, addressed)
        condition, step = future.speculate(loop.condition), future.speculate(loop.step)
        is_innermost = pipelines.keys().isdisjoint(inside)
        if not (condition and step and is_innermost and _exits_locally(loop, inside)):
            continue
        within = {s: accesses[flow.ops[s]] for s in inside if flow.ops.get(s) in accesses}
        pipeline = Pipeline(future.counter, condition, step, [], _first_mma(flow, loop))
        for stmt in loop.body:
            future.advance(stmt, values.get(name_of(stmt)))
            access = within.get(stmt)
            if not (access and _can_copy(access)) or any(map(access.conflicts, within.values())):
                continue
            # A view of a raw pointer may not be readable beyond where the loop exits early.
            if access.tiling is None and any(map(walk.is_exit, inside)):
                continue
            scalars = [x for x in map(future.speculate, access.op.scalars[1:]) if x is not None]
            if len(scalars) + 1 == len(access.op.scalars) and (shared := place(access)):
                prefetch = Prefetch(access.op, Window.of(scalars), shared, pipeline.size)
                pipeline.loads.append(prefetch)
        if pipeline.loads:
            pipelines[loop] = pipeline
    return pipelines


def _first_mma(flow: Dataflow, loop: ir.For) -> Op | None:
    for stmt in loop.body:
        if stmt in flow.ops and flow.ops[stmt].name == "mma":
            return flow.ops[stmt]
        if any(type(inner) is ir.Continue for inner in walk.statements([stmt])):
            break
    return None


def _exits_locally(loop: ir.For, inside: Body) -> bool:
    """Return whether every exit from the loop, except a panic, lands directly after it."""
    return not (outward_jumps([loop]) or any(type(stmt) is ir.Return for stmt in inside))


def _can_copy(access: Access) -> bool:
    """Return whether `cp.async`, which moves four bytes or more and pads with zeros, will do."""
    if access.op.name != "load" or not access.vector_bits:
        return False
    padding = access.op.scalars[0]
    return type(padding) is ir.Const and padding.value == 0 and math.copysign(1, padding.value) > 0


class PipelineEmitter:
    """Emits one pipelined loop.

    The stages lie after the shared memory that the loop's other operations use. So their number is
    known only in `finish`, once all other code is built.
    """

    def __init__(self, code: Builder, memory: Memory, pipeline: Pipeline, loop: ir.For) -> None:
        self._code, self._memory, self._pipeline, self._loop = code, memory, pipeline, loop
        self._element = tile_type(pipeline.loads[0].op.target).element
        self._start = ir.Local(cu.Pointer(self._element), "stages")
        self._stage = ir.Local(cu.I32, "stage")
        self._prologue = code.placeholder()
        self._top: Body = []
        self._after_mma: Body | None = None
        self._body: Body = []

    def add_loop(self, body: Body) -> None:
        code = self._code
        with code.into(self._body):
            self._top = code.placeholder()
        self._body += body
        code.stmts.append(replace(self._loop, body=self._body))
        code.warp_call("wait_copies<0>")

    def mark_after_mma(self) -> None:
        """Note the position just after `first_mma`, where the next prefetch may go."""
        self._after_mma = self._code.placeholder()

    def start_of(self, prefetch: Prefetch, stage: ir.Local | None = None) -> ir.Expr:
        """Return the tile's address in a stage, by default the stage that is being read."""
        offset = binary("*", load(stage or self._stage), self._pipeline.size)
        return ir.Offset(self._start.type, load(self._start), binary("+", offset, prefetch.skip))

    def finish(self, budget_bytes: int) -> None:
        """Emit the prologue and the prefetches, with as many stages as fit in `budget_bytes`."""
        code, pipeline, stage = self._code, self._pipeline, self._stage
        skip, free_stage = code.scratch_used(self._body), ir.Local(cu.I32, "spent")
        count = min(max((budget_bytes - skip) // (2 * pipeline.size), _MIN_STAGES), _MAX_STAGES)
        with code.into(self._prologue, self._loop.span):
            code.assign(self._start, code.scratch(self._element, count * pipeline.size, skip))
            code.assign(pipeline.counter, self._loop.start)
            code.barrier()
            code.warp_call("start_copies")
            with code.loop(count - 1, "stage", unroll=1) as first:
                code.assign(free_stage, first)
                self._fetch(free_stage)
            code.assign(stage, number(count - 1))
        with code.into(self._top, self._loop.span):
            code.warp_call(f"wait_copies<{count - 2}>")
            code.barrier()
            code.assign(free_stage, load(stage))
            is_last = binary("==", load(stage), count - 1)
            code.assign(stage, ir.Select(cu.I32, is_last, number(0), binary("+", load(stage), 1)))
        # With a stage to spare, the `mma` goes first and hides the address arithmetic.
        late = self._after_mma if count > _MIN_STAGES else None
        with code.into(self._top if late is None else late, self._loop.span):
            self._fetch(free_stage)

    def _fetch(self, stage: ir.Local) -> None:
        """Prefetch one iteration. Past the end this copies zeros, as a branch would keep the copies
        from being scheduled among the other work."""
        code, pipeline = self._code, self._pipeline
        more = code.let("more", pipeline.condition)
        for each in pipeline.loads:
            self._memory.copy(each.op, each.window, more, each.shared, self.start_of(each, stage))
        code.warp_call("commit_copies")
        counter = pipeline.counter
        code.assign(counter, ir.Select(counter.type, more, pipeline.step, load(counter)))
