"""Questions about the structure of a machine type."""

from __future__ import annotations

from rs2cu.typemap.types import Array, CudaType, Enum, Pointer, Struct


def is_scalar(type: CudaType) -> bool:
    return not isinstance(type, Array | Struct | Enum)


def pointers_in(type: CudaType) -> list[Pointer]:
    """Return the types of the pointers that a value of this type holds, at any depth."""
    match type:
        case Pointer():
            return [type]
        case Array():
            return pointers_in(type.element)
        case Struct():
            return [each for part in type.fields or () for each in pointers_in(part.type)]
        case Enum():
            parts = [part for variant in type.variants for part in variant.fields]
            return [each for part in parts for each in pointers_in(part.type)]
    return []
