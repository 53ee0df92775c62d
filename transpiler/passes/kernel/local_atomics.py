"""Guard atomic operations whose address may be in a thread's local memory.

Rust allows `AtomicU32::new(0).fetch_add(..)`, but a GPU traps on an atomic in local memory.

    atomicAdd(p, v)        becomes        rs::atomic_add(p, v)

The guarded form tests the address first. It is correct for any address, so a function that several
kernels call may keep it.
"""

from __future__ import annotations

import re
from dataclasses import replace

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.passes.analysis.use_def import UseCounts

_ATOMIC = re.compile(r"atomic([A-Z][A-Za-z]+)(?:_block)?(\(.*)")


def guard_local_atomics(kernel: ir.Kernel) -> None:
    functions = walk.reachable_functions([kernel.function])
    if not any(UseCounts(function.body).addressed for function in functions):
        return
    for function in functions:
        params = function.params if function is kernel.function else []
        for call in walk.calls(function.body):
            callee = call.callee
            if not isinstance(callee, ir.Intrinsic):
                continue
            parts = _ATOMIC.fullmatch(callee.spelling)
            if parts and _may_be_local(call.args[0], function.body, params):
                call.callee = replace(callee, spelling=f"rs::atomic_{parts[1].lower()}{parts[2]}")


def _may_be_local(pointer: ir.Expr, body: list[ir.Stmt], params: list[ir.Local]) -> bool:
    """Whether `pointer` may derive from anything but a global or one of the kernel's `params`."""
    match pointer:
        case ir.Offset(pointer=inner) | ir.Cast(operand=inner):
            return _may_be_local(inner, body, params)
        case ir.AddressOf():
            base = walk.root(pointer.place)
            if type(base) is ir.Deref:
                return _may_be_local(base.pointer, body, params)
            return type(base) is not ir.Global
        case ir.Load(place=ir.Local() as local) if local not in UseCounts(body).addressed:
            value = None
            for stmt in walk.statements(body):
                match stmt:
                    case ir.Assign(place=target) | ir.Call(target=target) if target is local:
                        return True
                    case ir.Let() if stmt.local is local:
                        value = stmt.value
            return _may_be_local(value, body, params) if value else local not in params
    return True
