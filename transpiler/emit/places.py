"""Print places and their addresses as a C programmer writes them: `x[i]`, `p->f`, `x + i`."""

from __future__ import annotations

from typing import NamedTuple

from rs2cu.transpiler.emit.code import Code, Level, opaque, prefix
from rs2cu.transpiler.emit.printer import Printer
from rs2cu.transpiler.emit.variable_uses import array_root
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.typemap.types import VOID, Array, CudaType, Enum, Pointer, Struct, is_wide


class Located(NamedTuple):
    """A printed place. `pointer` is `p` if the text is `*p`. A packed place may be misaligned."""

    code: Code
    is_const: bool = False
    is_packed: bool = False
    pointer: Code | None = None

    def field(self, name: str, type: CudaType) -> Located:
        if self.pointer is not None:
            text = f"{self.pointer.at(Level.POSTFIX)}->{name}"
        else:
            text = f"{self.code.at(Level.POSTFIX)}.{name}"
        return Located(opaque(text, Level.POSTFIX, type), self.is_const, self.is_packed)


def place(printer: Printer, node: ir.Place, *, written: bool = False) -> Located:
    """Print a place. With `written`, cast away any `const`, as a `Cell` behind `&` needs."""
    match node:
        case ir.Deref():
            return _deref(printer, node, written)
        case ir.Member():
            return _member(printer, node, place(printer, node.base, written=written))
        case ir.Element():
            base = place(printer, node.base, written=written)
            # `operator[]` is not constexpr, and takes the array to be aligned.
            if (base.is_packed or printer.is_static) and not is_plain_array(printer, node.base):
                base = base.field("data", VOID)
            text = f"{base.code.at(Level.POSTFIX)}[{printer.index(node.index).text}]"
            return Located(opaque(text, Level.POSTFIX, node.type), base.is_const, base.is_packed)
    code = opaque(printer.unit.names[node], Level.POSTFIX, node.type)
    code.low, code.high = printer.unit.ranges.get(node, code.range)
    return Located(code, node in printer.unit.read_only)


def is_plain_array(printer: Printer, node: ir.Place) -> bool:
    """Return whether `node` is a C array, or a row of one."""
    root = array_root(node)
    is_variable = isinstance(root, ir.Local | ir.Global)
    return isinstance(node.type, Array) and is_variable and root not in printer.unit.array_values


def _deref(printer: Printer, node: ir.Deref, written: bool) -> Located:
    target = node.pointer
    if isinstance(target, ir.AddressOf) and target.place.type == node.type:
        return place(printer, target.place, written=written)
    indexed = target if isinstance(target, ir.Offset) and not _may_leave_row(target) else None
    pointer = printer.pointer(indexed.pointer if indexed else target)
    assert isinstance(pointer.type, Pointer)
    is_const = pointer.type.const and not written
    if pointer.type.inner != node.type or pointer.type.const != is_const:
        pointer = printer.cast(pointer, Pointer(node.type, is_const))
    if indexed or _is_sequence(printer, target):
        index = printer.index(indexed.index).text if indexed else "0"
        text = f"{pointer.at(Level.POSTFIX)}[{index}]"
        return Located(opaque(text, Level.POSTFIX, node.type), is_const)
    return Located(opaque(prefix("*", pointer), Level.PREFIX, node.type), is_const, False, pointer)


def _may_leave_row(offset: ir.Offset) -> bool:
    """Return whether `offset` starts in an array that is part of a larger object.

    Rust lets a pointer move on into the next row, but C++ assumes that `row[i]` stays in this one.
    """
    match offset.pointer:
        case ir.AddressOf(place=ir.Element(base=array)):
            return not isinstance(array, ir.Local | ir.Global)
        case ir.Cast(operand=ir.Expr(type=Pointer(inner=Array() as row))):
            return isinstance(offset.type, Pointer) and offset.type.inner == row.element
    return False


def _is_sequence(printer: Printer, pointer: ir.Expr) -> bool:
    """Return whether `pointer` points to many elements, so that `p[0]` reads better than `*p`."""
    if isinstance(pointer, ir.Cast):
        source = pointer.operand.type
        return isinstance(source, Pointer) and isinstance(source.inner, Array)
    if not isinstance(pointer, ir.Load):
        return False
    held = pointer.place
    if isinstance(held, ir.Member):
        return is_wide(held.base.type)
    is_slice = isinstance(held.type, Pointer) and held.type.restrict
    return is_slice or held in printer.unit.indexed


def _member(printer: Printer, node: ir.Member, base: Located) -> Located:
    owner = node.base.type
    assert isinstance(owner, Struct | Enum)
    names = printer.types.names(owner)
    if isinstance(owner, Struct):
        assert owner.fields is not None
        located = base.field(names.fields[0][node.index], owner.fields[node.index].type)
        return located._replace(is_packed=True) if owner.pack is not None else located
    assert node.variant is not None
    type = owner.variants[node.variant].fields[node.index].type
    payload = base.field(names.members[node.variant], type)
    if owner.niche is True:
        return payload
    return payload.field(names.fields[node.variant][node.index], type)


def address(printer: Printer, node: ir.Place, wanted: CudaType) -> Code:
    """Print the address of `node`. An array decays to its first element, if that is `wanted`."""
    if isinstance(node, ir.Deref):
        return printer.pointer(node.pointer)
    if isinstance(node, ir.Element) and not isinstance(node.type, Array):
        is_first = isinstance(node.index, ir.Const) and node.index.value == 0
        if is_first and is_plain_array(printer, node.base):
            node = node.base
    located = place(printer, node)
    code, type = located.code, located.code.type
    if isinstance(node, ir.Global) and node.space == "dynamic_shared":
        return Code(code.text, code.level, Pointer(type))
    if is_plain_array(printer, node):
        assert isinstance(type, Array)
        # No IR type stands for a C array, so a pointer to a row must be cast before it is used.
        inner = VOID if isinstance(type.element, Array) else type.element
        return Code(code.text, code.level, Pointer(inner, located.is_const))
    if located.is_packed:
        # A typed pointer straight to a packed field draws a warning.
        untyped = Pointer(VOID, located.is_const)
        code = printer.cast(Code(prefix("&", code), Level.PREFIX, untyped), untyped)
        return printer.cast(code, Pointer(wanted, located.is_const))
    if isinstance(type, Array) and type.element == wanted:
        return located.field("data", Pointer(wanted, located.is_const)).code
    return Code(prefix("&", code), Level.PREFIX, Pointer(type, located.is_const))
