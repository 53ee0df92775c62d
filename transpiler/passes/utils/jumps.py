"""Tail duplication and jump rewriting, which the control-flow passes share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import UseCounts

_MAX_DUPLICATED_SIZE = 16


def is_duplicable(body: Sequence[ir.Stmt]) -> bool:
    """Whether `body` is small and safe enough to be copied into several branches.

    A call never is: it could be a barrier, which all threads must reach at the same place.
    """
    if not all(type(stmt) is ir.Assign or walk.is_exit(stmt) for stmt in body):
        return False
    # Stores of `Undefined`, mostly to an enum's unused fields, emit no code.
    visible = [s for s in body if type(s) is not ir.Assign or type(s.value) is not ir.Undefined]
    return len(visible) <= 4 and UseCounts(visible).size <= _MAX_DUPLICATED_SIZE


def duplicate(body: Sequence[ir.Stmt]) -> Body:
    """Make shallow copies, because the passes tell statements apart by identity."""
    return [copy(stmt) for stmt in body]


def replace_jumps(
    body: Body, kind: type[ir.Jump], label: ir.Label, replacement: Callable[[ir.Stmt], Body]
) -> Body:
    """Replace each jump of that kind to `label` with the statements that `replacement` returns."""

    def block(stmts: Body) -> Body:
        out: Body = []
        for stmt in stmts:
            if isinstance(stmt, kind) and stmt.label is label:
                out += replacement(stmt)
            else:
                out.append(walk.map_blocks(stmt, block))
        return out

    return block(body)


def retarget(body: Body, old: ir.Label, new: ir.Label, kind: type[ir.Jump] = ir.Break) -> Body:
    """Turn each jump of that kind to `old` into a break to `new`."""
    return replace_jumps(body, kind, old, lambda jump: [ir.Break(jump.span, new)])
