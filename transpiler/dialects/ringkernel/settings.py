"""The settings of a stencil or ring kernel. Those from the caller override those in the source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from rs2cu.errors import OptionError
from rs2cu.transpiler.base.diagnostics import Diagnostic, SourceError, Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check.types import Args
from rs2cu.transpiler.dialects.base import KernelDef
from rs2cu.transpiler.dialects.specialize import attribute_value
from rs2cu.transpiler.lower.unit import CodegenUnit
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.cursor import peek, span_of, split_commas
from rs2cu.transpiler.syntax.tokens import Group, Token, TokenTree
from rs2cu.typemap.abi.settings import checked_setting
from rs2cu.typemap.abi.signature import Signature

Kind = Literal["global", "stencil", "ring"]
SourceSettings = dict[str, list[TokenTree]]

ATTRIBUTES: dict[str, Kind] = {
    "gpu_kernel": "global",
    "stencil_kernel": "stencil",
    "ring_kernel": "ring",
}

# The settings behind upstream's builder methods, struct fields and attribute keys, where the names
# differ from ours. A method's `with_` is left out.
_SPELLINGS = {
    "new": ("id",),
    "tile_size": ("tile_width", "tile_height"),
    "message_sizes": ("message_size", "response_size"),
    "idle_sleep": ("idle_sleep_ns",),
    "envelope_format": ("envelope",),
    "use_envelope_format": ("envelope",),
    "enable_hlc": ("hlc",),
    "enable_k2k": ("k2k",),
    "kernel_id_num": ("kernel_id",),
    "hlc_node_id": ("node_id",),
}

# Host code often takes these as arguments, and they change no layout.
_MAY_BE_UNKNOWN = ("id", "kernel_id", "node_id", "idle_sleep_ns")


@dataclass(slots=True, eq=False)
class Candidate(KernelDef):
    """A RingKernel kernel. `written` holds each setting's tokens, which are parsed on demand."""

    kind: Kind = "global"
    written: SourceSettings = field(default_factory=dict)

    @property
    def id(self) -> str:
        return string_in(self.written.get("id", ())) or self.function.name


@dataclass(slots=True)
class Job:
    """One instance of a kernel that is to be lowered."""

    unit: CodegenUnit
    found: Candidate
    args: Args
    signature: Signature
    with_lengths: bool


def record(written: SourceSettings, name: str, arguments: Sequence[TokenTree]) -> None:
    """Notes one builder call, field or attribute key."""
    if len(arguments) == 1 and isinstance(inner := arguments[0], Group) and inner.delimiter == "(":
        arguments = inner.tokens
    parts = split_commas(arguments, generics=True)
    names = _SPELLINGS.get(name, (name,))
    written.update(zip(names, parts * len(names) if len(parts) == 1 else parts, strict=False))


def attribute_settings(attribute: ast.Attribute) -> SourceSettings:
    written: SourceSettings = {}
    # `tile_size` comes first, so that `tile_width` and `tile_height` win over it.
    for part in sorted(
        split_commas(attribute.args, generics=True), key=lambda p: peek(p, 0) != "tile_size"
    ):
        if peek(part, 1) == "=":
            record(written, peek(part, 0), part[2:])
    return written


def string_in(tokens: Sequence[TokenTree]) -> str:
    """The text of `"a"`, `"a".into()` and the like."""
    text = peek(tokens, 0)
    return text[1:-1] if text.startswith('"') and "\\" not in text else ""


class Settings:
    def __init__(self, job: Job, given: Mapping[str, Any]) -> None:
        self.given = given
        self.span = job.found.function.node.span
        self._written = job.found.written
        self._evaluate = partial(attribute_value, job.unit.mono, job.found.function, job.args)

    def is_written(self, name: str) -> bool:
        return name in self._written

    def where(self, name: str) -> Span:
        tokens = None if name in self.given else self._written.get(name)
        return span_of(tokens) if tokens else self.span

    def get(self, name: str, default: Any, keyword: str = "") -> Any:
        """The value of a setting. `keyword` is the caller's name for it, if that differs."""
        if name in self.given:
            return self.given[name]
        if not (tokens := self._written.get(name)):
            return default
        try:
            value = self._value(name, tokens)
        except Diagnostic:
            if name in _MAY_BE_UNKNOWN:
                return default
            keyword = keyword or name
            raise Unsupported(
                f"`{name}` is not a constant here, so its value is not known",
                span_of(tokens),
                help=f"give it as `{keyword}=`, or `--{keyword.replace('_', '-')}`",
            ) from None
        try:
            return checked_setting(name, value)
        except OptionError as error:
            raise SourceError(str(error), span_of(tokens)) from None

    def _value(self, name: str, tokens: list[TokenTree]) -> object:
        first, last = tokens[0], peek(tokens, len(tokens) - 1)
        if text := string_in(tokens):
            return text
        if name == "grid" and last.startswith("Grid"):
            return last.removeprefix("Grid")
        if len(tokens) == 1 and last in ("true", "false"):
            return last == "true"
        if len(tokens) == 1 and isinstance(first, Token) and first.kind == "literal":
            digits = last.replace("_", "").partition("u")[0]
            if digits.isdecimal() or digits.startswith("0x"):
                return int(digits, 10 if digits.isdecimal() else 16)
        cast = [Token("ident", word, first.span) for word in ("as", "u32")]
        return self._evaluate([Group("(", tokens, span_of(tokens)), *cast])
