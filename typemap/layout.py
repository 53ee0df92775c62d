"""Sizes, alignments and offsets. `size_of`, the emitted `static_assert`s and dtypes all come here.

Fields keep their declared order and are placed as C places them, on a 64-bit target.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from rs2cu.errors import CompileError
from rs2cu.typemap.types import (
    Array,
    Bool,
    CudaType,
    Enum,
    Field,
    Float,
    FunctionPointer,
    Int,
    Pointer,
    Struct,
    Void,
)


class Layout(NamedTuple):
    """`offsets` has a row for each variant of an enum, and one row for a struct or union.

    Every offset counts from the start of the whole value. An enum's tag is at offset 0.
    """

    size: int
    align: int
    offsets: tuple[tuple[int, ...], ...] = ()


def size_of(type: CudaType) -> int:
    return layout_of(type).size


def align_of(type: CudaType) -> int:
    return layout_of(type).align


def field_offsets(type: CudaType, variant: int | None = None) -> list[int]:
    """Where the fields of a struct or union start, or those of one variant of an enum."""
    if isinstance(type, Struct):
        return list(layout_of(type).offsets[0])
    if isinstance(type, Enum) and variant is not None:
        return list(layout_of(type).offsets[variant])
    raise TypeError(f"{type!r} is neither a struct nor an enum with a variant given")


def fields_of(struct: Struct) -> list[Field]:
    """Raises `CompileError` for a struct that is known only by name."""
    if struct.fields is None:
        raise CompileError(
            f"the layout of `{struct.name}` is unknown, because only its name is known"
        )
    return struct.fields


def niche_of(enum: Enum) -> CudaType:
    """The scalar at the start of an enum with a niche, which is zero for its empty variant."""
    type = next(variant.fields[0].type for variant in enum.variants if variant.fields)
    while isinstance(type, Struct | Array):
        type = type.element if isinstance(type, Array) else fields_of(type)[0].type
    return type


def layout_of(type: CudaType) -> Layout:
    match type:
        case Int() | Float():
            return Layout(type.bits // 8, type.bits // 8)
        case Pointer() | FunctionPointer():
            return Layout(8, 8)
        case Bool():
            return Layout(1, 1)
        case Void():
            return Layout(0, 1)
        case Array():
            element = layout_of(type.element)
            return Layout(element.size * type.length, element.align)
        case Struct():
            members = _members(fields_of(type), type.pack)
            place = _overlaid if type.kind == "union" else _in_order
            return place(members, type.min_align)
        case Enum():
            return _enum(type)
    raise TypeError(f"{type!r} is not a CUDA type")


def _members(fields: list[Field], pack: int | None = None) -> list[Layout]:
    members = []
    for field in fields:
        size, align, _ = layout_of(field.type)
        align = max(align, field.align)
        members.append(Layout(size, min(align, pack or align)))
    return members


def _in_order(members: Iterable[Layout], align: int = 1) -> Layout:
    end = 0
    offsets = []
    for member in members:
        offsets.append(round_up(end, member.align))
        end = offsets[-1] + member.size
        align = max(align, member.align)
    return Layout(round_up(end, align), align, (tuple(offsets),))


def _overlaid(members: list[Layout], align: int = 1) -> Layout:
    align = max([align, *(member.align for member in members)])
    size = max((member.size for member in members), default=0)
    return Layout(round_up(size, align), align, ((0,) * len(members),))


def _enum(enum: Enum) -> Layout:
    tag = layout_of(enum.tag)
    prefix = [tag] if enum.tag_in_variants else []
    variants = [_in_order(prefix + _members(variant.fields)) for variant in enum.variants]
    if enum.niche or enum.tag_in_variants:
        whole, start = _overlaid(prefix + variants, enum.min_align), 0
    else:
        whole = _in_order([tag, _overlaid(variants)], enum.min_align)
        start = whole.offsets[0][1]
    rows = (tuple(start + at for at in variant.offsets[0][len(prefix) :]) for variant in variants)
    return Layout(whole.size, whole.align, tuple(rows))


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple
