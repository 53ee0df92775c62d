"""How the two sides of an assignment lie to each other."""

from __future__ import annotations

from rs2cu.transpiler.emit.typedefs import is_union
from rs2cu.transpiler.emit.usage import Usage
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.effects import is_pure
from rs2cu.typemap.layout import layout_of
from rs2cu.typemap.types import Array, Enum, Pointer, Struct


def loads(value: ir.Expr, place: ir.Place) -> bool:
    """Whether `value` reads exactly `place`."""
    return isinstance(value, ir.Load) and _same(value.place, place) and is_pure(place)


def _same(left: walk.Node, right: walk.Node) -> bool:
    if left is right:
        return True
    if type(left) is not type(right) or not isinstance(left, _COMPARABLE):
        return False
    if isinstance(left, ir.Const | ir.Cast | ir.Bitcast) and left.type != right.type:
        return False
    if any(getattr(left, name, None) != getattr(right, name, None) for name in _DETAILS):
        return False
    if isinstance(left, ir.Member) and isinstance(right, ir.Member) and left.index != right.index:
        return False
    return all(map(_same, walk.operands(left), walk.operands(right)))


_COMPARABLE = (
    *(ir.Deref, ir.Member, ir.Element, ir.Const, ir.Load, ir.AddressOf, ir.Unary),
    *(ir.Binary, ir.Cast, ir.Offset, ir.Apply, ir.Discriminant),
)
_DETAILS = ("op", "value", "variant", "callee")


def may_half_overlap(left: ir.Place, right: ir.Place, usage: Usage) -> bool:
    """Whether the places may share some of their bytes but not all, as overlaid fields and raw
    pointers can. Rust reads the value first, where C++ would copy it in place."""
    if not isinstance(left.type, Array | Struct | Enum):
        return False
    size, align, _ = layout_of(left.type)
    if size == align:
        return False
    roots = walk.root(left), walk.root(right)
    if any(isinstance(root, ir.Local) and root not in usage.addressed for root in roots):
        return roots[0] is roots[1] and (_is_overlaid(left) or _is_overlaid(right))
    a, b = (_origin(root) for root in roots)
    if _same(a, b):
        return _is_overlaid(left) or _is_overlaid(right)
    if any(isinstance(root, ir.Global) and not root.mutable for root in roots):
        return False
    return not (_is_distinct(a) and _is_distinct(b))


def _origin(root: ir.Place) -> walk.Node:
    """The variable, or the pointer from which whole elements are counted."""
    if not isinstance(root, ir.Deref):
        return root
    pointer = root.pointer
    while isinstance(pointer, ir.Offset):
        pointer = pointer.pointer
    return pointer


def _is_distinct(origin: walk.Node) -> bool:
    """Variables, and a kernel's restricted parameters, share no bytes with one another."""
    if isinstance(origin, ir.Load):
        return isinstance(origin.place.type, Pointer) and origin.place.type.restrict
    return isinstance(origin, ir.Local | ir.Global)


def _is_overlaid(place: ir.Place) -> bool:
    while isinstance(place, ir.Member | ir.Element):
        if isinstance(place.base.type, Enum) or is_union(place.base.type):
            return True
        place = place.base
    return False
