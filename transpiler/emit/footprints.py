"""The bytes that an access touches, and which of them must be initialized, for `instrument`."""

from __future__ import annotations

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.typemap import types as cu
from rs2cu.typemap.layout import field_offsets, fields_of, size_of

_MAX_PATTERN = 4096


def is_packed(place: ir.Place) -> bool:
    """Return whether `place` is part of a packed struct."""
    while isinstance(place, ir.Member | ir.Element):
        place = place.base
        if isinstance(place.type, cu.Struct) and place.type.pack is not None:
            return True
    return False


def offset_in(part: ir.Member | ir.Element) -> ir.Expr:
    """Return the byte offset of `part` within `part.base`."""
    if isinstance(part, ir.Member):
        return ir.Const(cu.U64, field_offsets(part.base.type, part.variant)[part.index])
    return ir.Binary(cu.U64, "*", ir.Cast(cu.U64, part.index), ir.Const(cu.U64, size_of(part.type)))


def needed_bytes(type: cu.CudaType) -> str:
    """Return a mask that repeats over a value, with `1` for each byte that must be initialized.

    Padding is `0`, and so are the bytes that only some variants use.
    """
    while isinstance(type, cu.Array):
        type = type.element
    pattern = _pattern(type) if size_of(type) <= _MAX_PATTERN else "0"
    return pattern if "0" in pattern else "1"


def _pattern(type: cu.CudaType) -> str:
    size = size_of(type)
    match type:
        case cu.Array():
            return _pattern(type.element) * type.length
        case cu.Enum() if type.niche:
            return "0" * size
        case cu.Enum():
            return ("1" * size_of(type.tag)).ljust(size, "0")
        case cu.Struct(kind="union"):
            views = [_pattern(field.type).ljust(size, "0") for field in fields_of(type)]
            return "".join(map(min, zip(*views, strict=True))).ljust(size, "0")
        case cu.Struct():
            pattern = ""
            for field, offset in zip(fields_of(type), field_offsets(type), strict=True):
                pattern = pattern.ljust(offset, "0") + _pattern(field.type)
            return pattern.ljust(size, "0")
    return "1" * size
