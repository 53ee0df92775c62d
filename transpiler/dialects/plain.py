"""Plain Rust on `core::arch::nvptx`: a bare `#[kernel]`, or `extern "ptx-kernel"`."""

from __future__ import annotations

from rs2cu.transpiler.check.callers import verify_dead_callers
from rs2cu.transpiler.dialects.base import Dialect, Found
from rs2cu.transpiler.resolve.defs import FnDef


def is_marked(function: FnDef) -> bool:
    node = function.node
    return node.body is not None and (node.abi == "ptx-kernel" or bool(node.attribute("kernel")))


class Plain(Dialect):
    name = "plain"

    def kernels(self) -> list[Found]:
        return [Found(each.name, each) for each in self.functions() if is_marked(each)]

    def verify(self, reached: list[FnDef]) -> None:
        verify_dead_callers(self.functions(), reached)
