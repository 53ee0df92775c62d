"""Decode the bytes that constant evaluation produces into IR, as `Global.value` describes."""

from __future__ import annotations

from rs2cu.transpiler.ir import floats
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.const_eval.memory import (
    OFFSET_BITS,
    OFFSET_MASK,
    Failure,
    Memory,
    Refusal,
    accessors,
    discriminant_reader,
    parts_of,
)
from rs2cu.transpiler.ir.type_queries import is_scalar
from rs2cu.typemap import types as cu
from rs2cu.typemap.layout import size_of

# Shorter arrays are spelled out, since patterns and const arguments look at their elements.
_SHORTEST_REPEAT = 17


class Decoder:
    """Decodes one result. A local that it points to is promoted to a global called `name_data`."""

    def __init__(self, memory: Memory, name: str) -> None:
        self._memory = memory
        self._name = name
        self._promoted: dict[int, ir.Global] = {}
        self._pending: list[int] = []

    def constant(self, type: cu.CudaType, data: bytes) -> ir.Expr:
        result = self._value(type, data, 0)
        while self._pending:
            number = self._pending.pop()
            target = self._promoted[number]
            target.value = self._value(target.type, bytes(self._memory[number]), 0)
        return result

    def _value(self, type: cu.CudaType, data: bytes, at: int) -> ir.Expr:
        match type:
            case cu.Array():
                return self._array(type, data, at)
            case cu.Struct(kind="union"):
                return self._union(type, data[at : at + size_of(type)])
            case cu.Struct():
                return self._aggregate(type, None, data, at)
            case cu.Enum():
                if (variant := _variant(type, data, at)) is not None:
                    return self._aggregate(type, variant, data, at)
                # Uninitialised bytes inside a union read as zero, which need be no valid tag.
                if not any(data[at : at + size_of(type)]):
                    return ir.Zeroed(type)
                raise Failure(f"the value has a `{type.name}` whose tag is invalid")
        value = accessors(type)[0](data, at)[0]
        match type:
            case cu.Pointer() | cu.FunctionPointer():
                return self._pointer(type, value)
            case cu.Float() if floats.is_unusual_nan(value):
                bits = ir.Const(
                    cu.SCALARS[f"u{type.bits}"], floats.to_bits(value, type), None, True
                )
                return ir.Bitcast(type, bits)
            case cu.Bool() if data[at] > 1:
                raise Failure(f"the value has a `bool` that holds {data[at]}")
            case cu.Int(bits=64) if self._is_address(value):
                raise Failure("the value has an integer that was made from a pointer")
        return ir.Const(type, value)

    def _aggregate(self, type: cu.CudaType, variant: int | None, data: bytes, at: int) -> ir.Expr:
        parts = [self._value(part, data, at + offset) for part, offset in parts_of(type, variant)]
        return ir.Aggregate(type, parts, variant)

    def _array(self, type: cu.Array, data: bytes, at: int) -> ir.Expr:
        first = data[at : at + size_of(type.element)]
        if type.length >= _SHORTEST_REPEAT and data.startswith(first * type.length, at):
            return ir.Repeat(type, self._value(type.element, data, at))
        return self._aggregate(type, None, data, at)

    def _union(self, type: cu.Struct, data: bytes) -> ir.Expr:
        """Choose the field that keeps the most bytes, since memory records no active field."""
        if not any(data):
            return ir.Zeroed(type)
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
        size = size_of(owner.type) if isinstance(owner, ir.Place) else 0
        return owner is not None and value & OFFSET_MASK <= size

    def _pointer(self, type: cu.Pointer | cu.FunctionPointer, address: int) -> ir.Expr:
        # A wrapping offset may have moved the pointer to before its allocation.
        number = address + (1 << OFFSET_BITS - 1) >> OFFSET_BITS
        offset = address - (number << OFFSET_BITS)
        owner = self._memory.owners.get(number)
        if owner is None:
            if self._memory.was_released(number):
                raise Failure("the value has a dangling pointer")
            return ir.Const(type, address)
        if isinstance(owner, ir.Function):
            function = self._memory.function_at(address)
            return _cast(type, ir.FunctionRef(function.pointer_type, function))
        const = not isinstance(type, cu.Pointer) or type.const
        if isinstance(owner, ir.Local):
            if number not in self._promoted:
                self._promoted[number] = ir.Global(owner.type, f"{self._name}_data", None)
                self._pending.append(number)
            owner = self._promoted[number]
            owner.mutable |= not const
        # C++ gives the address of an immutable global as a pointer to const.
        const = const or not owner.mutable
        if isinstance(type, cu.Pointer) and (place := _part_at(owner, offset, type.inner)):
            return _cast(type, ir.AddressOf(cu.Pointer(type.inner, const), place))
        start = _cast(cu.Pointer(cu.U8, const), ir.AddressOf(cu.Pointer(owner.type, const), owner))
        return _cast(
            type, ir.Offset(start.type, start, ir.Const(cu.I64, offset)) if offset else start
        )


def _cast(type: cu.CudaType, pointer: ir.Expr) -> ir.Expr:
    return pointer if pointer.type == type else ir.Cast(type, pointer)


def _part_at(place: ir.Place, offset: int, wanted: cu.CudaType) -> ir.Place | None:
    """Return the element or field, at any depth, that has this offset and type."""
    type = place.type
    if offset == 0 and type == wanted:
        return place
    if not 0 <= offset < size_of(type):
        return None
    if isinstance(type, cu.Array):
        index, offset = divmod(offset, size_of(type.element))
        return _part_at(ir.Element(type.element, place, ir.Const(cu.U64, index)), offset, wanted)
    if isinstance(type, cu.Struct) and type.kind != "union":
        for index, (part, start) in enumerate(parts_of(type, None)):
            if found := _part_at(ir.Member(part, place, index), offset - start, wanted):
                return found
    return None


def _variant(enum: cu.Enum, data: bytes, at: int) -> int | None:
    tag = discriminant_reader(enum)(data, at)
    return next((n for n, each in enumerate(enum.variants) if each.discriminant == tag), None)


def _non_padding_bytes(type: cu.CudaType, data: bytes, at: int) -> set[int]:
    """Return the offsets that are not padding, if the data is read as this type."""
    kept: set[int] = set()
    variant = None
    if isinstance(type, cu.Enum):
        if (variant := _variant(type, data, at)) is None:
            return kept
        if not type.niche:
            kept.update(range(at, at + size_of(type.tag)))
        elif isinstance(niche := type.niche, cu.Niche) and niche.variants:
            kept.update(range(at + niche.offset, at + niche.offset + size_of(niche.type)))
    elif is_scalar(type) or (isinstance(type, cu.Struct) and type.kind == "union"):
        return set(range(at, at + size_of(type)))
    for part, offset in parts_of(type, variant):
        kept |= _non_padding_bytes(part, data, at + offset)
    return kept
