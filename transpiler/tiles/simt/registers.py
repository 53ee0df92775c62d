"""Materialize tiles in registers, and convert between layouts.

An operation asks for its operands in the layout that suits it. A lazy tile is computed directly in
that layout. A load or a variable is deferred: it takes the layout of its first use, and its code is
built only then. Any other mismatch is a layout conversion through shared memory.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import load
from rs2cu.transpiler.tiles.arithmetic import all_of, binary
from rs2cu.transpiler.tiles.dataflow import Dataflow
from rs2cu.transpiler.tiles.ops import Op, tile_type
from rs2cu.transpiler.tiles.simt import layouts
from rs2cu.transpiler.tiles.simt.builder import Builder, at, deref_at
from rs2cu.transpiler.tiles.simt.layouts import Layout, compact, registers
from rs2cu.typemap import types as cu
from rs2cu.typemap.layout import size_of

_CONVERSION_BYTES = 32 << 10

Reader = Callable[[ir.Expr], ir.Expr]
"""Maps a register number to its element, after appending any statements that compute it."""


@dataclass(slots=True, eq=False)
class RegisterTile:
    """A materialized tile. Each thread holds its elements in `array`."""

    array: ir.Local
    layout: Layout

    @property
    def element(self) -> cu.CudaType:
        return self.array.type.element if isinstance(self.array.type, cu.Array) else self.array.type

    def read(self, register: ir.Expr) -> ir.Expr:
        return load(at(self.array, register))


@dataclass(slots=True, eq=False)
class DeferredTile:
    """A tile whose layout is not chosen yet.

    `choose` maps the layout that the first use wants to the one that the tile gets. The array is
    then declared in `home`, and the `writers` build the code that fills it. `natural` is the best
    layout for loading it.
    """

    home: Body
    choose: Callable[[Layout], Layout]
    writers: list[Callable[[RegisterTile], None]] = field(default_factory=list)
    natural: Layout | None = None


class TileValues:
    """The state of every tile: `held` in registers, `deferred`, or lazy."""

    def __init__(self, code: Builder, flow: Dataflow) -> None:
        self.code = code
        self.flow = flow
        self.held: dict[ir.Local, RegisterTile] = {}
        self.deferred = {tile: DeferredTile(code.placeholder(), compact) for tile in flow.variables}
        self.splats: dict[ir.Local, ir.Expr] = {}

    def allocate(self, name: str, element: cu.CudaType, layout: Layout) -> RegisterTile:
        return RegisterTile(self.code.array(name, element, registers(layout)), layout)

    def allocate_for(self, tile: ir.Local, layout: Layout) -> RegisterTile:
        return self.allocate(tile.name, tile_type(tile).element, layout)

    def fill(self, held: RegisterTile, reader: Reader) -> RegisterTile:
        with self.code.loop(registers(held.layout)) as register:
            self.code.assign(at(held.array, register), reader(register))
        return held

    # Choosing layouts

    def preferred(self, *tiles: ir.Local, natural: bool = True) -> Layout | None:
        """Return a layout in which one of `tiles` is already held, if there is one.

        With `natural`, fall back on the layout in which one of them is best loaded.
        """

        @cache
        def find(tile: ir.Local, weak: bool) -> Layout | None:
            if tile in self.held:
                return self.held[tile].layout
            if tile in self.deferred:
                return self.deferred[tile].natural if weak else None
            op = self.flow.lazy.get(tile)
            if op is None or (op.tiles and tile_type(op.tiles[0]).bits != tile_type(tile).bits):
                return None
            found = next((x for t in op.tiles if (x := find(t, weak)) is not None), None)
            if found is None or op.name != "rearrange":
                return found
            return tuple(bit for _, bit in sorted(zip(op.bit_map, found, strict=True)))

        found = (find(tile, weak) for weak in (False, natural) for tile in tiles)
        return next((layout for layout in found if layout is not None), None)

    def layout_for(self, *tiles: ir.Local) -> Layout:
        found = self.preferred(*tiles)
        return self.code.block.blocked(tiles[0]) if found is None else found

    def materialize(self, tile: ir.Local, wanted: Layout) -> RegisterTile:
        """Return the tile's registers. A deferred tile now gets its layout, guided by `wanted`."""
        if tile not in self.held:
            deferred = self.deferred.pop(tile)
            with self.code.into(deferred.home):
                self.held[tile] = self.allocate_for(tile, deferred.choose(wanted))
            for write in deferred.writers:
                write(self.held[tile])
        return self.held[tile]

    def materialize_rest(self) -> None:
        while self.deferred:
            tile = next(iter(self.deferred))
            self.materialize(tile, self.layout_for(tile))

    # Reading

    def reader(self, tile: ir.Local, layout: Layout) -> Reader:
        """Return a reader in `layout`. Any conversion happens here, so reads are thread-local."""
        return self.readers([tile], layout)[0]

    def readers(self, tiles: Sequence[ir.Local], layout: Layout) -> list[Reader]:
        """Return readers for use in one loop, which compute each shared subexpression once."""
        made: dict[tuple[ir.Local, Layout], Reader] = {}
        return [self._reader(tile, layout, made) for tile in tiles]

    def _reader(
        self, tile: ir.Local, layout: Layout, made: dict[tuple[ir.Local, Layout], Reader]
    ) -> Reader:
        if (tile, layout) not in made:
            if tile in self.flow.lazy:
                made[tile, layout] = self._computed(self.flow.lazy[tile], layout, made)
            else:
                made[tile, layout] = self.view(self.materialize(tile, layout), layout)
        return made[tile, layout]

    def _computed(
        self, op: Op, layout: Layout, made: dict[tuple[ir.Local, Layout], Reader]
    ) -> Reader:
        if op.name == "splat":
            return lambda _: self.splats[op.target]
        if op.name == "coordinate":
            bits = [layout[n] for n in op.bit_range()]
            return lambda register: self.code.value_of(bits, register)
        if op.name == "rearrange":
            return self._reader(op.tiles[0], op.source_layout(layout), made)
        operands = [self._reader(tile, layout, made) for tile in op.tiles]

        @cache
        def element(register: ir.Expr) -> ir.Expr:
            args = [operand(register) for operand in operands]
            with self.code.into(self.code.stmts, op.call.span):
                return self.code.call(op.functions[0], args, op.target.name)

        return element

    def view(self, held: RegisterTile, layout: Layout) -> Reader:
        if not layouts.same_threads(held.layout, layout):
            held = self.convert_layout(held.read, held.element, held.layout, compact(layout))
        order = sorted(zip(held.layout, layout, strict=True))
        bits = [wanted for own, wanted in order if own.kind == "register"]
        return lambda register: held.read(self.code.value_of(bits, register))

    def convert_layout(
        self,
        source: Reader,
        element: cu.CudaType,
        layout: Layout,
        wanted: Layout,
        fixed: Mapping[range, ir.Expr] | None = None,
    ) -> RegisterTile:
        """Move elements between threads through shared memory, in as many rounds as needed.

        `fixed` maps ranges of index bits to values. Only the matching elements are taken, and the
        result is indexed by the remaining bits.
        """
        code, fixed = self.code, fixed or {}
        kept = [bit for n, bit in enumerate(layout) if not any(n in run for run in fixed)]
        pairs = [pair for pair in zip(kept, wanted, strict=True) if pair[0].kind != "slab"]
        old, new = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        fit = min(len(pairs), (_CONVERSION_BYTES // size_of(element)).bit_length() - 1)
        result, shared = self.allocate("", element, wanted), code.scratch(element, 1 << fit)
        with code.loop(1 << len(pairs) - fit, "part", unroll=1) as part:
            code.barrier()
            with code.when(code.owns(layout)), code.loop(registers(layout)) as register:
                runs = [([layout[n] for n in run], value) for run, value in fixed.items()]
                tests = [
                    binary("==", code.value_of(bits, register), value)
                    for bits, value in [*runs, (old[fit:], part)]
                ]
                with code.when(all_of(tests)):
                    place = deref_at(shared, code.value_of(old[:fit], register))
                    code.assign(place, source(register))
            code.barrier()
            with (
                code.loop(registers(wanted)) as register,
                code.when(binary("==", code.value_of(new[fit:], register), part)),
            ):
                value = load(deref_at(shared, code.value_of(new[:fit], register)))
                code.assign(at(result.array, register), value)
        return result

    # Writing

    def compute(self, op: Op) -> None:
        """Materialize the result of a pure operation."""
        layout = self.preferred(*op.tiles) if op.name == "map" else None
        if layout is None:
            layout = self.code.block.blocked(op.target)
        reader = self._computed(op, layout, {})
        self.held[op.target] = self.fill(self.allocate_for(op.target, layout), reader)

    def assign(self, op: Op) -> None:
        """Assign to a tile variable, through a temporary if the value permutes the variable."""
        variable, value, span = op.target, op.tiles[0], op.call.span
        placeholder = self.code.placeholder()

        def write(held: RegisterTile) -> None:
            with self.code.into(placeholder, span):
                made: dict[tuple[ir.Local, Layout], Reader] = {}
                reader = self._reader(value, held.layout, made)
                if any(tile is variable and layout != held.layout for tile, layout in made):
                    reader = self.fill(self.allocate_for(value, held.layout), reader).read
                self.fill(held, reader)

        layout = self.preferred(value, natural=False)
        if variable in self.deferred and layout is None:
            self.deferred[variable].writers.append(write)
        else:
            write(self.materialize(variable, layout or ()))
