"""Expand wrapping pointer arithmetic into integer arithmetic, in code that looks at addresses.

    p.wrapping_add(n).is_null()        becomes        (p as u64 + n * 4) as *const f32 == null

A C++ compiler assumes that `p + n` stays inside its object, and folds comparisons accordingly.
Integers are free of that assumption, but they hide the pointer's address space and aliasing, which
makes a GPU's loads slower. So code that only loads and stores through its pointers keeps `p + n`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.typemap import types as cu
from rs2cu.typemap.layout import size_of


def functions_to_expand(functions: Sequence[ir.Function]) -> list[ir.Function]:
    """Return the functions with wrapping offsets, if any function can observe an address."""
    wrapping: dict[ir.Function, None] = {}
    is_observed = False
    for function in functions:
        for node in walk.all_nodes(function.body):
            if type(node) is ir.Offset and node.wraps:
                wrapping[function] = None
            is_observed = is_observed or _observes_address(node)
    return list(wrapping) if is_observed else []


def _observes_address(node: Any) -> bool:
    if type(node) is ir.Binary:
        return isinstance(node.left.type, cu.Pointer)
    if type(node) is ir.Cast or type(node) is ir.Bitcast:
        return isinstance(node.operand.type, cu.Pointer) and not isinstance(node.type, cu.Pointer)
    return False


def expand_wrapping_offsets(body: Body) -> Body:
    def rewrite(node: Any) -> Any:
        if type(node) is not ir.Offset or not node.wraps:
            return walk.map_operands(node, rewrite)
        assert isinstance(node.type, cu.Pointer)
        count = rewrite(node.index)
        count = count if count.type is cu.U64 else ir.Cast(cu.U64, count)
        distance = ir.Binary(cu.U64, "*", count, ir.Const(cu.U64, size_of(node.type.inner)))
        address = ir.Cast(cu.U64, rewrite(node.pointer))
        return ir.Cast(node.type, ir.Binary(cu.U64, "+", address, distance))

    return walk.map_body(body, rewrite)
