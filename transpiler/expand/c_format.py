"""Format strings of cuda-oxide's `gpu_printf!`, which hold C conversions: `{:8.2f}`, `{:g}`.

An argument is converted as `as` would convert it. A bare `{}` shows its value as Rust does.
"""

from __future__ import annotations

import re

from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.expand.format_args import Message
from rs2cu.transpiler.syntax import ast
from rs2cu.typemap.abi.signature import Placeholder

_PIECE = re.compile(r"\{\{|\}\}|\{[^{}]*\}|[{}]|[^{}]+")
_SPEC = re.compile(r"\{(?::([-+ #0]*)(\d*)(?:\.(\d+))?([a-zA-Z]?))?\}")
_TYPES = {
    **dict.fromkeys("di", "i64"),
    **dict.fromkeys("uxXo", "u64"),
    **dict.fromkeys("fFeEgG", "f64"),
    "c": "u8",
}


def c_message(text: str, values: list[ast.Expr], span: Span) -> Message:
    message = Message([], [])
    for piece in _PIECE.findall(text):
        if piece in ("{{", "}}") or piece[0] not in "{}":
            message.pieces.append(piece[0] if piece[0] in "{}" else piece)
        elif len(message.args) == len(values):
            raise SourceError(f"there is no argument for `{piece}`", span)
        else:
            _add(message, piece, values[len(message.args)], span)
    if len(message.args) < len(values):
        unused = values[len(message.args)]
        raise SourceError("argument never used by the format string", unused.span)
    return message


def _add(message: Message, piece: str, value: ast.Expr, span: Span) -> None:
    spec = _SPEC.fullmatch(piece)
    if spec is None or (spec[4] and spec[4] not in (*_TYPES, "p", "s")):
        hint = "write flags, a width, a precision and one of `d u x X o f e E g G c s p`"
        raise Unsupported(f"`{piece}` is not supported in `gpu_printf!`", span, help=hint)
    flags, width, precision, letter = spec.groups("")
    letter = letter or ("f" if precision else "d" if " " in flags else "")
    shown = c_placeholder(len(message.args), flags, width, precision, letter)
    if letter in _TYPES:
        name = ast.Path.of(value.span, _TYPES[letter])
        value = ast.Cast(value.span, value, ast.PathType(value.span, name))
    message.pieces.append(shown)
    message.args.append(value)


def c_placeholder(
    argument: int, flags: str, width: str, precision: str, letter: str
) -> Placeholder:
    return Placeholder(
        argument,
        f"%{' ' * (' ' in flags)}{letter}" if letter in _TYPES else "p" * (letter == "p"),
        align="<" if "-" in flags else ">" if width else "",
        plus="+" in flags,
        alternate="#" in flags,
        zero="0" in flags and "-" not in flags,
        width=int(width) if width else None,
        precision=int(precision) if precision else None,
    )
