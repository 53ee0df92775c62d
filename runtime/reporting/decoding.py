"""Decodes the raw bytes of a Rust value according to its type."""

from __future__ import annotations

import struct
from dataclasses import dataclass

from rs2cu.typemap.layout import field_offsets, fields_of, niche_of, size_of, variant_in_niche
from rs2cu.typemap.types import BF16, Array, CudaType, Enum, Field, Int, Pointer, Struct


@dataclass(slots=True)
class Value:
    type: CudaType
    data: bytes

    def bits(self) -> int:
        return int.from_bytes(self.data, "little")

    def integer(self) -> int:
        return self.type.wrap(self.bits()) if isinstance(self.type, Int) else self.bits()

    def real(self) -> float:
        data = b"\0\0" + self.data if self.type is BF16 else self.data
        number: float = struct.unpack({2: "<e", 4: "<f", 8: "<d"}[len(data)], data)[0]
        return number

    def items(self) -> list[Value]:
        assert isinstance(self.type, Array)
        return self._split(self.type.element, self.type.length)

    def members(self) -> tuple[str, list[tuple[str, Value]]]:
        """Return the name of the struct or of the active variant, and its fields."""
        type = self.type
        if isinstance(type, Struct):
            return type.name, self._fields(fields_of(type), field_offsets(type))
        assert isinstance(type, Enum)
        for index, variant in enumerate(type.variants):
            if type.niche:
                niche = niche_of(type)
                value = self._part(niche.type, niche.offset).bits()
                is_live = index == variant_in_niche(type, value)
            else:
                is_live = self._part(type.tag, 0).integer() == type.tag.wrap(variant.discriminant)
            if is_live:
                return variant.name, self._fields(variant.fields, field_offsets(type, index))
        return f"<invalid {type.name}>", []

    def _part(self, type: CudaType, offset: int) -> Value:
        return Value(type, self.data[offset : offset + size_of(type)])

    def _split(self, element: CudaType, count: int) -> list[Value]:
        size = size_of(element)
        return [self._part(element, index * size) for index in range(count)]

    def _fields(self, fields: list[Field], offsets: list[int]) -> list[tuple[str, Value]]:
        return [(f.name, self._part(f.type, at)) for f, at in zip(fields, offsets, strict=True)]


@dataclass(slots=True)
class Elements(Value):
    """A slice or `str`. `data` holds its first `count` elements, which may not be all of them."""

    element: CudaType
    count: int
    is_truncated: bool

    def items(self) -> list[Value]:
        return self._split(self.element, self.count)


def element_type(type: CudaType) -> CudaType | None:
    """Return the element type of a slice or a `str`, and None for any other type."""
    if isinstance(type, Struct) and type.kind in ("slice", "str"):
        pointer = fields_of(type)[0].type
        assert isinstance(pointer, Pointer)
        return pointer.inner
    return None
