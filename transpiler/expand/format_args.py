"""Expansion of the arguments of `panic!` and `print!` into a template and numbered values.

A `format_args!` or a literal that is shown with a plain `{}` is inlined into the template. The
library's macros use this to add their own text to the user's message.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.expand.format_strings import parse_format
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.cursor import Tokens, expected, ident_of, kind_at, peek, spliced
from rs2cu.transpiler.syntax.parser import Parser
from rs2cu.transpiler.syntax.recognizer import skip_expr
from rs2cu.transpiler.syntax.tokens import Token
from rs2cu.typemap.abi.signature import Placeholder, Template

Expand = Callable[[ast.Expr], ast.Expr]
"""Expands an expression for as long as it is a macro call."""

_TEXT_MACROS = ("concat", "stringify", "file", "line", "column")


@dataclass(slots=True)
class Message:
    pieces: list[str | Placeholder]
    args: list[ast.Expr]

    def template(self) -> Template:
        merged: list[str | Placeholder] = []
        for piece in self.pieces:
            if isinstance(piece, str) and merged and isinstance(merged[-1], str):
                merged[-1] += piece
            elif piece:
                merged.append(piece)
        return tuple(merged)


def split_expressions(tokens: Tokens, span: Span) -> list[Tokens]:
    """Split comma-separated expressions. A trailing comma is allowed."""
    parts = []
    i = 0
    while i < len(tokens):
        end = skip_expr(tokens, i + 2 * _is_named(tokens, i))
        if end == i:
            raise expected("expression", tokens, i, span)
        if peek(tokens, end) not in (",", ""):
            raise expected("`,`", tokens, end, span)
        parts.append(tokens[i:end])
        i = end + 1
    return parts


def _is_named(tokens: Tokens, i: int) -> bool:
    return kind_at(tokens, i) == "ident" and peek(tokens, i + 1) == "="


def text_of(value: ast.Expr) -> str | None:
    if isinstance(value, ast.Lit) and value.kind == "str" and isinstance(value.value, bytes):
        return value.value.decode()
    return None


def parse_message(parts: list[Tokens], span: Span, parser: Parser, expand: Expand) -> Message:
    if not parts:
        raise SourceError("this macro needs at least a format string", span)
    string = expand(parser.expr(parts[0], span))
    text = text_of(string)
    if text is None:
        help = 'to show a value, put a format string before it: `"{}", value`'
        raise SourceError("format argument must be a string literal", string.span, help=help)
    arguments = _Arguments(spliced(parts[0]), string.span)
    for part in parts[1:]:
        name = ident_of(part[0]).name if _is_named(part, 0) else None
        arguments.add(name, parser.expr(part[2:] if name else part, span))
    pieces = parse_format(text, string.span, arguments.number)
    arguments.check_all_used()
    return _flatten(Message(pieces, arguments.values), parser, expand)


class _Arguments:
    def __init__(self, string: Tokens, span: Span) -> None:
        self.values: list[ast.Expr] = []
        self._string = string
        self._span = span
        self._names: dict[str, int] = {}
        self._written = 0
        self._used: set[int] = set()

    def add(self, name: str | None, value: ast.Expr) -> None:
        if name in self._names:
            raise SourceError(f"duplicate argument named `{name}`", value.span)
        if name is not None:
            self._names[name] = len(self.values)
        elif self._names:
            raise SourceError("positional arguments cannot follow named arguments", value.span)
        self.values.append(value)
        self._written += 1

    def number(self, key: int | str) -> int:
        if isinstance(key, str):
            key = self._named(unicodedata.normalize("NFC", key))
        elif key >= self._written:
            given = "is 1 argument" if self._written == 1 else f"are {self._written} arguments"
            message = f"the format string needs positional argument {key}, but there {given}"
            raise SourceError(message, self._span, help="positions count from 0")
        self._used.add(key)
        return key

    def _named(self, name: str) -> int:
        if name not in self._names:
            literal = self._string[0]
            if len(self._string) > 1 or not isinstance(literal, Token):
                help = "a format string that a macro made cannot capture variables"
                raise SourceError(f"there is no argument named `{name}`", self._span, help=help)
            ident = ast.Ident(self._span, name, literal.mark)
            self._names[name] = len(self.values)
            self.values.append(ast.PathExpr(self._span, ident.as_path()))
        return self._names[name]

    def check_all_used(self) -> None:
        for index, value in enumerate(self.values):
            if index not in self._used:
                raise SourceError("argument never used by the format string", value.span)


def _flatten(message: Message, parser: Parser, expand: Expand) -> Message:
    formatted = {
        index
        for piece in message.pieces
        if isinstance(piece, Placeholder) and piece != Placeholder(piece.argument)
        for index in (piece.argument, piece.width_argument, piece.precision_argument)
    }
    args: list[ast.Expr] = []
    numbers: dict[int | None, int] = {}
    inlined: dict[int, list[str | Placeholder]] = {}
    for index, value in enumerate(message.args):
        inner = None if index in formatted else _as_message(value, parser, expand)
        if inner is None:
            numbers[index] = len(args)
            args.append(value)
        else:
            shifted: dict[int | None, int] = {i: len(args) + i for i in range(len(inner.args))}
            inlined[index] = [_renumbered(piece, shifted) for piece in inner.pieces]
            args += inner.args
    pieces: list[str | Placeholder] = []
    for piece in message.pieces:
        if isinstance(piece, Placeholder) and piece.argument in inlined:
            pieces += inlined[piece.argument]
        else:
            pieces.append(_renumbered(piece, numbers))
    return Message(pieces, args)


def _as_message(value: ast.Expr, parser: Parser, expand: Expand) -> Message | None:
    if isinstance(value, ast.MacroExpr):
        call = value.call
        name = call.path.segments[-1].ident.name
        if name == "format_args":
            parts = split_expressions(call.input.tokens, call.span)
            return parse_message(parts, call.span, parser, expand)
        if name in _TEXT_MACROS:
            value = expand(value)
            if isinstance(value, ast.Lit) and value.kind == "int":
                return Message([str(value.value)], [])
    text = text_of(value)
    return None if text is None else Message([text], [])


def _renumbered(piece: str | Placeholder, numbers: dict[int | None, int]) -> str | Placeholder:
    if isinstance(piece, str):
        return piece
    return replace(
        piece,
        argument=numbers[piece.argument],
        width_argument=numbers.get(piece.width_argument),
        precision_argument=numbers.get(piece.precision_argument),
    )
