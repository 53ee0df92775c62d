"""The structs and enums that the mapper and its users make.

These compare by identity, so each is made once: the same arguments give the same object.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache

from rs2cu.typemap.types import (
    BOOL,
    BOOL_PARAMETER,
    U8,
    U64,
    VOID,
    CudaType,
    Enum,
    Field,
    Pointer,
    Struct,
    Variant,
)


def in_memory(type: CudaType) -> CudaType:
    """The type as a field, an element or a pointer's target, where a `bool` is one byte."""
    if not isinstance(type, CudaType):
        raise TypeError(f"expected a CudaType, such as `map_type` gives, not {type!r}")
    return BOOL if type is BOOL_PARAMETER else type


def struct_named(
    name: str, fields: Mapping[str, CudaType] | None, align: int, pack: int | None
) -> Struct:
    if not isinstance(name, str) or not all(part.isidentifier() for part in name.split("::")):
        raise ValueError(f"{name!r} cannot be the name of a struct")
    for what, value in (("align", align), ("pack", 1 if pack is None else pack)):
        if value < 1 or value & value - 1:
            raise ValueError(f"`{what}` must be a power of two, not {value}")
    if pack is not None and align > 1:
        raise ValueError("a struct cannot have both `align` and `pack`")
    if fields is None:
        if pack is not None or align > 1:
            raise ValueError("`align` and `pack` need `fields`")
        return opaque(name, ())
    for field in fields:
        if not field.isidentifier() and not field.isdigit():
            raise ValueError(f"{field!r} cannot be the name of a field")
    return _struct(name, tuple((key, in_memory(type)) for key, type in fields.items()), align, pack)


@cache
def opaque(name: str, arguments: tuple[str, ...]) -> Struct:
    return Struct(name, arguments=arguments)


@cache
def _struct(
    name: str, fields: tuple[tuple[str, CudaType], ...], align: int, pack: int | None
) -> Struct:
    return Struct(name, _fields(fields), min_align=align, pack=pack)


@cache
def tuple_of(elements: tuple[CudaType, ...]) -> CudaType:
    fields = _fields((str(index), element) for index, element in enumerate(elements))
    return Struct("Tuple", fields, "tuple") if fields else VOID


@cache
def slice_of(element: CudaType, const: bool) -> Struct:
    return Struct("Slice", [Field("ptr", Pointer(element, const)), Field("len", U64)], "slice")


STR = Struct("Str", [Field("ptr", Pointer(U8, const=True)), Field("len", U64)], "str")


@cache
def enum_of(
    name: str, arguments: tuple[str, ...], payloads: tuple[tuple[str, CudaType], ...], niche: bool
) -> Enum:
    """An enum like `Option` and `Result`, whose variants each hold one value or `VOID`."""
    variants = [
        Variant(variant, index, _fields([("0", payload)]))
        for index, (variant, payload) in enumerate(payloads)
    ]
    return Enum(name, U8, variants, arguments, niche=niche)


def _fields(fields: Iterable[tuple[str, CudaType]]) -> list[Field]:
    return [Field(name, type) for name, type in fields if type is not VOID]
