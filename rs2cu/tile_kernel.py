"""A cuTile entry. Each launch picks the variant that its arguments allow, and builds it once."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rs2cu.errors import LaunchError
from rs2cu.module import Extents, Kernel
from rs2cu.runtime.args.arrays import any_view
from rs2cu.runtime.args.geometry import Dim, tile_grid_of
from rs2cu.runtime.args.packing import Packer
from rs2cu.runtime.args.repeats import Repeat, looks_of
from rs2cu.runtime.args.tile_arguments import Arguments, needs_flat_grid
from rs2cu.runtime.protocols import Launcher
from rs2cu.typemap.abi.signature import Signature, Translation
from rs2cu.typemap.abi.tiles import Fact, TileEntry, Variant
from rs2cu.typemap.types import SCALARS

if TYPE_CHECKING:
    from rs2cu.runtime.cuda.nvrtc import Compiled

_MOST_RECENT = 256
_CPU_RUNS = "sm_90"
"""The CPU runs this GPU's variant, and so tests it."""


@dataclass(slots=True)
class _Built:
    """In `signature` any arrays may alias. Strided ones interleave, and are checked apart."""

    translation: Translation
    signature: Signature
    written: dict[str, bool]
    launcher: Launcher | None = None


@dataclass(slots=True)
class _Ready:
    launcher: Launcher
    grid: Dim
    threads: int | None
    shared_bytes: int
    repeat: Repeat


@dataclass(slots=True)
class _Recent:
    """Launches by their looks, in which the values of the scalars `decisive` count."""

    decisive: frozenset[str]
    launches: dict[Hashable, _Ready]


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
        from rs2cu.runtime.cuda.build import compile_hosted

        if args is not None:
            arguments = Arguments(self.name, self._entry, args)
            grid = arguments.grid(None) if arguments.has_grid() else None
            built = self._variant_for(arguments, arch, grid)
            Packer(built.signature).pack(arguments.flat(grid), any_view)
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

    @cached_property
    def _recent(self) -> _Recent:
        return _Recent(frozenset(), {})

    def _trusted(self, arch: str) -> tuple[Fact, ...]:
        entry, limit = self.signature.tiles, min(self._entry.max_divisibility[arch], 16)
        assert entry is not None
        return tuple(
            Fact(max(1, limit // SCALARS[p.element].size), len(p.shape) - 1) if p.shape else Fact()
            for p in entry.params
        )

    def _variant(self, variant: Variant) -> _Built:
        key = (*variant.values(), *vars(variant).values())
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

    def _variant_for(self, arguments: Arguments, arch: str, grid: Dim | None) -> _Built:
        """Only a translation can say what it would assume, so the most hopeful comes first."""
        generics = arguments.generics(self._info.generics, self._generics)
        flat_grid = grid is not None and needs_flat_grid(grid)
        known = generics, arguments.facts(arch), flat_grid, arch or _CPU_RUNS
        whole_tiles, in_range = arguments.fills_its_tiles(), True
        while True:
            built = self._variant(Variant(*known, whole_tiles, in_range))
            assert built.signature.tiles is not None
            is_whole, is_in_range = arguments.allows(built.signature.tiles, grid)
            if is_whole and is_in_range:
                arguments.verify(built.signature.tiles, built.written)
                return built
            whole_tiles, in_range = whole_tiles and is_whole, in_range and is_in_range

    def _launch(self, args: Sequence[Any], given: Extents | None, stream: Any) -> None:
        recent, arch = self._recent, self._module._executor().architecture()
        asked = None if given is None else tile_grid_of(given)
        seen = looks_of(self._entry.params, args, recent.decisive)
        ready = recent.launches.get((seen[0], asked, arch)) if seen else None
        values = ready.repeat.flat(args, seen[1]) if ready and seen else None
        if ready is None or values is None:
            ready, values = self._make_ready(args, asked, arch)
        ready.launcher.launch(ready.grid, ready.threads, values, ready.shared_bytes, stream)

    def _make_ready(
        self, args: Sequence[Any], asked: Dim | None, arch: str
    ) -> tuple[_Ready, list[Any]]:
        arguments, recent = Arguments(self.name, self._entry, args), self._recent
        grid = arguments.grid(asked)
        built = self._variant_for(arguments, arch, grid)
        signature = built.signature
        assert signature.tiles is not None
        with self._module._lock, self._located():
            executor = self._module._executor()
            built.launcher = built.launcher or executor.prepare(built.translation, signature)
            ready = _Ready(
                built.launcher,
                (math.prod(grid), 1, 1) if needs_flat_grid(grid) else grid,
                signature.max_threads,
                signature.tiles.shared_bytes,
                arguments.repeat(grid, built.written),
            )
            decisive = recent.decisive | arguments.decisive(signature.tiles)
            if decisive != recent.decisive or len(recent.launches) >= _MOST_RECENT:
                recent = self._recent = _Recent(decisive, {})
            if seen := looks_of(self._entry.params, args, decisive):
                recent.launches[seen[0], asked, arch] = ready
        return ready, arguments.flat(grid)
