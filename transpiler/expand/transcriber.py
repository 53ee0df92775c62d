"""Transcription, which substitutes the matched fragments into the right side of a macro's rule.

The body's own tokens get the expansion's hygiene `Mark`, and spans that lead back to the call.
Tokens from the arguments keep their marks and spans.
"""

from __future__ import annotations

from collections.abc import Mapping

from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.expand.matcher import Binding, repetition_suffix
from rs2cu.transpiler.syntax.cursor import Tokens, group_at, peek, walk
from rs2cu.transpiler.syntax.tokens import Group, Mark, Token, TokenTree

MAX_TOKENS = 2_000_000
"""The greatest number of tokens that one call may produce, its nested calls included."""


class Budget:
    """The remainder of `MAX_TOKENS` for the outermost call, which is at `span`."""

    def __init__(self, span: Span) -> None:
        self._span = span
        self._left = MAX_TOKENS

    def spend(self, tokens: int) -> None:
        self._left -= tokens
        if self._left < 0:
            raise Unsupported(
                f"this macro call expands to more than {MAX_TOKENS:,} tokens",
                self._span,
                help="check that its recursion ends, or use a loop or a function instead",
            )

    def spend_on(self, tree: TokenTree) -> None:
        self.spend(1)
        pending = [tree]
        while pending:
            if isinstance(group := pending.pop(), Group):
                self.spend(len(group.tokens))
                pending += group.tokens


class Transcriber:
    def __init__(self, macro: object, crate: object, call: Span, budget: Budget) -> None:
        self._macro = macro
        self._crate = crate
        self._call = call
        self._budget = budget
        self._marks: dict[Mark | None, Mark] = {}

    def _span(self, span: Span) -> Span:
        return Span(span.file, span.start, span.end, self._call)

    def _marked(self, token: Token) -> Token:
        # A literal is marked too, for the names that a format string captures. A `$crate` that an
        # outer macro supplied still names that macro's crate.
        mark = token.mark
        if token.kind != "punct" and token.text != "$crate":
            mark = self._mark(token.mark)
        return Token(token.kind, token.text, self._span(token.span), mark)

    def _mark(self, parent: Mark | None) -> Mark:
        if parent not in self._marks:
            self._marks[parent] = Mark(self._macro, self._crate, parent)
        return self._marks[parent]

    def fill(self, body: Tokens, bindings: Mapping[str, Binding]) -> list[TokenTree]:
        self._budget.spend(len(body))
        result: list[TokenTree] = []
        i = 0
        while i < len(body):
            tree = body[i]
            i += 1
            if isinstance(tree, Group):
                inside = self.fill(tree.tokens, bindings)
                result.append(Group(tree.delimiter, inside, self._span(tree.span), tree.fragment))
            elif tree.text != "$":
                result.append(self._marked(tree))
            elif (following := peek(body, i)) in bindings:
                result.append(self._substitute(following, bindings[following], tree, body[i]))
                i += 1
            elif following == "crate":
                result.append(Token("ident", "$crate", self._span(tree.span), self._mark(None)))
                i += 1
            elif following == "(":
                separator, _, end = repetition_suffix(body, i + 1)
                result += self._repeat(group_at(body, i), separator, bindings)
                i = end
            elif following == "{":
                raise Unsupported(
                    "metavariable expressions such as `${count(..)}` are not supported",
                    self._span(tree.span),
                    help="count with a recursive macro, or with `0 $(+ one!($x))*`",
                )
            else:
                result.append(self._marked(tree))
        return result

    def _substitute(self, name: str, value: Binding, dollar: Token, last: TokenTree) -> TokenTree:
        place = Span(dollar.span.file, dollar.span.start, dollar.span.end, self._call)
        if last.span.file is place.file:
            place.end = max(place.end, last.span.end)
        if isinstance(value, list):
            raise SourceError(f"variable `{name}` is still repeating at this depth", place)
        self._budget.spend_on(value)
        if isinstance(value, Group) and not value.delimiter:
            return Group("", value.tokens, place, value.fragment)
        return value

    def _repeat(
        self, body: Group, separator: Token | None, bindings: Mapping[str, Binding]
    ) -> list[TokenTree]:
        names = (peek(trees, i + 1) for trees, i, token in walk(body.tokens) if token.text == "$")
        used = {name: bindings[name] for name in names if name in bindings}
        lists = {name: value for name, value in used.items() if isinstance(value, list)}
        if not lists:
            message = "this repetition holds no variable that repeats at this depth"
            raise SourceError(message, self._span(body.span))
        (first, count), *others = ((name, len(values)) for name, values in lists.items())
        for name, length in others:
            if length != count:
                raise SourceError(
                    f"meta-variable `{first}` repeats {count} times, "
                    f"but `{name}` repeats {length} times",
                    self._span(body.span),
                )
        result: list[TokenTree] = []
        for index in range(count):
            if index and separator is not None:
                result.append(self._marked(separator))
            for name, values in lists.items():
                used[name] = values[index]
            result += self.fill(body.tokens, used)
        return result
