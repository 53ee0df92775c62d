"""Lower `mma` to tensor core instructions.

A prefetched operand is read from its pipeline stage. One that already has the right layout, as the
weights of attention do, is read from registers. Any other goes through shared memory. A small
loop-invariant operand is loaded once, before the loop.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.tiles.arithmetic import binary, number
from rs2cu.transpiler.tiles.ops import Op, tile_type
from rs2cu.transpiler.tiles.simt.builder import Builder, address_of, at
from rs2cu.transpiler.tiles.simt.fragments import MmaLayout, Operand, last_axes
from rs2cu.transpiler.tiles.simt.layouts import Layout, compact, registers, same_threads, vector_of
from rs2cu.transpiler.tiles.simt.memory import store_vector
from rs2cu.transpiler.tiles.simt.mma_scalar import finish_accumulator, init_accumulator
from rs2cu.transpiler.tiles.simt.registers import Reader, TileValues
from rs2cu.transpiler.tiles.simt.swizzle import CHUNK_BITS, SwizzledLayout
from rs2cu.typemap import types as cu

_MAX_HOISTED_WORDS = 64
_PACK = ir.Intrinsic("pack_pair", "rs::pack_pair({0}, {1})", ir.Effect.PURE, cu.U32)

Fetch = Callable[[ir.Local, ir.Expr, int], None]
"""Fills an array with an operand's words, given the index of the first and their count."""


@dataclass(slots=True)
class SharedTile:
    shared: SwizzledLayout
    start: ir.Expr


class TensorCores:
    """Emits tensor core multiplications.

    `prefetched` locates the tiles that software pipelines hold. `preheaders` has a placeholder
    before each loop that encloses the current statement.
    """

    def __init__(self, tiles: TileValues) -> None:
        self._tiles, self._code = tiles, tiles.code
        self.prefetched: dict[ir.Local, SharedTile] = {}
        self.preheaders: list[Body] = []

    def multiply(self, op: Op, product: MmaLayout) -> None:
        code, operands = self._code, product.operands
        hoisted = [self._hoist(op, each) for each in operands]
        acc = init_accumulator(self._tiles, op, product.layout)
        fetches = iter(self._prepare([x for x, k in zip(operands, hoisted, strict=True) if not k]))
        name = "mma_f16" if tile_type(op.tiles[0]).element is cu.F16 else "mma_bf16"
        with code.loop(operands[0].steps, "k") as step:
            sides = []
            for operand, array, label in zip(operands, hoisted, ("left", "right"), strict=True):
                first = binary("*", step, operand.words)
                if array is None:
                    array = code.array(label, cu.U32, operand.words)
                    next(fetches)(array, first, operand.words)
                    first = number(0)
                sides.append((operand, array, first))
            with code.loop(registers(product.layout), step=4) as register:
                places = [at(acc.array, register)]
                for operand, array, first in sides:
                    offset = binary("*", code.value_of(operand.chosen_by, register), operand.width)
                    places.append(at(array, binary("+", first, offset)))
                code.warp_call(name, *map(address_of, places))
        finish_accumulator(self._tiles, op, acc)

    def _hoist(self, op: Op, operand: Operand) -> ir.Local | None:
        """Load a small invariant operand before the innermost loop, and return its words."""
        code, words = self._code, operand.steps * operand.words
        if words > _MAX_HOISTED_WORDS or not self._tiles.flow.is_invariant(operand.tile, op):
            return None
        if self._in_pipeline(operand.tile, operand.layout):
            return None
        with code.into(self.preheaders[-1]):
            (fetch,) = self._prepare([operand])
            array = code.array(operand.tile.name, cu.U32, words)
            fetch(array, number(0), words)
        return array

    def _prepare(self, operands: list[Operand]) -> list[Fetch]:
        tiles, code = self._tiles, self._code
        fetches: dict[int, Fetch] = {}
        staged: dict[int, tuple[SwizzledLayout, Layout, int, Reader]] = {}
        for n, operand in enumerate(operands):
            tile, held = operand.tile, tiles.preferred(operand.tile)
            if prefetched := self._in_pipeline(tile, operand.layout):
                fetches[n] = _from_shared(code, *prefetched)
            elif held is None or same_threads(held, operand.layout):
                fetches[n] = _from_registers(code, tiles.reader(tile, operand.layout))
            else:
                shared, layout, width = self._staging_layout(tile, held)
                staged[n] = shared, layout, width, tiles.reader(tile, layout)
        if staged:
            code.barrier()
            skip = 0
            for n, (shared, layout, width, reader) in staged.items():
                element = tile_type(operands[n].tile).element
                start = code.scratch(element, shared.size, skip)
                skip += shared.size * 2
                with code.when(code.owns(layout)), code.loop(registers(layout), step=width) as r:
                    address = shared.address(code, start, layout, r)
                    store_vector(code, address, reader, r, width, is_global=False)
                fetches[n] = _from_shared(code, SharedTile(shared, start), operands[n].layout)
            code.barrier()
        return [fetches[n] for n in range(len(operands))]

    def _in_pipeline(self, tile: ir.Local, layout: Layout) -> tuple[SharedTile, Layout] | None:
        while (op := self._tiles.flow.lazy.get(tile)) and op.name == "rearrange":
            tile, layout = op.tiles[0], op.source_layout(layout)
        return (self.prefetched[tile], layout) if tile in self.prefetched else None

    def _staging_layout(self, tile: ir.Local, held: Layout) -> tuple[SwizzledLayout, Layout, int]:
        """Choose how a tile is written to shared memory, and the width of each store.

        Rows run along the axis on which a thread holds neighbours, so that the stores are wide.
        """
        row = min(last_axes(tile), key=lambda axis: held[axis.start])
        vector = vector_of(held, row[:CHUNK_BITS])
        shared = SwizzledLayout.of(tile, row, self._code.block.slabs)
        return shared, compact(held, vector), 1 << len(vector)


def _from_shared(code: Builder, source: SharedTile, layout: Layout) -> Fetch:
    def fetch(array: ir.Local, first: ir.Expr, words: int) -> None:
        count = min(words, 4)
        with code.loop(words, "w", step=count) as word:
            register = binary("*", binary("+", first, word), 2)
            to = at(array, word)
            source.shared.load_matrices(code, source.start, layout, register, to, count)

    return fetch


def _from_registers(code: Builder, reader: Reader) -> Fetch:
    def fetch(array: ir.Local, first: ir.Expr, words: int) -> None:
        with code.loop(words, "w") as word:
            low = code.let("r", binary("*", binary("+", first, word), 2))
            pair = [reader(low), reader(binary("+", low, 1))]
            code.assign(at(array, word), ir.Apply(cu.U32, _PACK, pair))

    return fetch
