"""NumPy dtypes that have exactly the bytes of a CUDA type.

Offsets and sizes come from `layout`. NumPy cannot state an alignment above that of a dtype's
fields, so `layout.align_of` is the authority for `repr(align)` and for 128-bit integers.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from rs2cu.typemap.layout import field_offsets, fields_of, round_up, size_of
from rs2cu.typemap.types import (
    BF16,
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

_Member = tuple[str, np.dtype[Any], int]
"""A name, a dtype and an offset."""


def numpy_dtype(type: CudaType) -> np.dtype[Any]:
    """Raises `CompileError` for a struct that is known only by name."""
    match type:
        case Bool():
            return np.dtype(np.bool_)
        case Int(bits=128):
            return np.dtype([("lo", "<u8"), ("hi", "<i8" if type.signed else "<u8")], align=True)
        case Int():
            return np.dtype(f"<{'i' if type.signed else 'u'}{type.bits // 8}")
        case Float():
            return _bfloat16() if type is BF16 else np.dtype(f"<f{type.bits // 8}")
        case Pointer() | FunctionPointer():
            return np.dtype("<u8")
        case Void():
            return np.dtype([])
        case Array():
            element = numpy_dtype(type.element)
            return np.dtype((element.base, (type.length, *element.shape)))
        case Struct():
            return _record(_members(fields_of(type), field_offsets(type)), size_of(type))
        case Enum():
            return _enum(type)
    raise TypeError(f"{type!r} is not a CUDA type")


def _bfloat16() -> np.dtype[Any]:
    try:
        import ml_dtypes
    except ImportError:
        return np.dtype("<u2")
    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def _members(fields: list[Field], offsets: list[int]) -> list[_Member]:
    """A positional field gets NumPy's own default name: `f0`, `f1` and so on."""
    return [
        (f"f{field.name}" if field.name.isdigit() else field.name, numpy_dtype(field.type), offset)
        for field, offset in zip(fields, offsets, strict=True)
    ]


def _record(members: list[_Member], size: int) -> np.dtype[Any]:
    aligned = all(at % dtype.alignment == size % dtype.alignment == 0 for _, dtype, at in members)
    description: Any = {
        "names": [name for name, _, _ in members],
        "formats": [dtype for _, dtype, _ in members],
        "offsets": [offset for _, _, offset in members],
        "itemsize": size,
    }
    record: np.dtype[Any] = np.dtype(description, align=aligned)
    return record


def _enum(enum: Enum) -> np.dtype[Any]:
    """The field `tag`, and one overlapping record for each variant that has fields."""
    size = size_of(enum)
    members: list[_Member] = []
    for index, variant in enumerate(enum.variants):
        if not variant.fields:
            continue
        if enum.niche:
            return numpy_dtype(variant.fields[0].type)
        fields = _members(variant.fields, field_offsets(enum, index))
        align = max(dtype.alignment for _, dtype, _ in fields)
        start = fields[0][2] // align * align
        end = round_up(max(at + dtype.itemsize for _, dtype, at in fields), align)
        moved = [(name, dtype, at - start) for name, dtype, at in fields]
        members.append((variant.name, _record(moved, end - start), start))
    tag = numpy_dtype(enum.tag)
    if not members and size == tag.itemsize:
        return tag
    name = "tag"
    while any(name == variant.name for variant in enum.variants):
        name += "_"
    return _record([(name, tag, 0), *members], size)
