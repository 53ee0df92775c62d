"""Alias analysis for aggregate copies whose source and destination may partly overlap.

Rust reads the whole value before it writes. NVRTC and nvcc copy a large value in a forward loop,
straight from the source to the destination, even if the program held it in a variable between.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from rs2cu.transpiler.emit.typedefs import all_fields, is_union
from rs2cu.transpiler.emit.variable_uses import VariableUses
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.effects import is_pure
from rs2cu.typemap.layout import layout_of
from rs2cu.typemap.types import Array, CudaType, Enum, Pointer, Struct

_COPIED_IN_REGISTERS = 127


def is_copied_in_a_loop(type: CudaType) -> bool:
    return isinstance(type, Array | Struct | Enum) and layout_of(type).size > _COPIED_IN_REGISTERS


class OverlappingTypes:
    """The set of types of which two values may partly overlap.

    Those are reached through a pointer cast or a kernel's raw pointer, or are overlaid in a union
    or an enum.
    """

    def __init__(self, items: Sequence[ir.Function | ir.Global], kernels: Sequence[ir.Kernel]):
        self._items = items
        self._kernels = kernels

    def __contains__(self, type: CudaType) -> bool:
        return type in self._types

    @cached_property
    def _types(self) -> set[CudaType]:
        params = [param for kernel in self._kernels for param in kernel.signature.params]
        aliased = [param.type for param in params if param.may_alias]
        aliased += (t for t in _within(*(param.type for param in params)) if isinstance(t, Pointer))
        seen: set[CudaType] = set()
        for item in self._items:
            if isinstance(item, ir.Function):
                nodes = walk.all_nodes(item.body)
            else:
                nodes = walk.subnodes(*filter(None, [item.value]))
            for node in nodes:
                seen.add(node.type)
                if isinstance(node, ir.Cast | ir.Bitcast) and _retypes(node):
                    aliased.append(node.type)
        for type in _within(*seen):
            if isinstance(type, Enum) or is_union(type):
                views = [_within(view) for view in _parts(type)]
                aliased += (part for i, a in enumerate(views) for b in views[:i] for part in a & b)
        return _within(*aliased)


def _retypes(cast: ir.Cast | ir.Bitcast) -> bool:
    source, target = cast.operand.type, cast.type
    if not (isinstance(source, Pointer) and isinstance(target, Pointer)):
        return True
    inner = source.inner
    while isinstance(inner, Array) and inner != target.inner:
        inner = inner.element
    return inner != target.inner


def _parts(type: CudaType) -> Iterator[CudaType]:
    match type:
        case Pointer():
            yield type.inner
        case Array():
            yield type.element
        case Struct() | Enum():
            yield from (field.type for field in all_fields(type))


def _within(*types: CudaType) -> set[CudaType]:
    """Return the types, and all that they contain or point to."""
    found, pending = set(), list(types)
    while pending:
        if (type := pending.pop()) not in found:
            found.add(type)
            pending += _parts(type)
    return found


def may_be_partly_overwritten(place: ir.Place, addressed: set[ir.Place]) -> bool:
    """Return whether a store might hit a value that partly overlaps `place`."""
    root = walk.root(place)
    if isinstance(root, ir.Deref):
        return True
    if root is place or (isinstance(root, ir.Global) and not root.mutable):
        return False
    return root in addressed or _is_overlaid(place)


def is_load_of(value: ir.Expr, place: ir.Place) -> bool:
    """Return whether `value` reads exactly `place`."""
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


def may_partly_overlap(left: ir.Place, right: ir.Place, usage: VariableUses) -> bool:
    """Return whether two places may share some bytes but not all, through overlays or pointers."""
    if not isinstance(left.type, Array | Struct | Enum):
        return False
    size, align, _ = layout_of(left.type)
    if size == align:
        return False
    roots = walk.root(left), walk.root(right)
    if any(isinstance(root, ir.Local) and root not in usage.addressed for root in roots):
        return roots[0] is roots[1] and (_is_overlaid(left) or _is_overlaid(right))
    a, b = (base_of(root) for root in roots)
    if _same(a, b):
        return _is_overlaid(left) or _is_overlaid(right)
    if any(isinstance(root, ir.Global) and not root.mutable for root in roots):
        return False
    return not (_is_distinct(a) and _is_distinct(b))


def base_of(root: ir.Place) -> walk.Node:
    """Return the variable that `root` is, or the pointer from which it is offset."""
    if not isinstance(root, ir.Deref):
        return root
    pointer = root.pointer
    while isinstance(pointer, ir.Offset):
        pointer = pointer.pointer
    return pointer


def _is_distinct(origin: walk.Node) -> bool:
    """Return whether it is a variable or a restricted pointer. Those never alias one another."""
    if isinstance(origin, ir.Load):
        return isinstance(origin.place.type, Pointer) and origin.place.type.restrict
    return isinstance(origin, ir.Local | ir.Global)


def _is_overlaid(place: ir.Place) -> bool:
    while isinstance(place, ir.Member | ir.Element):
        if isinstance(place.base.type, Enum) or is_union(place.base.type):
            return True
        place = place.base
    return False
