"""What every dialect tells the compiler."""

from __future__ import annotations

from dataclasses import dataclass

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check.context import Policy
from rs2cu.transpiler.check.types import Owner, Ty
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.lower.entry import Entry
from rs2cu.transpiler.resolve.defs import FnDef
from rs2cu.transpiler.resolve.resolver import Resolver


@dataclass(slots=True, eq=False)
class Found:
    """A kernel in the source."""

    name: str
    function: FnDef


class Dialect:
    """The defaults are those of plain Rust."""

    name: str

    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver

    def functions(self) -> list[FnDef]:
        return [item for item in self.resolver.user_items() if isinstance(item, FnDef)]

    def kernels(self) -> list[Found]:
        raise NotImplementedError

    def unlisted(self, name: str) -> Found | None:
        """A function that is not among the kernels, but may be asked for as one."""
        return None

    def policy(self, item: Owner) -> Policy:
        return Policy()

    def verify(self, reached: list[FnDef]) -> None:
        """Any further check, given the functions that the kernels reach."""

    def receive(self, entry: Entry, name: str, ty: Ty, span: Span) -> ir.Expr:
        """Adds the CUDA parameters for one Rust parameter, and makes its value from them."""
        return entry.receive(name, ty, span)
