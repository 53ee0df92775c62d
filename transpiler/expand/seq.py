"""The `seq!` macro of the `seq-macro` crate, which repeats tokens with a counter.

seq!(N in 0..2 { sum += t.N; })                 ->      sum += t.0; sum += t.1;
seq!(N in 1..=2 { enum Lane { #(L~N,)* } })     ->      enum Lane { L1, L2, }
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.expand.transcriber import Budget
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.cursor import Tokens, group_at, kind_at, peek, spliced, walk
from rs2cu.transpiler.syntax.literals import parse_literal
from rs2cu.transpiler.syntax.tokens import Group, Token, TokenTree

_INTEGER = re.compile(r"(0[xob])?([\da-fA-F_]+?)([iu]\w+)?")
_RADIXES = {"": "d", "0b": "b", "0o": "o", "0x": "X"}


@dataclass(slots=True)
class _Bound:
    """An end of the range. The counter is written in the same way, with `width` digits."""

    value: int
    kind: str
    prefix: str = ""
    digits: str = ""
    suffix: str = ""


def expand_seq(tokens: Tokens, span: Span, budget: Budget) -> list[TokenTree]:
    header = spliced(tokens[:-1])
    shape = [kind_at(header, 0), peek(header, 1), peek(header, 3), peek(tokens, len(tokens) - 1)]
    if len(header) != 5 or shape not in (["ident", "in", dots, "{"] for dots in ("..", "..=")):
        raise SourceError("expected `seq!(N in 0..8 { .. })`, with literal bounds", span)
    start, end = _bound(header[2]), _bound(header[4])
    if start.kind != end.kind or len({start.suffix, end.suffix} - {""}) > 1:
        raise SourceError("the bounds of `seq!` have different types", header[4].span)
    values = range(start.value, end.value + (peek(header, 3) == "..="))
    repeater = _Repeater(peek(header, 0), start, end, values, budget)
    body = group_at(tokens, len(tokens) - 1).tokens
    has_sections = any(_is_section(trees, i) for trees, i, _ in walk(body))
    return repeater.sections(body) if has_sections else repeater.repeat(body)


def _bound(tree: TokenTree) -> _Bound:
    text = tree.text if isinstance(tree, Token) and tree.kind == "literal" else ""
    literal = parse_literal(text, tree.span) if text else None
    if isinstance(literal, ast.Lit) and isinstance(literal.value, int):
        if text.endswith("'"):
            return _Bound(literal.value, "byte" if text[0] == "b" else "char")
        if parts := _INTEGER.fullmatch(text):
            digits = parts[2].replace("_", "")
            return _Bound(literal.value, "integer", parts[1] or "", digits, literal.suffix)
    raise SourceError("a bound of `seq!` must be an integer, byte or character literal", tree.span)


def _is_section(tokens: Tokens, i: int) -> bool:
    return (peek(tokens, i), peek(tokens, i + 1), peek(tokens, i + 2)) == ("#", "(", "*")


class _Repeater:
    def __init__(self, name: str, start: _Bound, end: _Bound, values: range, budget: Budget):
        self._name, self._values, self._budget = name, values, budget
        self._kind, self._prefix = start.kind, start.prefix
        self._suffix = start.suffix or end.suffix
        radix = _RADIXES[start.prefix]
        if re.search("[a-f]", start.digits + end.digits):
            radix = "x" if not re.search("[A-F]", start.digits + end.digits) else radix
        self._format = f"0{min(len(start.digits), len(end.digits))}{radix}"

    def sections(self, tokens: Tokens) -> list[TokenTree]:
        """Repeat only what is inside `#(..)*`."""
        result: list[TokenTree] = []
        i = 0
        while i < len(tokens):
            tree = tokens[i]
            if _is_section(tokens, i):
                result += self.repeat(group_at(tokens, i + 1).tokens)
                i += 2
            elif isinstance(tree, Group):
                inside = self.sections(tree.tokens)
                result.append(Group(tree.delimiter, inside, tree.span, tree.fragment))
            else:
                result.append(tree)
            i += 1
        return result

    def repeat(self, tokens: Tokens) -> list[TokenTree]:
        result: list[TokenTree] = []
        for value in self._values:
            if self._kind != "char" or not 0xD800 <= value <= 0xDFFF:
                result += self._substitute(tokens, value)
        return result

    def _substitute(self, tokens: Tokens, value: int) -> Iterator[TokenTree]:
        self._budget.spend(len(tokens) + 1)
        i = 0
        while i < len(tokens):
            tree = tokens[i]
            if isinstance(tree, Group):
                inside = [*self._substitute(tree.tokens, value)]
                yield Group(tree.delimiter, inside, tree.span, tree.fragment)
            elif tree.text == self._name:
                yield Token("literal", self._literal(value), tree.span)
            elif tree.kind == "ident" and (peek(tokens, i + 1), peek(tokens, i + 2)) == (
                "~",
                self._name,
            ):
                ending = format(value, self._format) if self._kind == "integer" else chr(value)
                yield Token("ident", tree.text.removeprefix("r#") + ending, tree.span, tree.mark)
                i += 2
            else:
                yield tree
            i += 1

    def _literal(self, value: int) -> str:
        if self._kind == "integer":
            return self._prefix + format(value, self._format) + self._suffix
        return f"b'\\x{value:02x}'" if self._kind == "byte" else f"'\\u{{{value:x}}}'"
