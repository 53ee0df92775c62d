"""Token trees, which are the input of macros and attributes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rs2cu.transpiler.base.source import Span


@dataclass(slots=True, eq=False)
class Mark:
    """A hygiene mark: one expansion of a `macro_rules!`, put on the identifiers from its body.

    `macro` is the `ast.MacroRules` that was expanded, and `crate` is what `$crate` names there.
    `parent` is the mark that the identifier had before, if a macro defined this macro.
    Identifiers of one expansion with the same parent share one `Mark` object.
    """

    macro: object
    crate: object
    parent: Mark | None = None


@dataclass(slots=True, eq=False)
class Token:
    kind: Literal["ident", "lifetime", "literal", "punct"]
    text: str
    span: Span
    mark: Mark | None = None


@dataclass(slots=True, eq=False)
class Group:
    """A delimited token tree, or a fragment that a macro has already matched.

    `delimiter` is the opening bracket. It is "" for a fragment, whose kind (`expr`, `ty`, ...) is
    then in `fragment`.
    """

    delimiter: str
    tokens: list[Token | Group]
    span: Span
    fragment: str = ""


TokenTree = Token | Group


def expand_from(tokens: list[TokenTree], call: Span) -> None:
    """Mark the tokens of generated text as the expansion of a macro call at `call`."""
    for tree in tokens:
        tree.span.expansion = call
        if isinstance(tree, Group):
            expand_from(tree.tokens, call)
