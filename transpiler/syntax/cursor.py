"""Lookahead, spans and errors for lists of token trees. An index may be past the end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.tokens import Group, Token, TokenTree

Tokens = Sequence[TokenTree]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


KEYWORDS = words(
    """as async await break const continue dyn else enum extern false fn for if impl in let loop
    match mod move mut pub ref return static struct trait true type unsafe use where while yield
    abstract become box do final macro override priv typeof unsized virtual"""
)
"""The words that cannot be part of a path."""


def peek(tokens: Tokens, index: int) -> str:
    """Return a token's text, a group's opening bracket, `$expr` and so on for a fragment, or ""."""
    if not 0 <= index < len(tokens):
        return ""
    tree = tokens[index]
    if isinstance(tree, Token):
        return tree.text
    return tree.delimiter or "$" + tree.fragment


def kind_at(tokens: Tokens, index: int) -> str:
    if not 0 <= index < len(tokens):
        return ""
    tree = tokens[index]
    return tree.kind if isinstance(tree, Token) else "group"


def is_name(tokens: Tokens, index: int) -> bool:
    return kind_at(tokens, index) == "ident" and peek(tokens, index) not in KEYWORDS


def group_at(tokens: Tokens, index: int) -> Group:
    tree = tokens[index]
    assert isinstance(tree, Group)
    return tree


def ident_of(tree: TokenTree) -> ast.Ident:
    if isinstance(tree, Group):
        raise SourceError(f"expected identifier, found {describe(tree)}", tree.span)
    return ast.Ident(tree.span, tree.text.removeprefix("r#"), tree.mark)


def spliced(tokens: Tokens, fragments: Sequence[str] | None = None) -> list[TokenTree]:
    """Replace the macro fragments of these kinds, or of all kinds, by their tokens."""
    result: list[TokenTree] = []
    for tree in tokens:
        if (
            isinstance(tree, Group)
            and not tree.delimiter
            and (not fragments or tree.fragment in fragments)
        ):
            result += spliced(tree.tokens, fragments)
        else:
            result.append(tree)
    return result


def walk(tokens: Tokens) -> Iterator[tuple[Tokens, int, Token]]:
    """Yield each token at any depth, in source order, with its list and its index there."""
    for i, tree in enumerate(tokens):
        if isinstance(tree, Group):
            yield from walk(tree.tokens)
        else:
            yield tokens, i, tree


def spaced_words(tokens: Tokens) -> str:
    """Return the identifiers, `$` signs and opening brackets, each with a space on both sides."""
    found, pending = list[str](), list(reversed(tokens))
    while pending:
        tree = pending.pop()
        if isinstance(tree, Group):
            found += tree.delimiter
            pending += reversed(tree.tokens)
        elif tree.kind == "ident" or tree.text == "$":
            found.append(tree.text)
    return f" {' '.join(found)} "


def split_commas(tokens: Tokens, *, generics: bool = False) -> list[list[TokenTree]]:
    """Split at commas. A trailing comma adds no element.

    With `generics`, `<` and `>` are brackets, so an element may hold `A<B, C>` but no comparison.
    """
    parts: list[list[TokenTree]] = [[]]
    depth = 0
    for tree in tokens:
        text = tree.text if isinstance(tree, Token) else ""
        if generics:
            depth = max(0, depth + {"<": 1, ">": -1, ">>": -2}.get(text, 0))
        if text == "," and not depth:
            parts.append([])
        else:
            parts[-1].append(tree)
    return parts if parts[-1] else parts[:-1]


def expansion_depth(span: Span) -> int:
    depth = 0
    while span.expansion is not None:
        depth, span = depth + 1, span.expansion
    return depth


def join(first: Span, last: Span) -> Span:
    """Return a span that covers both. If their macro expansions differ, return the deeper one."""
    if first.expansion is last.expansion and first.file is last.file:
        return Span(first.file, first.start, max(first.end, last.end), first.expansion)
    return last if expansion_depth(last) > expansion_depth(first) else first


def span_of(tokens: Tokens) -> Span:
    return join(tokens[0].span, tokens[-1].span)


def end_of(span: Span) -> Span:
    return Span(span.file, max(span.start, span.end - 1), span.end, span.expansion)


def describe(tree: TokenTree) -> str:
    if isinstance(tree, Group):
        return f"`{tree.delimiter}`" if tree.delimiter else f"a `{tree.fragment}` fragment"
    return f"keyword `{tree.text}`" if tree.text in KEYWORDS else f"`{tree.text}`"


def expect_all(what: str, tokens: Tokens, end: int, whole: Span, instead: str = "") -> None:
    """Raise unless the `what` that ends at `end` takes up all the tokens."""
    if end == 0:
        raise expected(what, tokens, 0, whole)
    if end < len(tokens):
        raise expected(f"{instead}the end of the {what}", tokens, end, whole)


def expected(what: str, tokens: Tokens, index: int, whole: Span) -> SourceError:
    if index < len(tokens):
        return SourceError(f"expected {what}, found {describe(tokens[index])}", tokens[index].span)
    return SourceError(f"expected {what}", end_of(tokens[-1].span if tokens else whole))
