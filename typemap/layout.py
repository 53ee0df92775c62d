"""Layout queries: sizes, alignments and field offsets.

Rust's `size_of`, the emitted `static_assert`s and the dtypes all use these layouts. Fields keep
their declared order and are placed as C places them on a 64-bit target.
"""

from __future__ import annotations

from rs2cu.typemap.types import Array, CudaType, Enum, Struct, fields_of, layout_of

__all__ = ["align_of", "field_offsets", "fields_of", "layout_of", "niche_of", "size_of"]


def size_of(type: CudaType) -> int:
    return layout_of(type).size


def align_of(type: CudaType) -> int:
    return layout_of(type).align


def field_offsets(type: CudaType, variant: int | None = None) -> list[int]:
    """Return the field offsets of a struct, a union, or one variant of an enum."""
    if isinstance(type, Struct):
        return list(layout_of(type).offsets[0])
    if isinstance(type, Enum) and variant is not None:
        return list(layout_of(type).offsets[variant])
    raise TypeError(f"{type!r} is neither a struct nor an enum with a variant given")


def niche_of(enum: Enum) -> CudaType:
    """Return the scalar that holds an enum's niche. It is zero for the empty variant."""
    type = next(variant.fields[0].type for variant in enum.variants if variant.fields)
    while isinstance(type, Struct | Array):
        type = type.element if isinstance(type, Array) else fields_of(type)[0].type
    return type
