"""rustc's own target: `extern "ptx-kernel"` functions on `core::arch::nvptx`.

The index functions gave `i32` in older toolchains and give `u32` now. A crate is read as an old
one if it enables `stdsimd`, or if one of its functions is valid Rust only that way. The choice is
for the whole crate, since `_thread_idx_x() - 1 < 0` is valid both ways and differs.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.check.body import check_function
from rs2cu.transpiler.check.context import Policy
from rs2cu.transpiler.check.types import Owner
from rs2cu.transpiler.dialects.base import Dialect
from rs2cu.transpiler.lower.constants import ConstantEvaluator
from rs2cu.transpiler.resolve.defs import Def, FnDef, ImplDef, TraitDef

_INDICES = [
    f"_{name}_{axis}"
    for name in ("thread_idx", "block_idx", "block_dim", "grid_dim")
    for axis in "xyz"
]
_AN_INDEX = re.compile(rf"\b(?:{'|'.join(_INDICES)})\b".encode())
_OLD_FEATURE = re.compile(rb"^\s*#!\[[^\]]*\bfeature\([^)]*\bstdsimd\b", re.MULTILINE)


class Nvptx(Dialect):
    name = "nvptx"

    def policy(self, item: Owner) -> Policy:
        return replace(self.body_policy(item), substitutes=self._substitutes)

    def body_policy(self, item: Owner) -> Policy:
        """The policy of a body, apart from the type of the index functions."""
        return Policy()

    @cached_property
    def _substitutes(self) -> dict[Def, FnDef]:
        users = [f for f in self._all_functions() if _AN_INDEX.search(f.node.span.file.data)]
        if not users:
            return {}
        signed: dict[Def, FnDef] = {}
        for name in _INDICES:
            stand_in = self.resolver.library(f"core::gpu::signed::{name}", "value")
            assert isinstance(stand_in, FnDef)
            signed[self.resolver.library(f"core::arch::nvptx::{name}", "value")] = stand_in
        if any(_OLD_FEATURE.search(file.data) for file in self.resolver.files):
            return signed
        constants = ConstantEvaluator(self.resolver, self.body_policy)

        def is_valid(function: FnDef, substitutes: dict[Def, FnDef]) -> bool:
            with suppress(Diagnostic):
                policy = replace(self.body_policy(function), substitutes=substitutes)
                check_function(constants.layouts.mono.items, function, policy)
                return True
            constants.reset()
            return False

        return signed if any(not is_valid(f, {}) and is_valid(f, signed) for f in users) else {}

    def _all_functions(self) -> Iterator[FnDef]:
        for item in self.resolver.user_items():
            members: list[Def] = [item]
            if isinstance(item, ImplDef | TraitDef):
                with suppress(Diagnostic):
                    members = list(self.resolver.members(item).values())
            yield from (each for each in members if isinstance(each, FnDef) and each.node.body)
