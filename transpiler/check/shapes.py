"""Const generics that are arrays, as tile shapes are.

Such a value is a `Ty` of the kind "shape", whose arguments are its extents, so that two shapes
unify extent by extent. `-1` is a value like any other. A parameter `const S: [i32; 2]` stands for
`[S[0], S[1]]`, which gives it a rank. Only the library may leave the rank open, as `[i32]`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.generics import bare_name
from rs2cu.transpiler.check.types import Ty
from rs2cu.transpiler.syntax import ast

if TYPE_CHECKING:
    from rs2cu.transpiler.check.lower_types import TypeLowering

_MAX_RANK = 64


def declared_rank(param: rs.Param) -> int | None:
    """The length of a const parameter that is an array."""
    match param.const_type:
        case ast.ArrayType(length=ast.Lit(value=int(length))) if length <= _MAX_RANK:
            return length
    return None


def as_argument(param: rs.Param) -> Ty:
    """A const parameter, as an argument."""
    rank = declared_rank(param)
    if rank is None:
        return param
    return rs.Shape(*[rs.Extent(param, axis) for axis in range(rank)])


def fresh_argument(param: rs.Param, fresh: Callable[[], Ty]) -> Ty:
    """An argument that is still to be inferred."""
    rank = declared_rank(param)
    return fresh() if rank is None else rs.Shape(*[fresh() for _ in range(rank)])


def written_shape(scope: TypeLowering, node: ast.Type | ast.Expr, ty: Ty) -> Ty | None:
    """The value of `[A, 8]`, `[1; 3]` or `S[0]`, or None for any other constant."""
    is_array = isinstance(ty, rs.Array | rs.Slice)
    match node:
        case ast.ArrayExpr(elements=[only]) if is_array and _array_named(scope, only):
            return _array_named(scope, only)
        case ast.ArrayExpr() if is_array:
            return rs.Shape(*[scope.constant(element, ty.args[0]) for element in node.elements])
        case ast.Repeat() if is_array:
            count = scope.constant(node.length, rs.USIZE)
            if isinstance(count, rs.Const) and count.value <= _MAX_RANK:
                return rs.Shape(*[scope.constant(node.value, ty.args[0])] * count.value)
        case ast.Index(index=ast.Lit(value=int(axis))) if whole := _array_named(scope, node.base):
            if axis >= len(whole.args):
                message = f"index out of bounds: the length is {len(whole.args)}"
                raise SourceError(f"{message} but the index is {axis}", node.span)
            return whole.args[axis]
    return None


def verify_length(value: Ty, ty: Ty, node: ast.Type | ast.Expr) -> Ty:
    wanted = ty.length if isinstance(ty, rs.Array) and isinstance(value, rs.Shape) else None
    if isinstance(wanted, rs.Const) and wanted.value != len(value.args):
        message = f"expected an array of {wanted.value} elements, found {len(value.args)}"
        raise SourceError(f"mismatched types: {message}", node.span)
    return value


def _array_named(scope: TypeLowering, node: ast.Expr) -> Ty | None:
    param = scope.generics.by_name.get(bare_name(node) or "")
    return None if param is None or declared_rank(param) is None else as_argument(param)
