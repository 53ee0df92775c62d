"""Refuse variables and statics that are too large for a GPU or a C++ compiler.

This runs on optimized IR, so the limits do not apply to a table that only constant evaluation
builds.
"""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import Unsupported
from rs2cu.transpiler.emit.variable_uses import is_zero
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.typemap.layout import size_of

MAX_LOCAL_BYTES = 512 * 1024
MAX_INITIALISED_BYTES = 16 * 1024 * 1024


def verify_storage(kernel: ir.Kernel) -> None:
    for item in walk.reachable([kernel.function]):
        if isinstance(item, ir.Function):
            _verify_locals(item)
        elif item.value and size_of(item.type) > MAX_INITIALISED_BYTES and not is_zero(item.value):
            raise Unsupported(
                f"`{item.name}` is over the limit of {MAX_INITIALISED_BYTES:,} bytes for a "
                "static or constant that is not all zeros",
                kernel.function.span,
                help="pass it to the kernel as a slice",
            )


def _verify_locals(function: ir.Function) -> None:
    for stmt in walk.statements(function.body):
        if isinstance(stmt, ir.Let) and (size := size_of(stmt.local.type)) > MAX_LOCAL_BYTES:
            raise Unsupported(
                f"this value has {size:,} bytes, over a thread's limit of {MAX_LOCAL_BYTES:,}",
                stmt.span,
                help="pass a buffer to the kernel",
            )
