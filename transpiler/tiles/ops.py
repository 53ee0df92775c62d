"""The operations on tiles. In the IR each is a call of an intrinsic, until `distribute` runs.

An element's index is its row-major position. Extents are powers of two, so each axis is a run of
bits of that index, and operations name bits. `f` is a pointer to a function on scalars.

    splat(value)                        every element is `value`
    item(tile)                          the one element, as a scalar
    coordinate(low, count)              those bits of each element's index, as an `i32`
    rearrange(tile, bit..)              bit j of the operand's index is `bit[j]` of the result's
    extract(tile, (low, count, at)..)   the elements in which each run of bits has the value `at`
    map(f, tile..)                      `f` of each element; it has no effects
    read(f, tile..)                     likewise, but `f` reads memory
    write(f, tile..)                    `f` writes memory, and runs once for each element
    atomic(f, tile..)                   likewise, in order with all else that the block does
    reduce(f, tile, low, count)         folds those bits away; `f` is associative and commutative
    scan(f, tile, low, count, reverse)  the running totals; `f` is associative
    mma(left, right, sum)               `left * right + sum` over the last two axes
    load(padding, window..)             a window is a pointer, then the extents, the strides and
    store(tile, window..)               the tile's index, each with one number for an axis
    check(index, count, axis)           panics unless `0 <= index < count`
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.tiles import TileType

_Bit = TypeVar("_Bit")
_PREFIX = "tile."
TILE_COUNT = ir.Intrinsic("tile_count", "rs::tile_count({0}, {1})", ir.Effect.PURE, cu.I32)
WRITING = ("write", "atomic", "store")


def intrinsic(name: str, result: cu.CudaType) -> ir.Intrinsic:
    """None is pure, so that each stays a statement."""
    effect = ir.Effect.WRITES if name in (*WRITING, "check") else ir.Effect.READS
    return ir.Intrinsic(_PREFIX + name, "", effect, result)


def name_of(stmt: ir.Stmt) -> str:
    """The operation that a statement is, or ""."""
    if type(stmt) is ir.Call and type(stmt.callee) is ir.Intrinsic:
        prefix, _, name = stmt.callee.name.partition(".")
        return name if f"{prefix}." == _PREFIX else ""
    return ""


def assumption(value: ir.Expr, divisor: int) -> ir.Expr:
    """`value`, with the promise that it is a multiple of `divisor`."""
    callee = ir.Intrinsic("assume_div_by", "{0}", ir.Effect.PURE, value.type)
    return ir.Apply(value.type, callee, [value, ir.Const(cu.I32, divisor)])


def is_assumption(node: object) -> bool:
    return type(node) is ir.Apply and node.callee.name == "assume_div_by"


def tile_type(tile: ir.Local) -> TileType:
    assert isinstance(tile.type, TileType)
    return tile.type


@dataclass(slots=True)
class Window:
    pointer: ir.Expr
    extents: list[ir.Expr]
    strides: list[ir.Expr]
    index: list[ir.Expr]

    @staticmethod
    def of(scalars: Sequence[ir.Expr]) -> Window:
        pointer, *rest = scalars
        rank = len(rest) // 3
        return Window(pointer, rest[:rank], rest[rank : 2 * rank], rest[2 * rank :])


@dataclass(slots=True, eq=False)
class Op:
    """One operation, with its arguments sorted by kind."""

    name: str
    call: ir.Call
    functions: list[ir.Function]
    tiles: list[ir.Local]
    scalars: list[ir.Expr]

    @staticmethod
    def of(call: ir.Call) -> Op:
        op = Op(name_of(call), call, [], [], [])
        for arg in call.args:
            if isinstance(arg, ir.FunctionRef):
                op.functions.append(arg.function)
            elif isinstance(arg.type, TileType):
                assert isinstance(arg, ir.Load) and isinstance(arg.place, ir.Local)
                op.tiles.append(arg.place)
            else:
                op.scalars.append(arg)
        return op

    @property
    def target(self) -> ir.Local:
        assert self.call.target is not None
        return self.call.target

    def constant(self, position: int) -> int:
        value = self.scalars[position]
        assert isinstance(value, ir.Const)
        return int(value.value)

    def bit_range(self, position: int = 0) -> range:
        """The bits that two numbers, `low` and `count`, stand for."""
        return range(self.constant(position), self.constant(position) + self.constant(position + 1))

    @property
    def bit_map(self) -> list[int]:
        return [self.constant(position) for position in range(len(self.scalars))]

    def source_layout(self, layout: tuple[_Bit, ...]) -> tuple[_Bit, ...]:
        """The layout of the operand of `rearrange`, given that of its result."""
        return tuple(layout[position] for position in self.bit_map)

    @property
    def accessed(self) -> ir.Local:
        """The tile that is loaded or stored."""
        return self.target if self.name == "load" else self.tiles[0]

    @property
    def window(self) -> Window:
        return Window.of(self.scalars[self.name == "load" :])
