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

_ATOMIC = re.compile(r"atomic([A-Z][A-Za-z]+)(?:_block)?(\(.*)")


def guard_local_atomics(kernel: ir.Kernel) -> None:
    functions = walk.reachable_functions([kernel.function])
    calls = [(function, call) for function in functions for call in _atomic_calls(function)]
    if not calls or not any(_takes_local_address(function) for function in functions):
        return
    for function, call in calls:
        params = function.params if function is kernel.function else []
        assert isinstance(call.callee, ir.Intrinsic)
        parts = _ATOMIC.fullmatch(call.callee.spelling)
        if parts and not _is_not_local(call.args[0], function.body, params):
            call.callee = replace(call.callee, spelling=f"rs::atomic_{parts[1].lower()}{parts[2]}")


def _atomic_calls(function: ir.Function) -> list[ir.Call | ir.Apply]:
    return [
        node
        for node in (*walk.statements(function.body), *walk.all_nodes(function.body))
        if isinstance(node, ir.Call | ir.Apply)
        and isinstance(node.callee, ir.Intrinsic)
        and _ATOMIC.fullmatch(node.callee.spelling)
    ]


def _addressed(body: list[ir.Stmt]) -> list[ir.Place]:
    return [walk.root(node.place) for node in walk.all_nodes(body) if type(node) is ir.AddressOf]


def _takes_local_address(function: ir.Function) -> bool:
    return any(type(place) is ir.Local for place in _addressed(function.body))


def _is_not_local(pointer: ir.Expr, body: list[ir.Stmt], params: list[ir.Local]) -> bool:
    """Whether `pointer` is certain to derive from a global or from one of the kernel's `params`."""
    match pointer:
        case ir.Offset(pointer=inner) | ir.Cast(operand=inner):
            return _is_not_local(inner, body, params)
        case ir.AddressOf():
            base = walk.root(pointer.place)
            if type(base) is ir.Deref:
                return _is_not_local(base.pointer, body, params)
            return type(base) is ir.Global
        case ir.Load(place=ir.Local() as local) if local not in _addressed(body):
            value = None
            for stmt in walk.statements(body):
                match stmt:
                    case ir.Assign(place=target) | ir.Call(target=target) if target is local:
                        return False
                    case ir.Let() if stmt.local is local:
                        value = stmt.value
            return _is_not_local(value, body, params) if value else local in params
    return False
