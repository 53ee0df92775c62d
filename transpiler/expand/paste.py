"""The `paste!` macro of the `paste` and `pastey` crates, which joins tokens into identifiers.

fn [<get_ $field:snake>]() {}       ->      fn get_max_speed() {}
#[cfg(feature = "with_" $name)]     ->      #[cfg(feature = "with_simd")]
"""

from __future__ import annotations

import re
from collections.abc import Callable

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.syntax.cursor import (
    Tokens,
    describe,
    group_at,
    kind_at,
    peek,
    spliced,
    split_commas,
    walk,
)
from rs2cu.transpiler.syntax.literals import quote
from rs2cu.transpiler.syntax.tokens import Group, Mark, Token, TokenTree

_SEGMENT_PUNCTUATION = (":", "!", "-", "#")


class Paster:
    """Expands one call. `environment` evaluates the arguments of an `env!` among the segments."""

    def __init__(self, tokens: Tokens, mark: Mark | None, environment: Callable[[Group], str]):
        self._environment = environment
        self._default_mark = mark
        self._marks = {
            token.span.expansion: token.mark
            for _, _, token in walk(tokens)
            if token.kind == "ident" and token.text != "$crate"
        }

    def expand(self, tokens: Tokens, in_attribute: bool = False) -> list[TokenTree]:
        result: list[TokenTree] = []
        for i, tree in enumerate(tokens):
            if isinstance(tree, Token):
                result.append(tree)
            elif _is_paste(tree):
                result.append(self._identifier(tree))
            elif not tree.delimiter and _is_simple_path(tree.tokens):
                result += tree.tokens
            else:
                opens = tree.delimiter == "[" and "#" in (peek(tokens, i - 1), peek(tokens, i - 2))
                inside = self.expand(tree.tokens, in_attribute or opens)
                if in_attribute or opens:
                    inside = self._join_values(inside)
                result.append(Group(tree.delimiter, inside, tree.span, tree.fragment))
        return result

    def _identifier(self, group: Group) -> Token:
        """The result has the hygiene of the brackets, which is that of the names beside them."""
        segments, span = spliced(group.tokens[1:-1]), group.span
        is_raw = peek(segments, 0) == "#"
        text = self._join(segments[is_raw:], span)
        mark = self._marks.get(span.expansion, self._default_mark) if span.expansion else None
        if re.fullmatch(r"\d\w*", text):
            return Token("literal", text, span, mark)
        if not text.removeprefix("'").isidentifier():
            raise SourceError(f"`{text}` is not a valid identifier", span)
        return Token("lifetime" if text[0] == "'" else "ident", "r#" * is_raw + text, span, mark)

    def _join_values(self, tokens: list[TokenTree]) -> list[TokenTree]:
        """Join the segments of each `name = a b` in an attribute into one string."""
        result: list[TokenTree] = []
        for part in split_commas(tokens):
            value = spliced(part[2:])
            is_joined = peek(part, 1) == "=" and len(value) > 1 and peek(part, 0) != "doc"
            if is_joined and all(kind_at(value, i) != "group" for i in range(len(value))):
                span = value[0].span
                part[2:] = [Token("literal", quote(self._join(value, span)), span)]
            result += [*part, Token("punct", ",", tokens[0].span)]
        return result[:-1]

    def _join(self, segments: Tokens, span: Span) -> str:
        words: list[str] = []
        i = 0
        while i < len(segments):
            word, following = peek(segments, i), peek(segments, i + 1)
            if word == "env" and following == "!" and peek(segments, i + 2) == "(":
                words.append(self._environment(group_at(segments, i + 2)).replace("-", "_"))
                i += 3
            elif word == ":" and words and following == "replace" and peek(segments, i + 2) == "(":
                words[-1] = _replace(words[-1], group_at(segments, i + 2))
                i += 3
            elif word == ":" and words:
                if following not in _MODIFIERS:
                    hint = f"there are {', '.join(_MODIFIERS)} and replace"
                    raise SourceError(f"`{following}` is no modifier of `paste!`", span, help=hint)
                words[-1] = _MODIFIERS[following](words[-1])
                i += 2
            else:
                words.append(_word(segments[i]))
                i += 1
        return "".join(words)


def _is_paste(group: Group) -> bool:
    """Recognize `[<a b>]`, and not an array such as `[<T>::new::<u8>]`."""
    tokens = group.tokens
    if group.delimiter != "[" or len(tokens) < 3:
        return False
    return (peek(tokens, 0), peek(tokens, len(tokens) - 1)) == ("<", ">") and all(
        isinstance(tree, Group) or tree.kind != "punct" or tree.text in _SEGMENT_PUNCTUATION
        for tree in tokens[1:-1]
    )


def _is_simple_path(tokens: Tokens) -> bool:
    """A fragment that holds only a path becomes plain tokens, so `$T::new` and `$T {}` parse."""
    return (
        bool(tokens)
        and all(
            kind_at(tokens, i) == "ident" if i % 2 == 0 else peek(tokens, i) == "::"
            for i in range(len(tokens))
        )
        and peek(tokens, 0) != "pub"
    )


def _word(tree: TokenTree) -> str:
    if isinstance(tree, Group) or (tree.kind == "punct" and tree.text != "-"):
        raise SourceError(f"{describe(tree)} cannot be part of an identifier", tree.span)
    if tree.kind == "literal" and (quoted := re.fullmatch(r"r?#*([\"'])(.*)\1#*", tree.text)):
        return quoted[2].replace("-", "_")
    return tree.text.removeprefix("r#").replace("-", "_")


def _replace(word: str, arguments: Group) -> str:
    match split_commas(spliced(arguments.tokens)):
        case [[old], [new]]:
            return word.replace(_word(old), _word(new))
    raise SourceError("expected `replace(old, new)`", arguments.span)


def _snake(word: str) -> str:
    pairs = zip("_" + word, word, strict=False)
    return "".join("_" + c if c.isupper() and before != "_" else c for before, c in pairs).lower()


def _camel(word: str, *, keeps_edges: bool = False) -> str:
    """With `keeps_edges`, an underscore stays if it is first or follows another."""
    letters = []
    for before, c in zip("_" + word, word, strict=False):
        if c != "_":
            letters.append(c.upper() if before == "_" else c.lower() if before.isupper() else c)
        elif keeps_edges and before == "_":
            letters.append(c)
    return "".join(letters)


_MODIFIERS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "upper": str.upper,
    "snake": _snake,
    "camel": _camel,
    "upper_camel": _camel,
    "lower_camel": lambda word: _camel(word)[:1].lower() + _camel(word)[1:],
    "camel_edge": lambda word: _camel(word, keeps_edges=True),
}
