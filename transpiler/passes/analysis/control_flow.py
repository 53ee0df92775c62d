"""Control-flow queries: which jumps go where, and how a loop tests for its exit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import either, same
from rs2cu.transpiler.ir.walk import Body


def same_statements(first: Body, second: Body) -> bool:
    """Whether two lists of assignments and jumps are structurally equal."""

    def alike(a: ir.Stmt, b: ir.Stmt) -> bool:
        if type(a) is not type(b) or not isinstance(a, ir.Assign | ir.Jump | ir.Return):
            return False
        same_label = getattr(a, "label", None) is getattr(b, "label", None)
        return same_label and all(map(same, walk.evaluated(a), walk.evaluated(b)))

    return len(first) == len(second) and all(map(alike, first, second))


def jumps_to(body: Sequence[ir.Stmt], label: ir.Label) -> list[ir.Jump]:
    return [s for s in walk.statements(body) if isinstance(s, ir.Jump) and s.label is label]


def continues(body: Sequence[ir.Stmt], label: ir.Label) -> bool:
    return any(type(jump) is ir.Continue for jump in jumps_to(body, label))


def breaks_from_inner_loop(body: Sequence[ir.Stmt], label: ir.Label) -> bool:
    """Whether a break to `label` is inside one of the loops of `body`."""
    return any(walk.breaks_to(loop.body, label) for loop in walk.loops(body))


def blocks_ending_in_break(body: Body, label: ir.Label) -> list[Body]:
    """Return the statement lists, at any depth, that end with a break to `label`."""
    lists = [body, *(inner for stmt in walk.statements(body) for inner in walk.blocks(stmt))]
    return [
        each for each in lists if each and type(each[-1]) is ir.Break and each[-1].label is label
    ]


def outward_jumps(body: Sequence[ir.Stmt]) -> list[ir.Jump]:
    """Return the jumps in `body` whose labels are outside it."""
    inside = set()
    found = []
    for stmt in walk.statements(body):
        if isinstance(stmt, ir.Labelled):
            inside.add(stmt.label)
        elif isinstance(stmt, ir.Jump) and stmt.label not in inside:
            found.append(stmt)
    return found


@dataclass(slots=True)
class ExitTest:
    """The parts of a loop of the form `loop { if condition { on_exit }; rest }`."""

    condition: ir.Expr
    on_exit: Body
    rest: Body


def find_exit_test(loop: ir.Loop) -> ExitTest | None:
    """Split a loop that starts with a conditional exit, or return None."""
    first = loop.body[0] if loop.body else None
    if type(first) is not ir.If or walk.falls_through(first.then):
        return None
    if continues(first.then, loop.label):
        return None
    test = ExitTest(first.condition, first.then, first.otherwise + loop.body[1:])
    # Exits with the same span come from one iterator, such as `zip`, so they form one test.
    while test.rest and type(second := test.rest[0]) is ir.If and second.span is first.span:
        if not same_statements(second.then, first.then):
            break
        test.condition = either(test.condition, second.condition)
        test.rest = second.otherwise + test.rest[1:]
    return test
