"""Loop versioning: replace the bounds checks in a counted loop with one test before it.

    for i in 0..n { check base + i < len; body }

becomes

    if base < len && n - 1 < len - base { for i in 0..n { body } } else { the original loop }

The test is conservative: if it fails where no check would have, only speed is lost. A panic always
comes from the original loop, so it has the right line and index, and follows the same stores.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.effects import Summaries, panics, synchronizes
from rs2cu.transpiler.ir.simplify import all_of, compute, literal, same
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.control_flow import continues
from rs2cu.transpiler.passes.analysis.induction import (
    InductionVariable,
    find_induction_variable,
    unique_update,
)
from rs2cu.transpiler.passes.analysis.speculation import Speculator
from rs2cu.transpiler.passes.analysis.use_def import (
    UseCounts,
    load,
    loaded_local,
    locals_in,
    reads_memory,
)
from rs2cu.transpiler.passes.loops.affine_bounds import AffineIndices
from rs2cu.transpiler.passes.loops.narrow_indices import Narrowing
from rs2cu.transpiler.passes.utils.cloning import clone
from rs2cu.typemap import types as cu

_MAX_SIZE = 1500
_MAX_CHECKS = 32


@dataclass(slots=True)
class _HoistedCheck:
    """A bounds check, its speculated index, and the conditions under which it always passes."""

    check: ir.CheckIndex
    index: ir.Expr
    conditions: list[ir.Expr]
    in_branch: bool


def version_loops(body: Body, usage: UseCounts, summaries: Summaries) -> Body:
    def block(stmts: Body) -> Body:
        out: Body = []
        for stmt in stmts:
            # A load cannot be speculated, so a start such as a sparse row's goes into a local.
            starts_from_memory = type(stmt) is ir.For and reads_memory(stmt.start, usage.addressed)
            if type(stmt) is ir.For and starts_from_memory and not stmt.label.is_fallback:
                first = ir.Local(stmt.variable.type, "first")
                out.append(ir.Assign(stmt.span, first, stmt.start))
                stmt = replace(stmt, start=load(first))
            out.append(statement(stmt))
        return out

    def statement(stmt: ir.Stmt) -> ir.Stmt:
        if not isinstance(stmt, ir.AnyLoop):
            return walk.map_blocks(stmt, block)
        if stmt.label.is_fallback:
            return stmt
        if not _is_candidate(stmt, summaries):
            return walk.map_blocks(stmt, block)
        nest = _LoopNest()
        counter = nest.loop(stmt, Speculator(usage.addressed), in_branch=False)
        # Prefer unconditional checks. A branch often keeps an index in bounds, and then a test
        # of the index's whole range would fail.
        checks = ([each for each in nest.checks if not each.in_branch] or nest.checks)[:_MAX_CHECKS]
        if counter is None or not checks:
            return walk.map_blocks(stmt, block)
        narrowing = nest.narrowing(stmt, checks)
        needs = [each for hoisted in checks for each in hoisted.conditions]
        test = all_of([*counter.conditions, *needs, *narrowing.conditions])
        if literal(test) is False:
            return walk.map_blocks(stmt, block)
        [fast] = narrowing.rewrite([stmt], {hoisted.check for hoisted in checks})
        if type(fast) is ir.For and fast.variable is counter.local and counter.is_clamped:
            fast.step = ir.Binary(counter.type, "+", load(counter.local), counter.stride, True)
        [checked] = clone([stmt], usage)
        assert isinstance(checked, ir.AnyLoop)
        checked.label.is_fallback = True
        if not checks[0].in_branch:
            disable_unrolling(checked, usage)
        unchecked = [*narrowing.setup, walk.map_blocks(fast, block)]
        return ir.If(stmt.span, test, unchecked, [checked])

    return block(body)


def checks_in_loops(kernel: ir.Function) -> list[Span]:
    """Locate the bounds checks that still run in a loop, including those in functions it calls."""
    found: list[Span] = []
    called: list[ir.Function] = []

    def scan(body: Body, in_loop: bool) -> None:
        for stmt in body:
            is_loop = isinstance(stmt, ir.AnyLoop)
            if isinstance(stmt, ir.AnyLoop) and stmt.label.is_fallback:
                continue
            if in_loop and type(stmt) is ir.CheckIndex:
                found.append(stmt.span.outermost())
            if in_loop or is_loop:
                calls = [stmt, *walk.own_nodes(stmt)]
                callees = (each.callee for each in calls if isinstance(each, ir.Call | ir.Apply))
                called.extend(each for each in callees if isinstance(each, ir.Function))
            for inner in walk.blocks(stmt):
                scan(inner, in_loop or is_loop)

    for function in walk.reachable_functions([kernel]):
        scan(function.body, in_loop=False)
    for function in walk.reachable_functions(list(called)):
        scan(function.body, in_loop=True)
    return found


def remaining_overheads(body: Body, in_loop: bool = False) -> set[Span | ir.Label]:
    """Find what `version_loops` did not make fast, and `version_kernel` might.

    - Panics that are still in a loop.
    - Checks hoisted out of a branch, whose test fails for threads that the branch protects.
    - Innermost loops over memory whose counter is not an `i32`.
    """
    found: set[Span | ir.Label] = set()
    for stmt in body:
        if in_loop and panics(stmt):
            found.add(stmt.span)
        if not isinstance(stmt, ir.AnyLoop):
            found.update(*(remaining_overheads(inner, in_loop) for inner in walk.blocks(stmt)))
        elif not (stmt.label.is_fallback and stmt.unroll == 1):
            found |= remaining_overheads(stmt.body, in_loop=True)
            if not stmt.label.is_fallback and _has_wide_counter(stmt):
                found.add(stmt.label)
    return found


def _has_wide_counter(loop: ir.AnyLoop) -> bool:
    match loop:
        case ir.For(variable=ir.Local(type=cu.I32), step=ir.Binary(exact=True)):
            return False
        case ir.For(start=ir.Const(), condition=ir.Binary(right=ir.Const())):
            return False
    is_innermost = not any(walk.loops(loop.body))
    return is_innermost and any(type(node) is ir.Offset for node in walk.all_nodes(loop.body))


def _is_candidate(loop: ir.AnyLoop, summaries: Summaries) -> bool:
    return (
        any(type(stmt) is ir.CheckIndex for stmt in walk.statements(loop.body))
        and UseCounts([loop]).size <= _MAX_SIZE
        and not synchronizes(loop.body, summaries)
    )


def disable_unrolling(cloned: ir.Stmt, usage: UseCounts) -> None:
    """Keep the loops in rarely run code rolled, to save space.

    This is skipped if the code indexes a local array, which stays in registers only if every loop
    over it is unrolled.
    """
    if usage.addressed or any(
        type(node) is ir.Element and type(walk.root(node)) is ir.Local
        for node in walk.all_nodes([cloned])
    ):
        return
    for loop in walk.loops([cloned]):
        loop.unroll = 1


class _LoopNest:
    """Collects the bounds checks, at any depth of a loop, that can be tested before it."""

    def __init__(self) -> None:
        self.checks: list[_HoistedCheck] = []
        self._affine = AffineIndices()
        self._loops: list[tuple[ir.For, InductionVariable, ir.Local]] = []
        self._accesses: list[tuple[ir.Stmt, ir.Expr, ir.Expr]] = []

    def narrowing(self, nest: ir.Stmt, checks: list[_HoistedCheck]) -> Narrowing:
        narrowing = Narrowing(self._affine, nest)
        used = {local for hoisted in checks for local in locals_in(hoisted.index)}
        for loop, counter, symbol in self._loops:
            if symbol in used:
                narrowing.add_loop(loop, counter, symbol)
        for stmt, original, speculated in self._accesses:
            if any(same(speculated, hoisted.index) for hoisted in checks):
                narrowing.add_index(stmt, original, speculated)
        return narrowing

    def loop(
        self, loop: ir.AnyLoop, before: Speculator, in_branch: bool
    ) -> InductionVariable | None:
        counter = find_induction_variable(loop, before)
        inside = before.fork()
        inside.invalidate([loop])
        if counter is None or not self._affine.is_invariant(
            counter.start, counter.bound, counter.stride, *counter.conditions
        ):
            self._block(loop.body, inside, in_branch)
            return None
        if literal(counter.stride) == 1 and _always_steps(loop, counter):
            inside.values |= self._secondary_counters(counter, loop, before, inside)
        symbol = self._affine.new_symbol(counter, counter.type)
        inside.values[counter.local] = self._affine.value_of(counter, symbol)
        if isinstance(loop, ir.For):
            self._loops.append((loop, counter, symbol))
        self._block(counter.body, inside, in_branch)
        return counter

    def _secondary_counters(
        self,
        counter: InductionVariable,
        loop: ir.AnyLoop,
        before: Speculator,
        inside: Speculator,
    ) -> dict[ir.Local, ir.Expr]:
        """Find the other integers that step by a fixed amount, at most once per iteration."""
        values = {}
        for stmt in walk.statements(loop.body):
            match stmt:
                case ir.Assign(
                    place=ir.Local(type=cu.Int() as type) as local,
                    value=ir.Binary(op="+" | "-") as step,
                ) if loaded_local(step.left) is local and unique_update(loop.body, local):
                    start, amount = before.speculate(load(local)), inside.speculate(step.right)
                    if start and amount:
                        iterations = load(self._affine.new_symbol(counter, type))
                        moved = compute("*", iterations, amount)
                        values[local] = compute(step.op, start, moved)
        return values

    def _block(self, body: Body, speculator: Speculator, in_branch: bool) -> None:
        for stmt in body:
            if type(stmt) is ir.CheckIndex:
                index, length = speculator.speculate(stmt.index), speculator.speculate(stmt.length)
                if index and length and (conditions := self._affine.in_bounds(index, length)):
                    self.checks.append(_HoistedCheck(stmt, index, conditions, in_branch))
            elif isinstance(stmt, ir.AnyLoop):
                self.loop(stmt, speculator, in_branch)
            else:
                for node in walk.own_nodes(stmt):
                    if type(node) is ir.Offset and (index := speculator.speculate(node.index)):
                        self._accesses.append((stmt, node.index, index))
                for inner in walk.blocks(stmt):
                    self._block(inner, speculator.fork(), in_branch or type(stmt) is ir.If)
            speculator.advance(stmt)


def _always_steps(loop: ir.AnyLoop, counter: InductionVariable) -> bool:
    """Whether the counter steps in every iteration, so that its distance bounds the trip count."""
    if isinstance(loop, ir.For):
        return True
    return not continues(loop.body, loop.label) and any(
        type(stmt) is ir.Assign and stmt.place is counter.local for stmt in counter.body
    )
