"""Tokens from Rust text that a built-in macro writes."""

from __future__ import annotations

from rs2cu.transpiler.base.source import SourceFile, Span
from rs2cu.transpiler.syntax.cursor import walk
from rs2cu.transpiler.syntax.lexer import tokenize
from rs2cu.transpiler.syntax.tokens import Mark, TokenTree, expand_from


def generated_tokens(text: str, call: Span, crate: Mark | None = None) -> list[TokenTree]:
    """The tokens expand from `call`, so an error in them is shown there. `crate` is `$crate`."""
    text = text.replace("$crate", "__crate") if crate else text
    tokens = tokenize(SourceFile("<generated>", text.encode(), is_library=True))
    expand_from(tokens, call)
    for _, _, token in walk(tokens) if crate else ():
        if token.text == "__crate":
            token.text, token.mark = "$crate", crate
    return tokens
