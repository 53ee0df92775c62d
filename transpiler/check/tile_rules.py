"""Typing rules of cuTile's library that signatures cannot express. Attributes select them."""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.builtin_traits import call_signature
from rs2cu.transpiler.check.coerce import demand
from rs2cu.transpiler.check.context import Context
from rs2cu.transpiler.check.methods import find_associated
from rs2cu.transpiler.check.types import resolve
from rs2cu.transpiler.resolve.defs import FnDef
from rs2cu.transpiler.syntax import ast


def check_dims_literal(cx: Context, node: ast.StructExpr, ty: rs.Adt) -> tree.Expr:
    """With `#[from_dims]`, `Shape::<S> { dims: &[n] }` is `Shape::<S>::from_dims(&[n])`."""
    if [name.name for name, _ in node.fields] != ["dims"] or node.base is not None:
        raise SourceError(f"`{ty.definition.name}` has the one field `dims`", node.span)
    item, args = find_associated(cx, ty, ast.Ident(node.span, "from_dims"))
    assert isinstance(item, FnDef)
    function = rs.FnItem(item, args)
    dims, _ = call_signature(cx.solver, function, node.span)
    return tree.Call(node.span, ty, function, [demand(cx, node.fields[0][1], dims)])


def suggest_result(cx: Context, call: tree.Call) -> None:
    """Infers the result shape of a function that is marked `#[reduces]` or `#[permutes]`.

    A reduction's shape is only a default, because kernels may also keep the axis with length 1.
    """
    item = call.callee.definition
    if (
        not isinstance(item, FnDef)
        or not item.module.crate.is_library
        or item.module.crate.name != "cutile"
    ):
        return
    reduces, permutes = (item.node.attribute(name) for name in ("reduces", "permutes"))
    if reduces is None and permutes is None:
        return
    source, result = (resolve(each.type).args[1] for each in (call.args[0], call))
    if not isinstance(source, rs.Shape):
        return
    if reduces is not None and isinstance(axis := call.args[1], tree.Lit):
        kept = [extent for number, extent in enumerate(source.args) if number != axis.value]
        reduced = call.type.with_args((call.type.args[0], rs.Shape(*kept)))
        cx.pending.defaults.append((call.type, reduced))
    elif permutes is not None:
        axes = resolve(call.args[1].type).args[0].args
        order = [axis.value if isinstance(axis, rs.Const) else -1 for axis in axes]
        if len(order) == len(source.args) and set(order) == set(range(len(order))):
            cx.solver.unify(result, rs.Shape(*[source.args[axis] for axis in order]))
