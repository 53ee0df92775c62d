"""Lookup failures, as plain data.

Most failures are in host code and are never shown, so `explain` builds a message only on demand.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.resolve.defs import Def, Module, Namespace
from rs2cu.transpiler.syntax import ast


@dataclass(eq=False)
class Failure(Exception):
    """A lookup that failed at the path segment `ident`."""

    ident: ast.Ident


@dataclass(eq=False)
class NotInScope(Failure):
    """A name is not in scope. `role` says whether it stood alone, or began a path or an import."""

    scope: Module
    ns: Namespace
    role: Literal["name", "prefix", "import"]


@dataclass(eq=False)
class NotAMember(Failure):
    """A module or an enum has no member of this name."""

    container: Def
    ns: Namespace


@dataclass(eq=False)
class UnreadableCrate(Failure):
    """The name is a dependency whose source cannot be used."""

    reason: str


@dataclass(eq=False)
class BrokenImport(Failure):
    """The name is bound by an import that does not resolve."""

    use: ast.Use
    cause: Failure


@dataclass(eq=False)
class Refusal(Failure):
    """The name leads to a library item that is marked `#[refuse]`."""

    attribute: ast.Attribute
    home: Module


@dataclass(eq=False)
class Invalid(Failure):
    """The name, or what it leads to, has an error of its own."""

    error: Diagnostic


def root_cause(failure: Failure) -> Failure:
    while isinstance(failure, BrokenImport):
        failure = failure.cause
    return failure
