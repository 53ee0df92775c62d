"""Parsing of attributes and doc comments from tokens."""

from __future__ import annotations

from collections.abc import Callable
from textwrap import dedent

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.cursor import (
    Tokens,
    expected,
    group_at,
    ident_of,
    join,
    kind_at,
    peek,
    span_of,
    spliced,
)
from rs2cu.transpiler.syntax.literals import parse_literal
from rs2cu.transpiler.syntax.tokens import Group, Token, TokenTree

Configure = Callable[[list[ast.Attribute]], list[ast.Attribute] | None]
"""Applies `cfg` and `cfg_attr`. It returns None if they remove the node that has the attributes."""


def parse_attribute(tokens: Tokens, span: Span) -> ast.Attribute:
    """Parse the tokens between `#[` and `]`."""
    tokens = _without_fragments(tokens)
    if len(tokens) == 2 and peek(tokens, 0) == "unsafe" and peek(tokens, 1) == "(":
        tokens = group_at(tokens, 1).tokens
    is_global = peek(tokens, 0) == "::"
    segments = []
    i = int(is_global)
    while True:
        if kind_at(tokens, i) != "ident":
            raise expected("the name of an attribute", tokens, i, span)
        segments.append(ast.Segment(ident_of(tokens[i])))
        i += 1
        if peek(tokens, i) != "::":
            break
        i += 1
    path = ast.Path(span_of(tokens[:i]), segments, is_global)
    if i == len(tokens) or peek(tokens, i) == "=":
        return ast.Attribute(span, path, list(tokens[i + 1 :]))
    if i + 1 == len(tokens) and kind_at(tokens, i) == "group":
        return ast.Attribute(span, path, group_at(tokens, i).tokens)
    raise expected("`(`, `=` or `]`", tokens, i, span)


def _without_fragments(tokens: Tokens) -> list[TokenTree]:
    return [
        Group(tree.delimiter, _without_fragments(tree.tokens), tree.span)
        if isinstance(tree, Group)
        else tree
        for tree in spliced(tokens)
    ]


def take_attributes(
    tokens: Tokens, i: int, *, inner: bool = False
) -> tuple[list[ast.Attribute], int]:
    """Return the attributes that start at `i`, and the index after them."""
    attrs = []
    while peek(tokens, i) == "#" and peek(tokens, i + 1 + inner) == "[":
        if inner and peek(tokens, i + 1) != "!":
            break
        body = group_at(tokens, i + 1 + inner)
        attrs.append(parse_attribute(body.tokens, join(tokens[i].span, body.span)))
        i += 2 + inner
    return attrs, i


def string_value(tokens: Tokens) -> str | None:
    """Return the value of a single string literal, or None for any other tokens."""
    match tokens:
        case [Token(kind="literal") as token] if token.text[0] in '"r':
            literal = parse_literal(token.text, token.span)
            if isinstance(literal, ast.Lit) and isinstance(literal.value, bytes):
                return literal.value.decode()
    return None


def split_doc(attrs: list[ast.Attribute], comments: list[str]) -> tuple[list[ast.Attribute], str]:
    """Return the attributes other than `doc`, and the text of `doc` attributes and comments."""
    others = []
    lines = list(comments)
    for attr in attrs:
        if attr.name != "doc":
            others.append(attr)
        elif (text := string_value(attr.args)) is not None:
            lines.append(text)
    if len(lines) > 1 or (lines and "\n" in lines[0]):
        return others, dedent("\n".join(lines)).strip()
    return others, lines[0].strip() if lines else ""
