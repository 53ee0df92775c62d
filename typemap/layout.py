"""Layout queries: sizes, alignments and field offsets.

Rust's `size_of`, the emitted `static_assert`s and the dtypes all use these layouts. Fields keep
their declared order and are placed as C places them on a 64-bit target.
"""

from __future__ import annotations

from rs2cu.typemap.types import Array, CudaType, Enum, Niche, Struct, fields_of, layout_of

__all__ = [
    "align_of",
    "data_variant",
    "field_offsets",
    "fields_of",
    "layout_of",
    "niche_of",
    "size_of",
    "variant_in_niche",
]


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


def data_variant(enum: Enum) -> int:
    """Return the number of the one variant that has fields, in an enum with a niche."""
    return next(index for index, variant in enumerate(enum.variants) if variant.fields)


def niche_of(enum: Enum) -> Niche:
    """Return where an enum without a tag keeps the number of its variant."""
    if isinstance(enum.niche, Niche):
        return enum.niche
    filled = data_variant(enum)
    type = enum.variants[filled].fields[0].type
    while isinstance(type, Struct | Array):
        type = type.element if isinstance(type, Array) else fields_of(type)[0].type
    return Niche(0, type, 0, range(1 - filled, 2 - filled))


def variant_in_niche(enum: Enum, value: int) -> int:
    """Return the number of the variant that this value of an enum's niche stands for."""
    niche = niche_of(enum)
    variant = value - niche.start + niche.variants.start
    return variant if variant in niche.variants else data_variant(enum)
