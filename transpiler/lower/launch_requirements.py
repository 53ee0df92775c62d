"""Records in a kernel's signature what its launch must provide, such as a cooperative grid."""

from __future__ import annotations

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.effects import summarize
from rs2cu.transpiler.ir.walk import reachable_functions, statements

INLINE_PTX = "inline PTX"
"""The name of each intrinsic that stands for the user's assembly."""


def record_launch_requirements(kernel: ir.Kernel) -> None:
    """This runs after the passes, so that code which they removed does not count."""
    signature = kernel.signature
    summary = summarize([kernel.function])[kernel.function]
    signature.repeats, signature.recurses = summary.loops, summary.recurses
    for function in reachable_functions([kernel.function]):
        for stmt in statements(function.body):
            signature.repeats |= isinstance(stmt, ir.For)
            if isinstance(stmt, ir.Call) and isinstance(stmt.callee, ir.Intrinsic):
                signature.cooperative |= stmt.callee.name == "sync_grid"
                if stmt.callee.name == INLINE_PTX and signature.inline_ptx is None:
                    where = stmt.span.in_user_code()
                    signature.inline_ptx = where.file.path, where.line
