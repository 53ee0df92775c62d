"""Finds names and generic arguments in the text of host code, which is never checked."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.base.reading import source_from_text
from rs2cu.transpiler.base.source import SourceFile
from rs2cu.transpiler.resolve.defs import FnDef
from rs2cu.transpiler.syntax.cursor import span_of, split_commas
from rs2cu.transpiler.syntax.parser import tokenize
from rs2cu.transpiler.syntax.tokens import Group, Token, TokenTree


def generic_argument_lists(files: list[SourceFile], opening: bytes) -> Iterator[list[str]]:
    """The arguments after each match of a regular expression that ends in `<`, less lifetimes."""
    for file in files:
        for start in re.finditer(opening, file.data):
            written = _up_to_closing_angle(file.data[start.end() :]).decode(errors="replace")
            with suppress(Diagnostic):
                parts = split_commas(tokenize(source_from_text(written)), generics=True)
                texts = (" ".join(span_of(part).text.split()) for part in parts if part)
                yield [text for text in texts if text[0] != "'" or text[-1] == "'"]


def _up_to_closing_angle(data: bytes) -> bytes:
    depth = 1
    for angle in re.finditer(rb"->|[<>]", data):
        depth += {b"<": 1, b">": -1}.get(angle[0], 0)
        if not depth:
            return data[: angle.start()]
    return b""


def mentioned_names(function: FnDef) -> set[str]:
    """The functions that it seems to call, and every name that starts in upper case."""
    span = function.node.span
    try:
        tokens = tokenize(SourceFile(span.file.path, span.file.data[span.start : span.end]))
    except Diagnostic:
        return set()
    return set(_names(tokens))


def _names(tokens: list[TokenTree]) -> Iterator[str]:
    earlier = before = ""
    for tree, after in zip(tokens, [*tokens[1:], None], strict=False):
        if isinstance(tree, Group):
            # What a host function quotes is not what it calls.
            if (earlier, before) != ("parse_quote", "!"):
                yield from _names(tree.tokens)
        elif tree.kind == "ident" and before not in (".", "fn"):
            is_call = after.delimiter == "(" if isinstance(after, Group) else _is_path(after)
            if is_call or tree.text[0].isupper():
                yield tree.text
        earlier, before = before, tree.text if isinstance(tree, Token) else ""


def _is_path(token: Token | None) -> bool:
    return token is not None and token.text == "::"
