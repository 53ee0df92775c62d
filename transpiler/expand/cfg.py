"""Conditional compilation: `#[cfg]`, `#[cfg_attr]` and the predicates of `cfg!`."""

from __future__ import annotations

from collections.abc import Iterable

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.attributes import parse_attribute, string_value
from rs2cu.transpiler.syntax.cursor import Tokens, span_of, spliced, split_commas
from rs2cu.transpiler.syntax.tokens import Group, Token


class Cfg:
    """A crate's `cfg` settings: `("unix", None)` for a name, `("feature", "fast")` for a value."""

    def __init__(self, settings: Iterable[tuple[str, str | None]]) -> None:
        self.settings = frozenset(settings)

    def configure(self, attrs: list[ast.Attribute]) -> list[ast.Attribute] | None:
        """Expand `cfg_attr` and remove `cfg`. Return None if a `cfg` is false."""
        kept = []
        for attr in attrs:
            name = attr.name if len(attr.path.segments) == 1 else ""
            if name == "cfg":
                if not self.holds(attr.args, attr.span):
                    return None
            elif name == "cfg_attr":
                predicate, *rest = split_commas(attr.args) or [[]]
                if self.holds(predicate, attr.span):
                    inner = self.configure(
                        [parse_attribute(part, span_of(part)) for part in rest if part]
                    )
                    if inner is None:
                        return None
                    kept += inner
            else:
                kept.append(attr)
        return kept

    def holds(self, tokens: Tokens, span: Span) -> bool:
        """Evaluate one predicate, which may have a trailing comma."""
        match split_commas(spliced(tokens)):
            case [[Token(text="true" | "false") as constant]]:
                return constant.text == "true"
            case [[Token(kind="ident") as name]]:
                return (name.text.removeprefix("r#"), None) in self.settings
            case [[Token(kind="ident") as name, Token(text="="), value]]:
                text = string_value([value])
                if text is None:
                    raise SourceError("the value of a `cfg` setting must be a string", value.span)
                return (name.text.removeprefix("r#"), text) in self.settings
            case [[Token(text="not"), Group(delimiter="(") as group]]:
                return not self.holds(group.tokens, group.span)
            case [[Token(text="all" | "any") as name, Group(delimiter="(") as group]]:
                values = [self.holds(part, group.span) for part in split_commas(group.tokens)]
                return all(values) if name.text == "all" else any(values)
        raise SourceError(
            "malformed `cfg` predicate",
            span_of(tokens) if tokens else span,
            help='write one of `name`, `name = "value"`, `not(..)`, `all(..)` and `any(..)`',
        )
