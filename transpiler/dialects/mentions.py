"""Finds the names that a function mentions from its tokens, so host code is never checked."""

from __future__ import annotations

from collections.abc import Iterator

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.base.source import SourceFile
from rs2cu.transpiler.resolve.defs import FnDef
from rs2cu.transpiler.syntax.parser import tokenize
from rs2cu.transpiler.syntax.tokens import Group, Token, TokenTree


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
