"""The symbols for what a launch provides: the kernel's parameters and its geometry."""

from __future__ import annotations

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.passes.analysis.use_def import load
from rs2cu.transpiler.passes.bounds.integers import Value
from rs2cu.transpiler.passes.bounds.premises import Premise
from rs2cu.transpiler.passes.bounds.symbolic import Known
from rs2cu.transpiler.passes.bounds.symbols import LIMIT, Input, Symbols
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi import preconditions
from rs2cu.typemap.layout import field_offsets


def dimensions() -> dict[str, Input]:
    """Return the grid and block dimensions, keyed by their CUDA names."""
    found = {}
    for name, limits in (
        ("gridDim", (LIMIT, 65535, 65535)),
        ("blockDim", (1024, 1024, 64)),
    ):
        for number, (axis, most) in enumerate(zip("xyz", limits, strict=True)):
            read = ir.Intrinsic(name, f"{name}.{axis}", ir.Effect.PURE, cu.U32)
            source = preconditions.Dimension("grid" if name == "gridDim" else "block", number)
            found[read.spelling] = Input(source, ir.Apply(cu.U32, read, []), most)
    return found


def parameter(symbols: Symbols, local: ir.Local, slot: int) -> Known:
    """Return the symbolic value of parameter `slot`, if it is or contains integers."""
    if _is_integer(local.type):
        return _input(symbols, preconditions.Slot(slot), local)
    return _fields(symbols, local, slot, 0)


def _is_integer(type: cu.CudaType) -> bool:
    return isinstance(type, cu.Int) and type.bits <= 64 and type is not cu.CHAR


def _input(symbols: Symbols, source: preconditions.Input, place: ir.Place) -> Value:
    poly = symbols.input(Input(source, load(place)))
    return Value(poly, Premise((-poly + LIMIT,)), natural=True)


def _fields(symbols: Symbols, place: ir.Place, slot: int, offset: int) -> Known:
    type = place.type
    if isinstance(type, cu.Int) and _is_integer(type):
        source = preconditions.Field(slot, offset, type.bits // 8, type.signed)
        return _input(symbols, source, place)
    if not isinstance(type, cu.Struct) or type.kind == "union" or not type.fields:
        return None
    return {
        index: _fields(symbols, ir.Member(field.type, place, index), slot, offset + start)
        for index, (field, start) in enumerate(zip(type.fields, field_offsets(type), strict=True))
    }
