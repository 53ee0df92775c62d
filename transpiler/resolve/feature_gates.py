"""Feature gates: the items that `#[cfg]` leaves out only because a Cargo feature is off.

The parser drops such items, so they are found in the tokens, and only when something is missing.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rs2cu.errors import CompileError
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.base.diagnostics import Diagnostic, KernelsGated
from rs2cu.transpiler.base.reading import read_source
from rs2cu.transpiler.base.source import SourceFile, Span
from rs2cu.transpiler.expand.cfg import Cfg
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.attributes import string_value, take_attributes
from rs2cu.transpiler.syntax.cursor import Tokens, group_at, peek, walk
from rs2cu.transpiler.syntax.kernel_marks import has_kernel_mark
from rs2cu.transpiler.syntax.lexer import tokenize
from rs2cu.transpiler.syntax.recognizer import item_keyword, skip_item


@dataclass(slots=True)
class Gate:
    """An item that `features` would bring in. `module` is its name if it is a `mod name;`."""

    features: list[str]
    span: Span
    tokens: Tokens
    module: str

    def leads_to(self, file: Path) -> bool:
        """Whether the file seems to be that of this module, or of one inside it."""
        folder, file = disk.real(self.span.file.path).parent, disk.real(file)
        names = file.with_suffix("").parts[len(folder.parts) :]
        return file.is_relative_to(folder) and self.module in names

    def holds_kernel(self) -> bool:
        if not self.module:
            return has_kernel_mark(self.tokens)
        files = disk.glob(disk.real(self.span.file.path).parent, "**/*.rs")
        return any(_has_kernel(file) for file in files if self.leads_to(file))


def gates_in(files: list[SourceFile], cfg: Cfg) -> Iterator[Gate]:
    for file in files:
        with suppress(Diagnostic):
            yield from _gates(tokenize(file) if b"feature" in file.data else [], cfg)


def gated_kernels_error(gates: Iterator[Gate]) -> Diagnostic | None:
    """Explain that a source has no kernels because they are behind features."""
    found = [gate for gate in gates if gate.holds_kernel()]
    if not found:
        return None
    names = list(dict.fromkeys(name for gate in found for name in gate.features))
    return KernelsGated(
        f"its kernels are behind features that are off: pass `--features {','.join(names)}`, "
        f"or `features={['default', *names]}` in Python",
        found[0].span,
    )


def _gates(tokens: Tokens, cfg: Cfg) -> Iterator[Gate]:
    i = take_attributes(tokens, 0, inner=True)[1]
    while i < len(tokens):
        item = tokens[i : (i := min(skip_item(tokens, i), len(tokens)))]
        attrs, at = take_attributes(item, 0)[0], item_keyword(item, 0)
        is_module = peek(item, at) == "mod"
        if cfg.configure(attrs) is not None:
            if is_module and peek(item, at + 2) == "{":
                yield from _gates(group_at(item, at + 2).tokens, cfg)
        elif features := _enabling(attrs, cfg):
            name = peek(item, at + 1) if is_module and peek(item, at + 2) == ";" else ""
            span = next(attr.span for attr in attrs if attr.name in ("cfg", "cfg_attr"))
            yield Gate(features, span, item, name.removeprefix("r#"))


def _enabling(attrs: list[ast.Attribute], cfg: Cfg) -> list[str]:
    """Return one feature, or else all those named, with which the attributes keep their item."""
    values = (
        string_value(trees[i + 2 : i + 3])
        for attr in attrs
        for trees, i, token in walk(attr.args)
        if token.text == "feature"
    )
    named = [
        name for name in dict.fromkeys(values) if name and ("feature", name) not in cfg.settings
    ]
    for features in (*([name] for name in named), named):
        enabled = Cfg([*cfg.settings, *(("feature", name) for name in features)])
        if enabled.configure(attrs) is not None:
            return features
    return []


def _has_kernel(path: Path) -> bool:
    with suppress(CompileError):
        return has_kernel_mark(tokenize(read_source(path)))
    return False
