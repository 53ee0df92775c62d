"""Plain Rust on `core::arch::nvptx`: a bare `#[kernel]`."""

from __future__ import annotations

from rs2cu.transpiler.check.dead_callers import verify_dead_callers
from rs2cu.transpiler.dialects.base import Dialect
from rs2cu.transpiler.resolve.defs import FnDef


class Plain(Dialect):
    name = "plain"

    def verify(self, reached: list[FnDef]) -> None:
        verify_dead_callers(self.functions(), reached)
