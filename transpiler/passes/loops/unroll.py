"""Unroll grid-stride loops by four, so that four loads are in flight at once.

NVRTC cannot compute the trip count of such a loop under Rust's wrapping arithmetic. In C++ it does
so by assuming that an `int` never overflows.

    while i < n { body; i += stride }

becomes

    while i < n - 3 * stride { four times: body; i += stride }; the original loop

The first loop is skipped if any sum could wrap.
"""

from __future__ import annotations

from dataclasses import replace

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.effects import Summaries, Summary, in_memory, synchronizes
from rs2cu.transpiler.ir.simplify import all_of, compute
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.induction import InductionVariable, find_induction_variable
from rs2cu.transpiler.passes.analysis.speculation import Speculator
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, load
from rs2cu.transpiler.passes.utils.cloning import clone
from rs2cu.typemap import types as cu

_FACTOR = 4
_MAX_SIZE = 100
_ALLOWED_STATEMENTS = (ir.Assign, ir.Call, ir.If)


def unroll_grid_stride_loops(body: Body, usage: UseCounts, summaries: Summaries) -> Body:
    def block(stmts: Body) -> Body:
        out: Body = []
        for stmt in stmts:
            if not isinstance(stmt, ir.AnyLoop):
                out.append(walk.map_blocks(stmt, block))
            elif stmt.label.is_fallback:
                out.append(stmt)
            elif counter := _candidate_counter(stmt, usage, summaries):
                out += _unrolled(stmt, counter, usage)
            else:
                out.append(walk.map_blocks(stmt, block))
        return out

    return block(body)


def _candidate_counter(
    loop: ir.AnyLoop, usage: UseCounts, summaries: Summaries
) -> InductionVariable | None:
    """Return the counter of a small innermost loop over memory that NVRTC cannot unroll."""
    if loop.unroll is not None or any(walk.loops(loop.body)):
        return None
    counter = find_induction_variable(loop, Speculator(usage.addressed))
    if counter is None or not (counter.increases and counter.is_strict and counter.is_only_test):
        return None
    if type(counter.stride) is ir.Const and (
        not counter.is_clamped or type(counter.bound) is ir.Const
    ):
        return None
    if counter.type is cu.I32 and counter.is_exact:
        return None
    body = counter.body
    if synchronizes(body, summaries) or not all(
        isinstance(stmt, _ALLOWED_STATEMENTS) for stmt in walk.statements(body)
    ):
        return None
    called = [call.callee for call in walk.calls(body) if type(call.callee) is ir.Function]
    if any(summaries[each] != Summary(summaries[each].effect) for each in called):
        return None
    size = sum(UseCounts(each.body).size for each in walk.reachable_functions(called))
    loads = any(type(node) is ir.Load and in_memory(node.place) for node in walk.all_nodes(body))
    return counter if loads and size + UseCounts(body).size <= _MAX_SIZE else None


def _unrolled(loop: ir.AnyLoop, counter: InductionVariable, usage: UseCounts) -> Body:
    span, type, stride = loop.span, counter.type, counter.stride
    lowest, lead = ir.Const(type, type.min), compute("*", stride, _FACTOR - 1)
    fits = [
        compute("<=", stride, type.max // _FACTOR),
        compute(">=", counter.bound, compute("+", lowest, lead)),
    ]
    end = ir.Local(type, "unrolled_end")
    stop = ir.Select(
        type, all_of(counter.conditions + fits), compute("-", counter.bound, lead), lowest
    )
    setup: Body = [ir.Assign(span, end, stop)]
    iterations: Body = []
    if isinstance(loop, ir.For):
        moving = ir.Local(type, "next")
        setup.append(ir.Assign(span, moving, loop.start))
        for _ in range(_FACTOR):
            [copy] = clone([loop], usage)
            assert isinstance(copy, ir.For)
            step = ir.Assign(span, moving, ir.Binary(type, "+", load(moving), stride, exact=True))
            iterations += [ir.Assign(span, copy.variable, load(moving)), *copy.body, step]
        loop = replace(loop, start=load(moving))
    else:
        moving = counter.local
        for _ in range(_FACTOR):
            iterations += clone(counter.body, usage)
    label = ir.Label()
    leave = ir.If(span, compute(">=", load(moving), load(end)), [ir.Break(span, label)], [])
    return [*setup, ir.Loop(span, label, [leave, *iterations], None, 1), replace(loop, unroll=1)]
