"""Finds the `parse_quote!` blocks of a file, and the host calls that say what each one is.

The file is read as tokens, whatever its `cfg`: a feature that gates the host's code generator says
nothing about the kernel.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.base.source import SourceFile
from rs2cu.transpiler.dialects.ringkernel.settings import Kind, SourceSettings, record
from rs2cu.transpiler.syntax.cursor import peek, split_commas
from rs2cu.transpiler.syntax.parser import tokenize
from rs2cu.transpiler.syntax.tokens import Group, TokenTree

Use = Kind | Literal["device"]

_USES: dict[str, Use] = {
    "transpile_global_kernel": "global",
    "transpile_stencil_kernel": "stencil",
    "transpile_ring_kernel": "ring",
    "transpile_device_function": "device",
}
_CONFIGS: dict[str, Use] = {"StencilConfig": "stencil", "RingKernelConfig": "ring"}


@dataclass(slots=True, eq=False)
class Quote:
    """A `parse_quote!` block, in the function `host`, inside the inline `modules`."""

    body: Group
    modules: tuple[str, ...]
    host: str
    variable: str
    use: Use | None = None
    written: SourceSettings = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class _Config:
    use: Use
    start: int
    variable: str
    written: SourceSettings


def quotes_in(file: SourceFile) -> list[Quote]:
    if b"parse_quote" not in file.data:
        return []
    try:
        return list(_in_items(tokenize(file), ()))
    except Diagnostic:
        return []


def _in_items(tokens: Sequence[TokenTree], modules: tuple[str, ...]) -> Iterator[Quote]:
    host = ""
    for index, tree in enumerate(tokens):
        if peek(tokens, index) == "fn":
            host = peek(tokens, index + 1)
        elif peek(tokens, index) == ";":
            host = ""
        elif isinstance(tree, Group) and tree.delimiter == "{":
            if host:
                yield from _Host(tree, modules, host).quotes
            elif peek(tokens, index - 2) == "mod":
                yield from _in_items(tree.tokens, (*modules, peek(tokens, index - 1)))
            elif peek(tokens, index - 3) != "macro_rules":
                yield from _in_items(tree.tokens, modules)
            host = ""


class _Host:
    """One host function. A `transpile_*` call takes the latest quote and config of the names that
    it is given. A quote that no call takes has the first config before the next quote, or else the
    only one there is."""

    def __init__(self, body: Group, modules: tuple[str, ...], name: str) -> None:
        self.quotes: list[Quote] = []
        self._configs: list[_Config] = []
        self._modules, self._name = modules, name
        self._scan(body.tokens)
        starts = [quote.body.span.start for quote in self.quotes]
        for quote, start, end in zip(self.quotes, starts, [*starts[1:], None], strict=False):
            near = [c for c in self._configs if start < c.start < (end or body.span.end)]
            configs = near or self._configs * (len(self._configs) == 1)
            if quote.use is None and configs:
                quote.written = configs[0].written
                quote.use = configs[0].use if near else None

    def _scan(self, tokens: Sequence[TokenTree]) -> None:
        variable = ""
        for index, tree in enumerate(tokens):
            text = peek(tokens, index)
            if text in ("let", ";"):
                named = index + 1 + (peek(tokens, index + 1) == "mut")
                variable = peek(tokens, named) if text == "let" else ""
            elif text in _CONFIGS and (written := _config(tokens, index + 1)) is not None:
                self._configs.append(_Config(_CONFIGS[text], tree.span.start, variable, written))
            elif config := self._changed_at(tokens, index, variable):
                self._configs.append(config)
            elif isinstance(tree, Group) and _is_quote(tokens, index):
                self.quotes.append(Quote(tree, self._modules, self._name, variable))
            elif isinstance(tree, Group):
                self._scan(tree.tokens)
                if use := _USES.get(peek(tokens, index - 1)):
                    self._take(use, tree)

    def _changed_at(self, tokens: Sequence[TokenTree], index: int, variable: str) -> _Config | None:
        """The config that `b = a.with_x(..)` or `a.x = ..` makes from an earlier `a`."""
        name = peek(tokens, index)
        earlier = [config for config in self._configs if name and config.variable == name]
        if not earlier or peek(tokens, index + 1) != ".":
            return None
        written = dict(earlier[-1].written)
        if peek(tokens, index + 3) == "=":
            ends = (end for end in range(index, len(tokens)) if peek(tokens, end) == ";")
            record(written, peek(tokens, index + 2), tokens[index + 4 : next(ends, len(tokens))])
            variable = name
        elif peek(tokens, index - 1) == "=":
            _builder_calls(tokens, index + 1, written)
            variable = variable or peek(tokens, index - 2)
        else:
            return None
        return _Config(earlier[-1].use, tokens[index].span.start, variable, written)

    def _take(self, use: Use, call: Group) -> None:
        parts = split_commas(call.tokens, generics=True)
        names = [peek(part, int(peek(part, 0) == "&")) for part in parts]

        def is_passed(variable: str, start: int) -> bool:
            return variable in names or start > call.span.start

        quotes = [q for q in self.quotes if is_passed(q.variable, q.body.span.start)]
        configs = [c for c in self._configs if c.use == use and is_passed(c.variable, c.start)]
        if quotes and quotes[-1].use is None:
            quotes[-1].use = use
            if configs:
                written = quotes[-1].written = dict(configs[-1].written)
                if configs[-1].start < call.span.start:
                    _builder_calls(parts[-1], 1 + (peek(parts[-1], 0) == "&"), written)
            elif len(parts) > 1:
                quotes[-1].written = {"config": parts[1]}


def _is_quote(tokens: Sequence[TokenTree], index: int) -> bool:
    return peek(tokens, index - 1) == "!" and peek(tokens, index - 2) == "parse_quote"


def _config(tokens: Sequence[TokenTree], index: int) -> SourceSettings | None:
    """Reads `::new(..).with_a(..)` or `{ a: .. }`, which follows the name of a config's type."""
    written: SourceSettings = {}
    if peek(tokens, index) not in ("::", "{"):
        return None
    if isinstance(fields := tokens[index], Group):
        for part in split_commas(fields.tokens, generics=True):
            if peek(part, 0) != "..":
                record(written, peek(part, 0), part[2:] or part)
        index += 1
    _builder_calls(tokens, index, written)
    return written


def _builder_calls(tokens: Sequence[TokenTree], index: int, written: SourceSettings) -> None:
    while peek(tokens, index) in ("::", ".") and peek(tokens, index + 2) == "(":
        record(written, peek(tokens, index + 1).removeprefix("with_"), [tokens[index + 2]])
        index += 3
