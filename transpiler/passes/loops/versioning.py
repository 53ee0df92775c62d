"""Takes index checks out of counted loops.

    for i in 0..n { check base + i < len; body }

becomes

    if base < len && n - 1 < len - base { for i in 0..n { body } } else { the loop as it was }

The test may fail where no check would have, and then only speed is lost. A panic comes from the
untouched copy, so it has its own line and index, and follows the same stores.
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
    only_update,
)
from rs2cu.transpiler.passes.analysis.speculation import Speculator
from rs2cu.transpiler.passes.analysis.use_def import (
    UseCounts,
    load,
    loaded_local,
    locals_in,
    reads_memory,
)
from rs2cu.transpiler.passes.loops.affine_bounds import Progress
from rs2cu.transpiler.passes.loops.narrow_indices import Narrowing
from rs2cu.transpiler.passes.utils.cloning import clone
from rs2cu.typemap import types as cu

_MAX_SIZE = 1500
_MAX_CHECKS = 32


@dataclass(slots=True)
class _Proof:
    check: ir.CheckIndex
    index: ir.Expr
    conditions: list[ir.Expr]
    in_branch: bool


def version_loops(body: Body, usage: UseCounts, summaries: Summaries) -> Body:
    def block(stmts: Body) -> Body:
        out: Body = []
        for stmt in stmts:
            # A start that is read from memory, as that of a sparse row is, cannot be tested.
            is_read = type(stmt) is ir.For and reads_memory(stmt.start, usage.addressed)
            if type(stmt) is ir.For and is_read and not stmt.label.is_fallback:
                first = ir.Local(stmt.variable.type, "first")
                out.append(ir.Assign(stmt.span, first, stmt.start))
                stmt = replace(stmt, start=load(first))
            out.append(statement(stmt))
        return out

    def statement(stmt: ir.Stmt) -> ir.Stmt:
        if not isinstance(stmt, ir.Loop | ir.For):
            return walk.map_blocks(stmt, block)
        if stmt.label.is_fallback:
            return stmt
        if not _is_candidate(stmt, summaries):
            return walk.map_blocks(stmt, block)
        nest = _Nest()
        counter = nest.loop(stmt, Speculator(usage.addressed), in_branch=False)
        # A branch often keeps an index in bounds, and then the test of all of them would fail.
        proofs = ([each for each in nest.proofs if not each.in_branch] or nest.proofs)[:_MAX_CHECKS]
        if counter is None or not proofs:
            return walk.map_blocks(stmt, block)
        narrowing = nest.narrowing(stmt, proofs)
        needs = [each for proof in proofs for each in proof.conditions]
        test = all_of([*counter.conditions, *needs, *narrowing.conditions])
        if literal(test) is False:
            return walk.map_blocks(stmt, block)
        [fast] = narrowing.rewrite([stmt], {proof.check for proof in proofs})
        if type(fast) is ir.For and fast.variable is counter.local and counter.is_clamped:
            fast.step = ir.Binary(counter.type, "+", load(counter.local), counter.stride, True)
        [checked] = clone([stmt], usage)
        assert isinstance(checked, ir.Loop | ir.For)
        checked.label.is_fallback = True
        if not proofs[0].in_branch:
            disable_unrolling(checked, usage)
        unchecked = [*narrowing.setup, walk.map_blocks(fast, block)]
        return ir.If(stmt.span, test, unchecked, [checked])

    return block(body)


def checks_in_loops(kernel: ir.Function) -> list[Span]:
    """The index checks that some loop still makes each time round, perhaps in what it calls."""
    found: list[Span] = []
    called: list[ir.Function] = []

    def scan(body: Body, in_loop: bool) -> None:
        for stmt in body:
            is_loop = isinstance(stmt, ir.Loop | ir.For)
            if isinstance(stmt, ir.Loop | ir.For) and stmt.label.is_fallback:
                continue
            if in_loop and type(stmt) is ir.CheckIndex:
                found.append(stmt.span.outermost())
            if in_loop or is_loop:
                calls = [stmt, *walk.subnodes(*walk.evaluated(stmt))]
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
    """Where `version_loops` falls short: the panics that it left in loops, those that it took from
    behind a branch, so that its test fails for the threads which that branch keeps in bounds, and
    the innermost loops over memory that do not count in an `i32`."""
    found: set[Span | ir.Label] = set()
    for stmt in body:
        if in_loop and panics(stmt):
            found.add(stmt.span)
        if not isinstance(stmt, ir.Loop | ir.For):
            found.update(*(remaining_overheads(inner, in_loop) for inner in walk.blocks(stmt)))
        elif not (stmt.label.is_fallback and stmt.unroll == 1):
            found |= remaining_overheads(stmt.body, in_loop=True)
            if not stmt.label.is_fallback and _counts_slowly(stmt):
                found.add(stmt.label)
    return found


def _counts_slowly(loop: ir.Loop | ir.For) -> bool:
    match loop:
        case ir.For(variable=ir.Local(type=cu.I32), step=ir.Binary(exact=True)):
            return False
        case ir.For(start=ir.Const(), condition=ir.Binary(right=ir.Const())):
            return False
    is_innermost = not any(isinstance(x, ir.Loop | ir.For) for x in walk.statements(loop.body))
    return is_innermost and any(type(node) is ir.Offset for node in walk.all_nodes(loop.body))


def _is_candidate(loop: ir.Loop | ir.For, summaries: Summaries) -> bool:
    return (
        any(type(stmt) is ir.CheckIndex for stmt in walk.statements(loop.body))
        and UseCounts([loop]).size <= _MAX_SIZE
        and not synchronizes(loop.body, summaries)
    )


def disable_unrolling(fresh: ir.Stmt, usage: UseCounts) -> None:
    """Saves on code that seldom runs. But an array stays in registers only if every loop over it
    is unrolled."""
    if usage.addressed or any(
        type(node) is ir.Element and type(walk.root(node)) is ir.Local
        for node in walk.all_nodes([fresh])
    ):
        return
    for stmt in walk.statements([fresh]):
        if isinstance(stmt, ir.Loop | ir.For):
            stmt.unroll = 1


class _Nest:
    """Finds the checks in a loop, at any depth, that can be made ahead of it."""

    def __init__(self) -> None:
        self.proofs: list[_Proof] = []
        self._progress = Progress()
        self._loops: list[tuple[ir.For, InductionVariable, ir.Local]] = []
        self._accesses: list[tuple[ir.Stmt, ir.Expr, ir.Expr]] = []

    def narrowing(self, nest: ir.Stmt, proofs: list[_Proof]) -> Narrowing:
        narrowing = Narrowing(self._progress, nest)
        used = {local for proof in proofs for local in locals_in(proof.index)}
        for loop, counter, symbol in self._loops:
            if symbol in used:
                narrowing.add_loop(loop, counter, symbol)
        for stmt, written, restated in self._accesses:
            if any(same(restated, proof.index) for proof in proofs):
                narrowing.add_index(stmt, written, restated)
        return narrowing

    def loop(
        self, loop: ir.Loop | ir.For, before: Speculator, in_branch: bool
    ) -> InductionVariable | None:
        counter = find_induction_variable(loop, before)
        inside = before.fork()
        inside.invalidate([loop])
        if counter is None or not self._progress.is_fixed(
            counter.start, counter.bound, counter.stride, *counter.conditions
        ):
            self._block(loop.body, inside, in_branch)
            return None
        if literal(counter.stride) == 1 and _always_steps(loop, counter):
            inside.values |= self._followers(counter, loop, before, inside)
        symbol = self._progress.new_symbol(counter, counter.type)
        inside.values[counter.local] = self._progress.value_of(counter, symbol)
        if isinstance(loop, ir.For):
            self._loops.append((loop, counter, symbol))
        self._block(counter.body, inside, in_branch)
        return counter

    def _followers(
        self,
        counter: InductionVariable,
        loop: ir.Loop | ir.For,
        before: Speculator,
        inside: Speculator,
    ) -> dict[ir.Local, ir.Expr]:
        """Other integers that move by a fixed amount, at most once each time round."""
        values = {}
        for stmt in walk.statements(loop.body):
            match stmt:
                case ir.Assign(
                    place=ir.Local(type=cu.Int() as type) as local,
                    value=ir.Binary(op="+" | "-") as step,
                ) if loaded_local(step.left) is local and only_update(loop.body, local):
                    start, amount = before.speculate(load(local)), inside.speculate(step.right)
                    if start and amount:
                        turns = load(self._progress.new_symbol(counter, type))
                        moved = compute("*", turns, amount)
                        values[local] = compute(step.op, start, moved)
        return values

    def _block(self, body: Body, ahead: Speculator, in_branch: bool) -> None:
        for stmt in body:
            if type(stmt) is ir.CheckIndex:
                index, length = ahead.speculate(stmt.index), ahead.speculate(stmt.length)
                if index and length and (conditions := self._progress.in_bounds(index, length)):
                    self.proofs.append(_Proof(stmt, index, conditions, in_branch))
            elif isinstance(stmt, ir.Loop | ir.For):
                self.loop(stmt, ahead, in_branch)
            else:
                for node in walk.subnodes(*walk.evaluated(stmt)):
                    if type(node) is ir.Offset and (index := ahead.speculate(node.index)):
                        self._accesses.append((stmt, node.index, index))
                for inner in walk.blocks(stmt):
                    self._block(inner, ahead.fork(), in_branch or type(stmt) is ir.If)
            ahead.advance(stmt)


def _always_steps(loop: ir.Loop | ir.For, counter: InductionVariable) -> bool:
    """Whether the counter moves every time round, so that its reach limits the number of turns."""
    if isinstance(loop, ir.For):
        return True
    return not continues(loop.body, loop.label) and any(
        type(stmt) is ir.Assign and stmt.place is counter.local for stmt in counter.body
    )
