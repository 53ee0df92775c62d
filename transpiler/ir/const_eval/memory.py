"""The memory model of constant evaluation.

Each allocation is a numbered buffer of bytes. A pointer is that number times 2**32, plus an offset,
so casts, unions and `transmute` need no special handling. A scalar's value is a Python number, and
any other value is `bytes`. Uninitialised bytes read as zero.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import cache
from typing import Any

from rs2cu.transpiler.ir import floats
from rs2cu.transpiler.ir.nodes import Function, Global, Local
from rs2cu.transpiler.ir.type_queries import is_scalar
from rs2cu.typemap.layout import field_offsets, niche_of, size_of, variant_in_niche
from rs2cu.typemap.types import F32, F64, U64, Array, Bool, CudaType, Enum, Float, Int, Struct

OFFSET_BITS = 32
OFFSET_MASK = (1 << OFFSET_BITS) - 1

_MAX_BYTES = 1 << 28
_BYTES_PER_ALLOCATION = 200

# Allocations start at an unlikely number, so that a pointer in a result is told from an integer.
_FIRST_NUMBER = 0x5A3C_0000

Buffer = bytes | bytearray
Reader = Callable[[Buffer, int], tuple[Any, ...]]
"""Returns a tuple of one value, as `struct.unpack_from` does."""
Writer = Callable[[bytearray, int, Any], None]


class Failure(Exception):
    """Evaluation failed, as it would in rustc."""


class Refusal(Failure):
    """Evaluation is unsupported or reached a limit, though the Rust may be valid."""


class Memory(dict[int, Buffer]):
    """Buffers by allocation number. A global's buffer is made on first use, and is read-only."""

    def __init__(self, initial_bytes: Callable[[Global], bytes]) -> None:
        super().__init__()
        self.owners: dict[int, Local | Global | Function] = {}
        self._addresses: dict[Global | Function, int] = {}
        self._next = _FIRST_NUMBER
        self._bytes_in_use = 0
        self._initial_bytes = initial_bytes

    def allocate(self, local: Local, buffer: bytearray) -> int:
        self._bytes_in_use += len(buffer) + _BYTES_PER_ALLOCATION
        if self._bytes_in_use > _MAX_BYTES:
            raise _too_large()
        number = self._number_for(local)
        self[number] = buffer
        return number << OFFSET_BITS

    def release(self, address: int) -> None:
        self._bytes_in_use -= len(self.pop(address >> OFFSET_BITS)) + _BYTES_PER_ALLOCATION
        del self.owners[address >> OFFSET_BITS]

    def was_released(self, number: int) -> bool:
        return _FIRST_NUMBER <= number < self._next and number not in self.owners

    def address_of(self, owner: Global | Function) -> int:
        if owner not in self._addresses:
            self._addresses[owner] = self._number_for(owner) << OFFSET_BITS
        return self._addresses[owner]

    def function_at(self, address: int) -> Function:
        owner = self.owners.get(address >> OFFSET_BITS)
        if not isinstance(owner, Function) or address & OFFSET_MASK:
            raise Failure("this function pointer does not point to a function")
        return owner

    def _number_for(self, owner: Local | Global | Function) -> int:
        self.owners[self._next] = owner
        self._next += 1
        return self._next - 1

    def __missing__(self, number: int) -> Buffer:
        owner = self.owners.get(number)
        if not isinstance(owner, Global):
            raise Failure("a null or dangling pointer is dereferenced")
        self[number] = self._initial_bytes(owner)
        return self[number]


def checked_size(type: CudaType) -> int:
    size = size_of(type)
    if size > _MAX_BYTES:
        raise _too_large()
    return size


def _too_large() -> Refusal:
    return Refusal(f"it needs more memory than the limit of {_MAX_BYTES >> 20} MiB")


def out_of_bounds() -> Failure:
    return Failure("a memory access is out of bounds")


def read_bytes(buffer: Buffer, offset: int, size: int) -> bytes:
    if not 0 <= offset <= len(buffer) - size:
        raise out_of_bounds()
    return bytes(buffer[offset : offset + size])


def write_bytes(buffer: bytearray, offset: int, data: bytes) -> None:
    if not 0 <= offset <= len(buffer) - len(data):
        raise out_of_bounds()
    buffer[offset : offset + len(data)] = data


