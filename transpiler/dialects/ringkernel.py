"""RingKernel: unmarked functions that call free intrinsics, in Rust that is not always valid."""

from __future__ import annotations

import re

from rs2cu.transpiler.check.context import Policy
from rs2cu.transpiler.check.types import Owner
from rs2cu.transpiler.dialects.base import Dialect, Found
from rs2cu.transpiler.dialects.mentions import mentioned_names
from rs2cu.transpiler.resolve.resolver import Resolver

_THREAD_NAMES = re.compile(r"_?(thread|block)_idx_[xyz]|GridPos|RingContext")


class RingKernel(Dialect):
    name = "ringkernel"

    def __init__(self, resolver: Resolver) -> None:
        super().__init__(resolver)
        resolver.add_fallback("ringkernel::dsl")

    def kernels(self) -> list[Found]:
        """The functions that nothing calls, and that use a thread's index, perhaps in a helper."""
        functions = [each for each in self.functions() if each.node.body and each.name != "main"]
        mentions = {each: mentioned_names(each) for each in functions}
        threaded = {
            name for names in mentions.values() for name in filter(_THREAD_NAMES.fullmatch, names)
        }
        while more := {f.name for f, names in mentions.items() if names & threaded} - threaded:
            threaded |= more
        called = {name for f, names in mentions.items() for name in names if name != f.name}
        return [Found(f.name, f) for f in functions if f.name in threaded - called]

    def unlisted(self, name: str) -> Found | None:
        named = (each for each in self.functions() if each.name == name and each.node.body)
        return next((Found(name, each) for each in named), None)

    def policy(self, item: Owner) -> Policy:
        return Policy(lenient=True)
