"""Interned constructors for tuples, slices and enums such as `Option`.

These types compare by identity, so the same arguments always return the same object.
"""

from __future__ import annotations

from functools import cache

from rs2cu.typemap import types as cu
from rs2cu.typemap.types import CudaType, Enum, Field, Pointer, Struct, Variant, sized_fields


@cache
def tuple_of(elements: tuple[CudaType, ...]) -> CudaType:
    fields = sized_fields((str(index), element) for index, element in enumerate(elements))
    return Struct("Tuple", fields, "tuple") if fields else cu.VOID


@cache
def slice_of(element: CudaType, const: bool) -> Struct:
    return Struct("Slice", [Field("ptr", Pointer(element, const)), Field("len", cu.U64)], "slice")


STR = Struct("Str", [Field("ptr", Pointer(cu.U8, const=True)), Field("len", cu.U64)], "str")


@cache
def enum_of(
    name: str, arguments: tuple[str, ...], payloads: tuple[tuple[str, CudaType], ...], niche: bool
) -> Enum:
    """Build an enum like `Option` or `Result`, whose variants each hold one value or `VOID`."""
    variants = [
        Variant(variant, index, sized_fields([("0", payload)]))
        for index, (variant, payload) in enumerate(payloads)
    ]
    return Enum(name, cu.U8, variants, arguments, niche=niche)
