"""Pin each load to its own source line, so that the sanitizer can report that line.

    t = a[i]; x = t + 1        becomes        t = a[i]; call anchor(); x = t + 1

The anchor is a compiler barrier: no pass moves a load past a call that may write, or merges
branches that contain a call.
"""

from __future__ import annotations

from rs2cu.transpiler.ir import effects, walk
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.walk import Body
from rs2cu.typemap.types import VOID

ANCHOR = ir.Intrinsic("anchor", "", ir.Effect.WRITES, VOID)
"""The barrier. It has no spelling, and must be removed before CUDA is emitted."""


def pin_loads(body: Body) -> Body:
    result: Body = []
    for stmt in body:
        span = stmt.span
        if span.in_user_code().file.is_library or not _may_read(stmt):
            result.append(walk.map_blocks(stmt, pin_loads))
        elif isinstance(stmt, ir.Return) and stmt.value is not None:
            value = ir.Local(stmt.value.type, "value")
            result += [ir.Let(span, value, stmt.value), ir.Call(span, None, ANCHOR, [])]
            result.append(ir.Return(span, ir.Load(value.type, value)))
        else:
            result += [stmt, ir.Call(span, None, ANCHOR, [])]
    return result


def _may_read(stmt: ir.Stmt) -> bool:
    if isinstance(stmt, ir.Call):
        return True
    return isinstance(stmt, ir.Let | ir.Assign | ir.Return) and any(
        type(node) is ir.Element or (isinstance(node, ir.Place) and effects.in_memory(node))
        for node in walk.own_nodes(stmt)
    )
