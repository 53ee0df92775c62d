"""A cuTile entry. Each launch picks the variant that its arguments allow, and builds it once."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rs2cu.classes import dataclass, replace
from rs2cu.errors import LaunchError
from rs2cu.module import Extents, Kernel
from rs2cu.runtime.executor import Launcher
from rs2cu.typemap.signature import Signature, Translation
from rs2cu.typemap.tiles import Fact, TileEntry, Variant
from rs2cu.typemap.types import SCALARS

if TYPE_CHECKING:
    from rs2cu.runtime.entries import Arguments
    from rs2cu.runtime.nvrtc import Compiled

_CPU_RUNS = "sm_90"
"""The CPU runs this GPU's variant, and so tests it."""


@dataclass(slots=True)
class _Built:
    """In `signature` any arrays may alias. Strided ones interleave, and are checked apart."""

    translation: Translation
    signature: Signature
    written: dict[str, bool]
    launcher: Launcher | None = None


class TileKernel(Kernel):
    def __call__(
        self,
        grid: Extents,
        block: Extents,
        args: Sequence[Any],
        *,
        shared_mem: int = 0,
        stream: Any = None,
    ) -> None:
        """`block` and `shared_mem` are ignored, as the compiler chooses them."""
        self._launch(args, grid, stream)

    def launch(
        self,
        *args: Any,
        threads: Extents | None = None,
        grid: Extents | None = None,
        block: Extents | None = None,
        shared_mem: int = 0,
        stream: Any = None,
    ) -> None:
        """Launches a block for each tile of the outputs, or else `grid` blocks."""
        if threads is not None:
            raise LaunchError(f"`{self.name}` works on tiles, so it takes `grid=`, not `threads=`")
        self._launch(args, grid, stream)

    def compile(self, arch: str = "sm_90", *, args: Sequence[Any] | None = None) -> Compiled:
        """Without `args`, arrays are taken to be as aligned as `max_divisibility` allows, if the
        entry gives that for `arch`."""
        from rs2cu.runtime.arguments import Packer
        from rs2cu.runtime.arrays import any_view
        from rs2cu.runtime.entries import Arguments
        from rs2cu.runtime.hosted import compile_hosted

        if args is not None:
            arguments = Arguments(self.name, self._entry, args)
            built = self._variant_for(arguments, arch, flat_grid=False)
            Packer(built.signature).pack(arguments.flat(), any_view)
            translation = built.translation
        elif arch in self._entry.max_divisibility:
            translation = self._variant(Variant(self._generics, self._trusted(arch))).translation
        else:
            translation = self._translation()
        with self._located():
            return compile_hosted(translation, arch)

    @cached_property
    def _entry(self) -> TileEntry:
        entry = self._module._compiler.tile_entry(self._info)
        assert entry is not None
        return entry

    @cached_property
    def _variants(self) -> dict[object, _Built]:
        return {}

    def _trusted(self, arch: str) -> tuple[Fact, ...]:
        entry, limit = self.signature.tiles, min(self._entry.max_divisibility[arch], 16)
        assert entry is not None
        return tuple(
            Fact(max(1, limit // SCALARS[p.element].size), len(p.shape) - 1) if p.shape else Fact()
            for p in entry.params
        )

    def _variant(self, variant: Variant) -> _Built:
        key = (*variant.values(), variant.facts, variant.flat_grid, variant.arch)
        if key not in self._variants:
            translation = self._module._compiler.translate([(self._info, variant)])
            signature = translation.kernels[0]
            arrays = [param for param in signature.params if param.passing != "value"]
            names = [param.name for param in self._entry.params if param.kind != "scalar"]
            written = {name: param.written for name, param in zip(names, arrays, strict=True)}
            params = [replace(param, may_alias=True) for param in signature.params]
            built = _Built(translation, replace(signature, params=params), written)
            # Facts that change no code share what is built.
            twins = (
                x for x in [*self._variants.values()] if x.translation.cuda == translation.cuda
            )
            same = (x for x in twins if x.signature.tiles == signature.tiles)
            self._variants[key] = next(same, built)
        return self._variants[key]

    def _variant_for(self, arguments: Arguments, arch: str, flat_grid: bool) -> _Built:
        generics = arguments.generics(self._info.generics, self._generics)
        variant = Variant(generics, arguments.facts(arch), flat_grid, arch or _CPU_RUNS)
        built = self._variant(variant)
        assert built.signature.tiles is not None
        arguments.verify(built.signature.tiles, built.written)
        return built

    def _launch(self, args: Sequence[Any], given: Extents | None, stream: Any) -> None:
        from rs2cu.runtime.entries import Arguments, needs_flat_grid

        arguments = Arguments(self.name, self._entry, args)
        grid, executor = arguments.grid(given), self._module._executor()
        built = self._variant_for(arguments, executor.architecture(), needs_flat_grid(grid))
        if built.launcher is None:
            with self._module._lock, self._located():
                built.launcher = built.launcher or executor.prepare(
                    built.translation, built.signature
                )
        values = arguments.flat()
        if needs_flat_grid(grid):
            values, grid = [*values, *grid], (math.prod(grid), 1, 1)
        signature = built.signature
        assert signature.tiles is not None
        shared_bytes = signature.tiles.shared_bytes
        built.launcher.launch(grid, signature.max_threads, values, shared_bytes, stream)
