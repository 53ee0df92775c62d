"""`mma` on tensor cores.

An operand comes from its stream's stage, or from registers if it has the right layout already, as
the weights of attention do. Any other goes through shared memory: ahead of the loop if it is the
same on every turn and is small enough to keep.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.tiles.arithmetic import binary, number
from rs2cu.transpiler.tiles.ops import Op, tile_type
from rs2cu.transpiler.tiles.simt.builder import Code, address_of, at
from rs2cu.transpiler.tiles.simt.fragments import Operand, Product, last_axes
from rs2cu.transpiler.tiles.simt.layouts import Layout, compact, registers, serves, vector_of
from rs2cu.transpiler.tiles.simt.memory import store_vector
from rs2cu.transpiler.tiles.simt.mma_scalar import keep_sum, start_sum
from rs2cu.transpiler.tiles.simt.registers import Reader, Tiles
from rs2cu.transpiler.tiles.simt.swizzle import PIECE_BITS, Swizzled
from rs2cu.typemap import types as cu

_MOST_KEPT_WORDS = 64
_PACK = ir.Intrinsic("pack_pair", "rs::pack_pair({0}, {1})", ir.Effect.PURE, cu.U32)

Fetch = Callable[[ir.Local, ir.Expr, int], None]
"""Fills an array with an operand's words, given the number of the first and how many."""


@dataclass(slots=True)
class InShared:
    shared: Swizzled
    start: ir.Expr


class Products:
    """`streamed` has the tiles that streams hold, and `ahead` a gap before each loop around the
    present statement."""

    def __init__(self, tiles: Tiles) -> None:
        self._tiles, self._code = tiles, tiles.code
        self.streamed: dict[ir.Local, InShared] = {}
        self.ahead: list[Body] = []

    def multiply(self, op: Op, product: Product) -> None:
        code, operands = self._code, product.operands
        kept = [self._keep(op, each) for each in operands]
        sums = start_sum(self._tiles, op, product.layout)
        fetches = iter(self._prepare([x for x, k in zip(operands, kept, strict=True) if not k]))
        name = "mma_f16" if tile_type(op.tiles[0]).element is cu.F16 else "mma_bf16"
        with code.each(operands[0].steps, "k") as step:
            sides = []
            for operand, array, label in zip(operands, kept, ("left", "right"), strict=True):
                first = binary("*", step, operand.words)
                if array is None:
                    array = code.array(label, cu.U32, operand.words)
                    next(fetches)(array, first, operand.words)
                    first = number(0)
                sides.append((operand, array, first))
            with code.each(registers(product.layout), step=4) as register:
                places = [at(sums.array, register)]
                for operand, array, first in sides:
                    offset = binary("*", code.value_of(operand.chosen_by, register), operand.width)
                    places.append(at(array, binary("+", first, offset)))
                code.warp_call(name, *map(address_of, places))
        keep_sum(self._tiles, op, sums)

    def _keep(self, op: Op, operand: Operand) -> ir.Local | None:
        """All of an operand's words, if they can be fetched ahead of the innermost loop."""
        code, words = self._code, operand.steps * operand.words
        if words > _MOST_KEPT_WORDS or not self._tiles.flow.is_invariant(operand.tile, op):
            return None
        if self._in_stream(operand.tile, operand.layout):
            return None
        with code.into(self.ahead[-1]):
            (fetch,) = self._prepare([operand])
            array = code.array(operand.tile.name, cu.U32, words)
            fetch(array, number(0), words)
        return array

    def _prepare(self, operands: list[Operand]) -> list[Fetch]:
        tiles, code = self._tiles, self._code
        fetches: dict[int, Fetch] = {}
        moved: dict[int, tuple[Swizzled, Layout, int, Reader]] = {}
        for n, operand in enumerate(operands):
            tile, held = operand.tile, tiles.preferred(operand.tile)
            if streamed := self._in_stream(tile, operand.layout):
                fetches[n] = _from_shared(code, *streamed)
            elif held is None or serves(held, operand.layout):
                fetches[n] = _from_registers(code, tiles.reader(tile, operand.layout))
            else:
                shared, layout, width = self._way_in(tile, held)
                moved[n] = shared, layout, width, tiles.reader(tile, layout)
        if moved:
            code.barrier()
            skip = 0
            for n, (shared, layout, width, reader) in moved.items():
                element = tile_type(operands[n].tile).element
                start = code.scratch(element, shared.size, skip)
                skip += shared.size * 2
                with code.when(code.owns(layout)), code.each(registers(layout), step=width) as r:
                    address = shared.address(code, start, layout, r)
                    store_vector(code, address, reader, r, width, is_global=False)
                fetches[n] = _from_shared(code, InShared(shared, start), operands[n].layout)
            code.barrier()
        return [fetches[n] for n in range(len(operands))]

    def _in_stream(self, tile: ir.Local, layout: Layout) -> tuple[InShared, Layout] | None:
        while (op := self._tiles.flow.lazy.get(tile)) and op.name == "rearrange":
            tile, layout = op.tiles[0], op.source_layout(layout)
        return (self.streamed[tile], layout) if tile in self.streamed else None

    def _way_in(self, tile: ir.Local, held: Layout) -> tuple[Swizzled, Layout, int]:
        """Rows run along the axis on which threads hold neighbours, so that stores are wide."""
        row = min(last_axes(tile), key=lambda axis: held[axis.start])
        vector = vector_of(held, row[:PIECE_BITS])
        shared = Swizzled.of(tile, row, self._code.block.slabs)
        return shared, compact(held, vector), 1 << len(vector)


def _from_shared(code: Code, source: InShared, layout: Layout) -> Fetch:
    def fetch(array: ir.Local, first: ir.Expr, words: int) -> None:
        count = min(words, 4)
        with code.each(words, "w", step=count) as word:
            register = binary("*", binary("+", first, word), 2)
            to = at(array, word)
            source.shared.load_matrices(code, source.start, layout, register, to, count)

    return fetch


def _from_registers(code: Code, reader: Reader) -> Fetch:
    def fetch(array: ir.Local, first: ir.Expr, words: int) -> None:
        with code.each(words, "w") as word:
            low = code.let("r", binary("*", binary("+", first, word), 2))
            pair = [reader(low), reader(binary("+", low, 1))]
            code.assign(at(array, word), ir.Apply(cu.U32, _PACK, pair))

    return fetch
