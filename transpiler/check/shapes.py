"""Const generics that are arrays, such as the shapes of tiles.

Their values are `Shape`s, which unify extent by extent. `-1` is a value like any other. A parameter
`const S: [i32; 2]` stands for `[S[0], S[1]]`, which gives it a rank. Only the library may leave the
rank out, as in `[i32]`.
"""

from __future__ import annotations

from collections.abc import Callable

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.types import Ty
from rs2cu.transpiler.syntax import ast

MAX_RANK = 64


def declared_rank(param: rs.Param) -> int | None:
    """The length of a const parameter that is an array."""
    match param.const_type:
        case ast.ArrayType(length=ast.Lit(value=int(length))) if length <= MAX_RANK:
            return length
    return None


def as_argument(param: rs.Param) -> Ty:
    """A const parameter as a generic argument. An array becomes the `Shape` of its extents."""
    rank = declared_rank(param)
    if rank is None:
        return param
    return rs.Shape(*[rs.Extent(param, axis) for axis in range(rank)])


def fresh_argument(param: rs.Param, fresh: Callable[[], Ty]) -> Ty:
    """An inference variable for a generic parameter, or a `Shape` of them for an array."""
    rank = declared_rank(param)
    return fresh() if rank is None else rs.Shape(*[fresh() for _ in range(rank)])


def verify_length(value: Ty, ty: Ty, node: ast.Type | ast.Expr) -> Ty:
    wanted = ty.length if isinstance(ty, rs.Array) and isinstance(value, rs.Shape) else None
    if isinstance(wanted, rs.Const) and wanted.value != len(value.args):
        message = f"expected an array of {wanted.value} elements, found {len(value.args)}"
        raise SourceError(f"mismatched types: {message}", node.span)
    return value
