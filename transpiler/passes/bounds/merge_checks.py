"""Merge the bounds checks of straight-line code into one test, so that its loads can overlap.

    check i < n; x = a[i]; check j < m; b[j] = x

becomes

    if !(i < n & j < m) { check i < n; x = a[i]; check j < m; unreachable }; x = a[i]; b[j] = x

The cold copy runs everything up to the failing check, so the panic and its side effects stay the
same.
"""

from __future__ import annotations

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.effects import Summaries, synchronizes
from rs2cu.transpiler.ir.simplify import all_of, compute, negate
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.control_flow import outward_jumps
from rs2cu.transpiler.passes.analysis.speculation import Speculator
from rs2cu.transpiler.passes.analysis.use_def import UseCounts
from rs2cu.transpiler.passes.utils.cloning import clone

_MAX_STATEMENTS = 64
"""The most statements that one merged test covers, counting nested ones."""

_PER_CHECK = 12
"""How many statements are worth copying for each check."""


def merge_checks(body: Body, usage: UseCounts, summaries: Summaries) -> Body:
    def block(stmts: Body) -> Body:
        out: Body = []
        merged: set[ir.Stmt] = set()
        for position, stmt in enumerate(stmts):
            if type(stmt) is ir.CheckIndex and stmt not in merged:
                rest = [s for s in stmts[position : position + _MAX_STATEMENTS] if s not in merged]
                tests = _tests(rest, usage, summaries)
                if len(tests) > 1 and stmt in tests:
                    stretch = rest[: rest.index(next(reversed(tests))) + 1]
                    failing = [*clone(stretch, usage, may_exit=False), ir.Unreachable(stmt.span)]
                    out.append(ir.If(stmt.span, negate(all_of(tests.values())), failing, []))
                    merged.update(tests)
            if isinstance(stmt, ir.AnyLoop) and stmt.label.is_fallback:
                out.append(stmt)
            elif stmt not in merged:
                out.append(walk.map_blocks(stmt, block))
        return out

    return block(body)


def _tests(stmts: Body, usage: UseCounts, summaries: Summaries) -> dict[ir.Stmt, ir.Expr]:
    """Return the checks that are reached unless something panics, each as a hoisted condition."""
    tests: dict[ir.Stmt, ir.Expr] = {}
    speculator, count = Speculator(usage.addressed), 0
    for stmt in stmts:
        for inner in walk.statements([stmt]):
            count += 1
            if count > _MAX_STATEMENTS or isinstance(inner, ir.AnyLoop | ir.Return):
                return tests
        if count > _PER_CHECK * (len(tests) + 1):
            break
        if outward_jumps([stmt]) or synchronizes([stmt], summaries):
            break
        if type(stmt) is ir.CheckIndex:
            index, length = speculator.speculate(stmt.index), speculator.speculate(stmt.length)
            if index and length:
                tests[stmt] = compute("<", index, length)
        speculator.advance(stmt)
    return tests
