"""Structure the early exit of a search loop, such as `any` or `find`, so that it needs no `goto`.

    'l: { for .. { if c { r = x; break 'l } }; r = 0 }

becomes

    r = 0; for .. { if c { r = x; break } }

If the default cannot be stored first, a flag records whether the search succeeded.
"""

from __future__ import annotations

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import negate
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.control_flow import (
    blocks_ending_in_break,
    breaks_from_inner_loop,
    outward_jumps,
)
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, is_fixed_address, load, loaded_local
from rs2cu.transpiler.passes.utils import jumps
from rs2cu.typemap import types as cu


def structure_early_exits(body: Body, addressed: set[ir.Local]) -> Body:
    out: Body = []
    for stmt in body:
        stmt = walk.map_blocks(stmt, lambda inner: structure_early_exits(inner, addressed))
        if type(stmt) is ir.Block:
            inner = _remove_breaks(stmt.body, stmt.label, addressed)
            if not walk.breaks_to(inner, stmt.label):
                out += inner
                continue
        out.append(stmt)
    return out


def _remove_breaks(body: Body, label: ir.Label, addressed: set[ir.Local]) -> Body:
    """Remove breaks to `label` where possible. `body` ends where that block ends."""
    for index, stmt in enumerate(body):
        if not walk.breaks_to([stmt], label):
            continue
        before, rest = body[:index], body[index + 1 :]
        if type(stmt) is ir.Break:
            return before
        if type(stmt) is ir.If and not rest:
            return [
                *before,
                walk.map_blocks(stmt, lambda arm: _remove_breaks(arm, label, addressed)),
            ]
        if not isinstance(stmt, ir.AnyLoop) or breaks_from_inner_loop(stmt.body, label):
            break
        rest = _remove_breaks(rest, label, addressed)
        if _can_hoist_defaults(rest, stmt, label, addressed):
            return before + rest + jumps.retarget([stmt], label, stmt.label)
        return before + _with_flag(stmt, label, rest)
    return body


def _with_flag(loop: ir.AnyLoop, label: ir.Label, rest: Body) -> Body:
    found = ir.Local(cu.BOOL, "found")

    def leave(jump: ir.Stmt) -> Body:
        return [
            ir.Assign(jump.span, found, ir.Const(cu.BOOL, True)),
            ir.Break(jump.span, loop.label),
        ]

    return [
        ir.Assign(loop.span, found, ir.Const(cu.BOOL, False)),
        *jumps.replace_jumps([loop], ir.Break, label, leave),
        ir.If(loop.span, negate(load(found)), rest, []),
    ]


def _can_hoist_defaults(
    rest: Body, loop: ir.AnyLoop, label: ir.Label, addressed: set[ir.Local]
) -> bool:
    """Whether `rest` only stores defaults, which the loop overwrites exactly when it skips them."""
    if any(jump.label is not label for jump in outward_jumps([loop])):
        return not rest
    usage = UseCounts([loop])
    results = []
    for inner in blocks_ending_in_break(loop.body, label):
        stored = []
        for stmt in reversed(inner[:-1]):
            if type(stmt) is not ir.Assign:
                break
            stored.append(stmt.place)
        results.append(stored)
    for stmt in rest:
        if type(stmt) is not ir.Assign or type(local := stmt.place) is not ir.Local:
            return False
        source = loaded_local(stmt.value)
        if source is None:
            invariant = type(stmt.value) in (ir.Const, ir.Undefined) or is_fixed_address(stmt.value)
        else:
            invariant = source not in addressed and not usage.writes[source]
        if not invariant or local in addressed or usage.reads[local]:
            return False
        if usage.writes[local] != len(results) or not all(local in stored for stored in results):
            return False
    return True