def writable(buffer: Buffer) -> bytearray:
    if not isinstance(buffer, bytearray):
        raise Failure("a static or constant is written to")
    return buffer


def accessors(type: CudaType) -> tuple[Reader, Writer]:
    """Return functions that read and write a value of this type, given a buffer and an offset."""
    if not is_scalar(type):
        size = size_of(type)
        return (lambda buffer, offset: (read_bytes(buffer, offset, size),)), write_bytes
    return _scalar_accessors(type if isinstance(type, Int | Float | Bool) else U64)


def to_bytes(value: Any, type: CudaType) -> bytes:
    buffer = bytearray(size_of(type))
    accessors(type)[1](buffer, 0, value)
    return bytes(buffer)


@cache
def _scalar_accessors(type: Int | Float | Bool) -> tuple[Reader, Writer]:
    if isinstance(type, Bool):
        return _packed("?")
    if type is F64:
        return _packed("d")
    if isinstance(type, Float):
        return _narrow_float_accessors(type)
    if type.bits <= 64:
        code = {8: "b", 16: "h", 32: "i", 64: "q"}[type.bits]
        return _packed(code if type.signed else code.upper())
    signed = type.signed
    return (
        lambda buffer, at: (int.from_bytes(read_bytes(buffer, at, 16), "little", signed=signed),),
        lambda buffer, at, n: write_bytes(buffer, at, n.to_bytes(16, "little", signed=signed)),
    )


def _packed(code: str) -> tuple[Reader, Writer]:
    packer = struct.Struct(f"<{code}")
    return packer.unpack_from, packer.pack_into


def _narrow_float_accessors(type: Float) -> tuple[Reader, Writer]:
    """Use the host's conversion for `f32`, except for NaNs, whose payload it may change."""
    read_single, write_single = _packed("f")
    read_bits, write_bits = _packed("I" if type is F32 else "H")

    def read(buffer: Buffer, offset: int) -> tuple[float]:
        if type is F32 and (value := read_single(buffer, offset)[0]) == value:
            return (value,)
        return (floats.from_bits(read_bits(buffer, offset)[0], type),)

    def write(buffer: bytearray, offset: int, value: float) -> None:
        if type is F32 and value == value:
            write_single(buffer, offset, value)
        else:
            write_bits(buffer, offset, floats.to_bits(value, type))

    return read, write


def builder(type: CudaType, variant: int | None) -> Callable[..., bytes]:
    """Return a function that makes an `Aggregate`'s value from the values of its parts."""
    blank = bytearray(checked_size(type))
    parts = [(accessors(part)[1], offset) for part, offset in parts_of(type, variant)]
    if isinstance(type, Enum):
        assert variant is not None
        if not type.niche:
            accessors(type.tag)[1](blank, 0, type.variants[variant].discriminant)
        elif not parts and variant in (niche := niche_of(type)).variants:
            accessors(niche.type)[1](blank, niche.offset, niche.value(variant))

    def build(*values: Any) -> bytes:
        buffer = blank.copy()
        for (write, offset), value in zip(parts, values, strict=True):
            write(buffer, offset, value)
        return bytes(buffer)

    return build


def parts_of(type: CudaType, variant: int | None) -> list[tuple[CudaType, int]]:
    """Return the type and offset of each part of an `Aggregate`."""
    if isinstance(type, Array):
        stride = size_of(type.element)
        return [(type.element, index * stride) for index in range(type.length)]
    if isinstance(type, Enum):
        assert variant is not None
        fields = type.variants[variant].fields
    else:
        assert isinstance(type, Struct) and type.fields is not None
        if type.kind == "union":
            return [] if variant is None else [(type.fields[variant].type, 0)]
        fields = type.fields
    offsets = field_offsets(type, variant)
    return [(field.type, offset) for field, offset in zip(fields, offsets, strict=True)]


def discriminant_reader(enum: Enum) -> Callable[[Buffer, int], int]:
    if not enum.niche:
        read_tag = accessors(enum.tag)[0]
        return lambda buffer, offset: read_tag(buffer, offset)[0]
    niche = niche_of(enum)
    read = accessors(niche.type)[0]

    def read_discriminant(buffer: Buffer, offset: int) -> int:
        (value,) = read(buffer, offset + niche.offset)
        return enum.variants[variant_in_niche(enum, value)].discriminant

    return read_discriminant
