"""Sends each launch to the variant of its kernel that its lengths, integers and geometry allow.

A variant is known by the claims that it waives, a bit for each. Nearly every launch waives none.
Few others are ever built, so sizes that keep changing do not keep the compiler busy.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Sequence
from typing import Any

from rs2cu.errors import Error
from rs2cu.runtime.args import geometry
from rs2cu.runtime.args.arrays import any_view
from rs2cu.runtime.args.geometry import Dim
from rs2cu.runtime.args.packing import Packer
from rs2cu.runtime.protocols import Guard, Launcher
from rs2cu.typemap.abi.signature import UNFIT, Assumptions, Signature, Translation

MAX_WAIVERS = 2
"""How many variants that waive something a kernel may have, beside the general one."""

_LIMIT = 2**31 - 1


class Variants:
    """`translate` makes the variant that waives some claims, or `UNFIT`'s."""

    def __init__(self, translate: Callable[[int], Translation]) -> None:
        self._translate = translate
        self._translations = {0: translate(0)}
        self._waivers: list[int] = []
        self._lock = threading.RLock()
        self.signature: Signature = self._translations[0].kernels[0]
        assumed = self.signature.assumptions or Assumptions((), (), "True", ())
        self._reads = f"({''.join(f'{source}, ' for _, source in assumed.inputs)})"
        names = [name for name, _ in assumed.inputs]
        bits = [f"(not ({claim})) << {bit}" for bit, claim in enumerate(assumed.claims)]
        lines = [
            *(f"if not 0 <= {name} <= {_LIMIT}: return {UNFIT}" for name in names),
            *(f"{name} = {source}" for name, source in assumed.steps),
            f"if not ({assumed.required}): return {UNFIT}",
            f"return sum([{', '.join(bits)}])",
        ]
        self._read = _function("values, grid, block", [f"return {self._reads}"])
        self._failed = _function(", ".join(names), lines)

    def translation(self, waived: int) -> Translation:
        with self._lock:
            if waived not in self._translations:
                made = self._translate(waived)
                # The bits mean nothing unless both translations found the same claims.
                if waived != UNFIT and made.kernels[0].assumptions != self.signature.assumptions:
                    made = self.translation(UNFIT)
                self._translations[waived] = made
            return self._translations[waived]

    def choose(self, grid: Any, block: Any, args: Sequence[Any]) -> int:
        """The variant for a launch, which is checked on the way."""
        shape = geometry.grid_of(grid), geometry.block_of(block, geometry.MAX_THREADS)
        values = Packer(self.signature).pack(args, any_view).values
        return self._choose(self._read(values, *shape))

    def _choose(self, inputs: tuple[Any, ...]) -> int:
        failed: int = self._failed(*map(int, inputs))
        if failed in (0, UNFIT):
            return failed
        with self._lock:
            if failed not in self._waivers and len(self._waivers) < MAX_WAIVERS:
                self._waivers.append(failed)
        enough = (each for each in self._waivers if each & failed == failed)
        return min(enough, key=int.bit_count, default=UNFIT)

    def test(
        self, waived: int, refuse: Callable[[int], None]
    ) -> Callable[[Sequence[Any], Dim, Dim], bool]:
        """Whether a launch is for this variant. If it is not, `refuse` is told which it is for."""
        accepted: list[object] = [None]

        def judge(inputs: tuple[Any, ...]) -> bool:
            chosen = self._choose(inputs)
            if chosen == waived:
                accepted[0] = inputs
            else:
                refuse(chosen)
            return chosen == waived

        lines = [f"inputs = {self._reads}", "return inputs == accepted[0] or judge(inputs)"]
        return _function("values, grid, block", lines, accepted=accepted, judge=judge)


class VariantLauncher:
    """`launch` is that of the variant which ran last, so the usual launch pays only its guard."""

    def __init__(
        self, variants: Variants, prepare: Callable[[Translation, Guard | None], Launcher]
    ) -> None:
        self._variants = variants
        self._prepare = prepare
        self._launchers: dict[int, Launcher] = {}
        self._lock = threading.RLock()
        self._wanted = threading.local()

    def launch(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int = 0, stream: Any = None
    ) -> None:
        """The first launch, which hides this method."""
        self._wanted.variant = 0
        with contextlib.suppress(Error):  # The launcher says what is wrong.
            self._wanted.variant = self._variants.choose(grid, block, args)
        self._switch(grid, block, args, shared_mem, stream)

    def _switch(self, *launch: Any) -> None:
        waived = self._wanted.variant
        with self._lock:
            if waived not in self._launchers:
                guard = None
                if self._variants.signature.assumptions is not None:
                    guard = _Guard(self._variants.test(waived, self._want), self._switch)
                self._launchers[waived] = self._prepare(self._variants.translation(waived), guard)
        vars(self)["launch"] = chosen = self._launchers[waived].launch
        chosen(*launch)

    def _want(self, waived: int) -> None:
        self._wanted.variant = waived


class _Guard:
    __slots__ = ("holds", "otherwise")

    def __init__(
        self, holds: Callable[[Sequence[Any], Dim, Dim], bool], otherwise: Callable[..., None]
    ) -> None:
        self.holds = holds
        self.otherwise = otherwise


def _function(params: str, lines: list[str], **names: object) -> Callable[..., Any]:
    scope: dict[str, Any] = {"field": _field, **names}
    exec("\n    ".join([f"def made({params}):", *lines]), scope)
    made: Callable[..., Any] = scope["made"]
    return made


def _field(struct: Any, offset: int, size: int, signed: bool) -> int:
    return int.from_bytes(bytes(struct)[offset : offset + size], "little", signed=signed)
