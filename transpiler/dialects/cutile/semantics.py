"""Where the scalar operators of a cuTile kernel differ from Rust's.

a / b        rounds down on integers, unless both are constants
a != b       is false if either is a NaN
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.lower import values as v
from rs2cu.typemap import types as cu


def follow_dialect(body: Body) -> Body:
    """Rewrites the operators in the body of one of the user's functions."""
    return walk.map_body(body, _operator)


def _operator(node: Any) -> Any:
    node = walk.map_operands(node, _operator)
    if type(node) is not ir.Binary:
        return node
    type_ = node.left.type
    if node.op == "/" and isinstance(type_, cu.Int) and type_.signed and not v.constant(node):
        floor = ir.Intrinsic("floor_div", "rs::floor_div<{T}>({0}, {1})", ir.Effect.PURE, type_)
        floor.types["T"] = type_
        return ir.Apply(type_, floor, [node.left, node.right])
    if node.op == "!=" and isinstance(type_, cu.Float):
        return ir.Binary(cu.BOOL, "||", replace(node, op="<"), replace(node, op=">"))
    return node
