"""Small questions and edits about jumps, which the passes on control flow share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import same
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import Usage

Jump = ir.Break | ir.Continue

_MAX_REPEATED_SIZE = 16


def is_small(body: Sequence[ir.Stmt]) -> bool:
    """Whether it may be written in several places. A call never may: it could be a barrier, which
    all threads must reach at the same place."""
    if not all(type(stmt) is ir.Assign or walk.is_exit(stmt) for stmt in body):
        return False
    # Most of these are an enum's unused fields, which leave no trace.
    visible = [s for s in body if type(s) is not ir.Assign or type(s.value) is not ir.Undefined]
    return len(visible) <= 4 and Usage(visible).size <= _MAX_REPEATED_SIZE


def repeated(body: Sequence[ir.Stmt]) -> Body:
    """A copy of small statements. Passes tell statements apart by identity."""
    return [copy(stmt) for stmt in body]


def same_statements(first: Body, second: Body) -> bool:
    """Whether two lists of assignments and jumps do the same."""

    def alike(a: ir.Stmt, b: ir.Stmt) -> bool:
        if type(a) is not type(b) or not isinstance(a, ir.Assign | Jump | ir.Return):
            return False
        same_label = getattr(a, "label", None) is getattr(b, "label", None)
        return same_label and all(map(same, walk.evaluated(a), walk.evaluated(b)))

    return len(first) == len(second) and all(map(alike, first, second))


def jumps_to(body: Sequence[ir.Stmt], label: ir.Label) -> list[Jump]:
    return [s for s in walk.statements(body) if isinstance(s, Jump) and s.label is label]


def continues(body: Sequence[ir.Stmt], label: ir.Label) -> bool:
    return any(type(jump) is ir.Continue for jump in jumps_to(body, label))


def leaves_loop(body: Sequence[ir.Stmt], label: ir.Label) -> bool:
    """Whether a break to `label` stands inside one of the loops of `body`."""
    return any(
        isinstance(stmt, ir.Loop | ir.For) and walk.breaks_to(stmt.body, label)
        for stmt in walk.statements(body)
    )


def lists_breaking(body: Body, label: ir.Label) -> list[Body]:
    """The lists, at any depth, that end with a break to `label`."""
    lists = [body, *(inner for stmt in walk.statements(body) for inner in walk.blocks(stmt))]
    return [
        each for each in lists if each and type(each[-1]) is ir.Break and each[-1].label is label
    ]


def outward_jumps(body: Sequence[ir.Stmt]) -> list[Jump]:
    """The jumps to labels outside `body`."""
    inside = set()
    found = []
    for stmt in walk.statements(body):
        if isinstance(stmt, ir.Block | ir.Loop | ir.For):
            inside.add(stmt.label)
        elif isinstance(stmt, Jump) and stmt.label not in inside:
            found.append(stmt)
    return found


def replace_jumps(
    body: Body, kind: type[Jump], label: ir.Label, replacement: Callable[[ir.Stmt], Body]
) -> Body:
    def block(stmts: Body) -> Body:
        out: Body = []
        for stmt in stmts:
            if isinstance(stmt, kind) and stmt.label is label:
                out += replacement(stmt)
            else:
                out.append(walk.map_blocks(stmt, block))
        return out

    return block(body)


def retarget(body: Body, old: ir.Label, new: ir.Label, kind: type[Jump] = ir.Break) -> Body:
    """Turns each jump of that kind to `old` into a break to `new`."""
    return replace_jumps(body, kind, old, lambda jump: [ir.Break(jump.span, new)])
