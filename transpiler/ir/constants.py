"""Decode the bytes that constant evaluation produces into IR, as `Global.value` describes."""

from __future__ import annotations

from rs2cu.transpiler.ir import floats
from rs2cu.transpiler.ir.memory import (
    OFFSET_BITS,
    OFFSET_MASK,
    Failure,
    Memory,
    Refusal,
    accessors,
    discriminant_reader,
    is_scalar,
    parts_of,
)
from rs2cu.transpiler.ir.nodes import (
    AddressOf,
    Aggregate,
    Bitcast,
    Cast,
    Const,
    Element,
    Expr,
    Function,
    FunctionRef,
    Global,
    Local,
    Member,
    Offset,
    Place,
    Repeat,
    Zeroed,
)
from rs2cu.typemap.layout import size_of
from rs2cu.typemap.types import (
    I64,
    SCALARS,
    U8,
    U64,
    Array,
    Bool,
    CudaType,
    Enum,
    Float,
    FunctionPointer,
    Int,
    Pointer,
    Struct,
)

# Shorter arrays are spelled out, since patterns and const arguments look at their elements.
_SHORTEST_REPEAT = 17


class Decoder:
    """Decodes one result. A local that it points to is promoted to a global called `name_data`."""

    def __init__(self, memory: Memory, name: str) -> None:
        self._memory = memory
        self._name = name
        self._promoted: dict[int, Global] = {}
        self._pending: list[int] = []

    def constant(self, type: CudaType, data: bytes) -> Expr:
        result = self._value(type, data, 0)
        while self._pending:
            number = self._pending.pop()
            target = self._promoted[number]
            target.value = self._value(target.type, bytes(self._memory[number]), 0)
        return result

    def _value(self, type: CudaType, data: bytes, at: int) -> Expr:
        match type:
            case Array():
                return self._array(type, data, at)
            case Struct(kind="union"):
                return self._union(type, data[at : at + size_of(type)])
            case Struct():
                return self._aggregate(type, None, data, at)
            case Enum():
                if (variant := _variant(type, data, at)) is not None:
                    return self._aggregate(type, variant, data, at)
                # Uninitialised bytes inside a union read as zero, which need be no valid tag.
                if not any(data[at : at + size_of(type)]):
                    return Zeroed(type)
                raise Failure(f"the value has a `{type.name}` whose tag is invalid")
        value = accessors(type)[0](data, at)[0]
        match type:
            case Pointer() | FunctionPointer():
                return self._pointer(type, value)
            case Float() if floats.is_unusual_nan(value):
                bits = Const(SCALARS[f"u{type.bits}"], floats.to_bits(value, type), None, True)
                return Bitcast(type, bits)
            case Bool() if data[at] > 1:
                raise Failure(f"the value has a `bool` that holds {data[at]}")
            case Int(bits=64) if self._is_address(value):
                raise Failure("the value has an integer that was made from a pointer")
        return Const(type, value)

    def _aggregate(self, type: CudaType, variant: int | None, data: bytes, at: int) -> Expr:
        parts = [self._value(part, data, at + offset) for part, offset in parts_of(type, variant)]
        return Aggregate(type, parts, variant)

    def _array(self, type: Array, data: bytes, at: int) -> Expr:
        first = data[at : at + size_of(type.element)]
        if type.length >= _SHORTEST_REPEAT and data.startswith(first * type.length, at):
            return Repeat(type, self._value(type.element, data, at))
        return self._aggregate(type, None, data, at)

    def _union(self, type: Struct, data: bytes) -> Expr:
        """Choose the field that keeps the most bytes, since memory records no active field."""
        if not any(data):
            return Zeroed(type)
        kept = [_non_padding_bytes(field.type, data, 0) for field in type.fields or ()]
        needed = {at for each in kept for at in each if data[at]}
        for index in sorted(range(len(kept)), key=lambda index: -len(kept[index])):
            if needed <= kept[index]:
                try:
                    return self._aggregate(type, index, data, 0)
                except Failure:
                    continue
        raise Refusal(f"no one field of the union `{type.name}` can hold its bytes")

    def _is_address(self, value: int) -> bool:
        owner = self._memory.owners.get(value >> OFFSET_BITS)
        size = size_of(owner.type) if isinstance(owner, Place) else 0
        return owner is not None and value & OFFSET_MASK <= size

    def _pointer(self, type: Pointer | FunctionPointer, address: int) -> Expr:
        # A wrapping offset may have moved the pointer to before its allocation.
        number = address + (1 << OFFSET_BITS - 1) >> OFFSET_BITS
        offset = address - (number << OFFSET_BITS)
        owner = self._memory.owners.get(number)
        if owner is None:
            if self._memory.was_released(number):
                raise Failure("the value has a dangling pointer")
            return Const(type, address)
        if isinstance(owner, Function):
            function = self._memory.function_at(address)
            return _cast(type, FunctionRef(function.pointer_type, function))
        const = not isinstance(type, Pointer) or type.const
        if isinstance(owner, Local):
            if number not in self._promoted:
                self._promoted[number] = Global(owner.type, f"{self._name}_data", None)
                self._pending.append(number)
            owner = self._promoted[number]
            owner.mutable |= not const
        # C++ gives the address of an immutable global as a pointer to const.
        const = const or not owner.mutable
        if isinstance(type, Pointer) and (place := _part_at(owner, offset, type.inner)):
            return _cast(type, AddressOf(Pointer(type.inner, const), place))
        start = _cast(Pointer(U8, const), AddressOf(Pointer(owner.type, const), owner))
        return _cast(type, Offset(start.type, start, Const(I64, offset)) if offset else start)


def _cast(type: CudaType, pointer: Expr) -> Expr:
    return pointer if pointer.type == type else Cast(type, pointer)


def _part_at(place: Place, offset: int, wanted: CudaType) -> Place | None:
    """Return the element or field, at any depth, that has this offset and type."""
    type = place.type
    if offset == 0 and type == wanted:
        return place
    if not 0 <= offset < size_of(type):
        return None
    if isinstance(type, Array):
        index, offset = divmod(offset, size_of(type.element))
        return _part_at(Element(type.element, place, Const(U64, index)), offset, wanted)
    if isinstance(type, Struct) and type.kind != "union":
        for index, (part, start) in enumerate(parts_of(type, None)):
            if found := _part_at(Member(part, place, index), offset - start, wanted):
                return found
    return None


def _variant(enum: Enum, data: bytes, at: int) -> int | None:
    tag = discriminant_reader(enum)(data, at)
    return next((n for n, each in enumerate(enum.variants) if each.discriminant == tag), None)


def _non_padding_bytes(type: CudaType, data: bytes, at: int) -> set[int]:
    """Return the offsets that are not padding, if the data is read as this type."""
    kept: set[int] = set()
    variant = None
    if isinstance(type, Enum):
        if (variant := _variant(type, data, at)) is None:
            return kept
        if not type.niche:
            kept.update(range(at, at + size_of(type.tag)))
    elif is_scalar(type) or (isinstance(type, Struct) and type.kind == "union"):
        return set(range(at, at + size_of(type)))
    for part, offset in parts_of(type, variant):
        kept |= _non_padding_bytes(part, data, at + offset)
    return kept
