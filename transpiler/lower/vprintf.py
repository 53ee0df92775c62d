"""`vprintf` with a literal format, as a print of the values in its argument block.

The block holds each value at its own alignment, promoted as in C: an `int`, a 64-bit integer, a
`double` or a pointer.
"""

from __future__ import annotations

import re

from rs2cu.transpiler.base.diagnostics import Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check.types import Args
from rs2cu.transpiler.expand.c_format import c_placeholder
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.lower import values as v
from rs2cu.transpiler.lower.assembly import constant_text
from rs2cu.transpiler.lower.builder import Builder
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.signature import Placeholder
from rs2cu.typemap.layout import size_of

_PIECE = re.compile(r"%%|%[^a-zA-Z%]*[hlz]*[a-zA-Z]?|[^%]+")
_SPEC = re.compile(r"%([-+ #0]*)(\d*)(?:\.(\d+))?(l|ll|z)?([diuxXocfFeEgG])")
_WORKAROUND = "`println!` prints any value"


def lower_vprintf(b: Builder, types: Args, args: list[ir.Expr], span: Span) -> ir.Expr:
    text = constant_text(_origin(b, args[0]))
    if text is None:
        message = "the format of `vprintf` must be a literal or a constant, with `.as_ptr()`"
        raise Unsupported(message, span, help=_WORKAROUND)
    block = b.snapshot(v.cast(args[1], cu.Pointer(cu.U8)), span)
    template: list[str | Placeholder] = []
    values: list[ir.Expr] = []
    offset = 0
    for piece in _PIECE.findall(text.partition("\0")[0]):
        if piece == "%%" or piece[0] != "%":
            template.append("%" if piece == "%%" else piece)
            continue
        spec = _SPEC.fullmatch(piece)
        if spec is None:
            raise Unsupported(f"`{piece}` is not supported in `vprintf`", span, help=_WORKAROUND)
        flags, width, precision, length, letter = spec.groups("")
        stored, shown = _types(letter, is_long=bool(length))
        offset += -offset % size_of(stored)
        address = v.cast(v.offset(block, v.usize(offset)), cu.Pointer(stored))
        offset += size_of(stored)
        template.append(c_placeholder(len(values), flags, width, precision, letter))
        values.append(v.cast(v.load(v.deref(address)), shown))
    b.emit(ir.Report(span, "print", tuple(template), values))
    return ir.Const(cu.I32, len(values))


def _types(letter: str, *, is_long: bool) -> tuple[cu.CudaType, cu.CudaType]:
    """A value's type in the block, and the type that its conversion is given."""
    if letter in "fFeEgG":
        return cu.F64, cu.F64
    if letter in "di":
        return cu.I64 if is_long else cu.I32, cu.I64
    return cu.U64 if is_long else cu.U32, cu.U8 if letter == "c" else cu.U64


def _origin(b: Builder, pointer: ir.Expr) -> ir.Expr:
    """Traces a pointer back through casts and through calls of `as_ptr` and `cast`."""
    while isinstance(pointer, ir.Cast):
        pointer = pointer.operand
    if isinstance(pointer, ir.Load) and pointer.place in b.constants:
        for stmt in reversed(b.stmts):
            match stmt:
                case ir.Let(local=pointer.place, value=ir.Expr() as value):
                    return _origin(b, value)
                case ir.Call(target=pointer.place, callee=ir.Function() as callee, args=[source]):
                    if callee.span.file.is_library and callee.name in ("as_ptr", "cast"):
                        return _origin(b, source)
    return pointer
