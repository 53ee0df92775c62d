"""Use-def information for tiles, and the choice of which tiles to materialize.

After normalization a tile is either a *variable*, which only copies (`rearrange`) assign, or an SSA
value, whose one definition dominates its uses. An SSA value is *lazy* if it is never materialized:
each use recomputes the elements that it needs, in its own layout. That fuses elementwise chains,
and lets `broadcast` move no data.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from rs2cu.transpiler.base.diagnostics import Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import inherit_name, load, loaded_local
from rs2cu.transpiler.tiles import ops
from rs2cu.transpiler.tiles.ops import Op, tile_type
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.tiles import TileType

_PURE = ("splat", "coordinate", "rearrange", "map")


@dataclass(slots=True)
class Position:
    """Where an operation stands. Statements are numbered in program order.

    `scope` is the `[first, last]` range of numbers of the enclosing statement list. `loops` has
    that range for each enclosing loop, outermost first.
    """

    number: int
    scope: list[int]
    loops: tuple[list[int], ...]


class Dataflow:
    """A normalized body, with the definitions and uses of its tiles."""

    def __init__(self, body: Body) -> None:
        self._index(_as_calls(body))
        self.variables = dict.fromkeys(tile for tile in self.uses if not self._is_ssa(tile))
        self._index(self._assign_by_copies(self.body))
        self.lazy: dict[ir.Local, Op] = {}
        self._choose_lazy()
        for op in reversed(self.lazy.values()):
            if op.name == "rearrange":
                inherit_name(op.tiles[0], op.target)

    def may_precede(self, first: Op, second: Op) -> bool:
        """Return whether `first` may run before `second`, perhaps in an earlier iteration."""
        a, b = self.positions[first], self.positions[second]
        return a.number < b.number or bool(a.loops and b.loops and a.loops[0] is b.loops[0])

    def is_invariant(self, tile: ir.Local, use: Op) -> bool:
        """Return whether `use` is in a loop, and `tile` can be computed before the innermost
        one."""
        loops, sources = self.positions[use].loops, [tile]
        if not loops:
            return False
        for each in sources:
            op = self.lazy.get(each)
            if op is not None and op.name != "splat":
                sources += [operand for operand in op.tiles if operand not in sources]
            elif each in self.variables or self._defined_at(each) > loops[-1][0]:
                return False
        return True

    def _defined_at(self, tile: ir.Local) -> int:
        return self.positions[self.definitions[tile][0]].number

    def _index(self, body: Body) -> None:
        self.body = body
        self.ops: dict[ir.Stmt, Op] = {}
        self.positions: dict[Op, Position] = {}
        self.definitions: dict[ir.Local, list[Op]] = defaultdict(list)
        self.uses: dict[ir.Local, list[Op]] = defaultdict(list)
        self._number(body, 0, ())

    def _number(self, body: Body, number: int, loops: tuple[list[int], ...]) -> int:
        scope = [number, number]
        for stmt in body:
            number += 1
            if type(stmt) is ir.Call and ops.name_of(stmt):
                op = self.ops[stmt] = Op.of(stmt)
                self.positions[op] = Position(number, scope, loops)
                for tile in dict.fromkeys(op.tiles):
                    self.uses[tile].append(op)
                if stmt.target is not None and isinstance(stmt.target.type, TileType):
                    self.definitions[stmt.target].append(op)
                    self.uses.setdefault(stmt.target, [])
            extent = [number, number]
            inside = (*loops, extent) if isinstance(stmt, ir.AnyLoop) else loops
            for block in walk.blocks(stmt):
                number = self._number(block, number, inside)
            extent[1] = number
        scope[1] = number
        return number

    def _is_ssa(self, tile: ir.Local) -> bool:
        if len(self.definitions[tile]) != 1:
            return False
        made = self.positions[self.definitions[tile][0]]
        uses = (self.positions[use].number for use in self.uses[tile])
        return all(made.number < use <= made.scope[1] for use in uses)

    def _assign_by_copies(self, body: Body) -> Body:
        out: Body = []
        for stmt in body:
            if type(stmt) is ir.Call and (variable := stmt.target) and variable in self.variables:
                value = ir.Local(variable.type, "")
                out.append(ir.Call(stmt.span, value, stmt.callee, stmt.args))
                out.append(_copy(stmt.span, variable, value))
            else:
                out.append(walk.map_blocks(stmt, self._assign_by_copies))
        return out

    def _choose_lazy(self) -> None:
        """Make pure operations lazy, unless an operand would change first or work would repeat.

        A `map` may repeat if it is `free`, which means that it depends on no materialized tile.
        """
        pure = [
            op for op in self.ops.values() if op.name in _PURE and op.target not in self.variables
        ]
        free: set[ir.Local] = set()
        for op in pure:
            if free.issuperset(op.tiles):
                free.add(op.target)
        # A lazy tile's horizon is the last statement at which it is computed.
        horizons: dict[ir.Local, int] = {}
        repeated: set[ir.Local] = set()
        for op in reversed(pure):
            tile, made, uses = op.target, self.positions[op], self.uses[op.target]
            horizon, again = made.number, len(uses) > 1
            for use in uses:
                at, result = self.positions[use], use.call.target
                inner = at.loops[len(made.loops) :]
                horizon = max(horizon, inner[0][1] + 1 if inner else at.number)
                again |= bool(inner)
                if result is not None and result in self.lazy:
                    horizon = max(horizon, horizons[result])
                    again |= result in repeated or tile_type(result).bits > tile_type(tile).bits
            changes = (d for t in op.tiles if t in self.variables for d in self.definitions[t])
            if any(made.number < self.positions[change].number < horizon for change in changes):
                continue
            if op.name != "map" or tile in free or not again:
                self.lazy[tile], horizons[tile] = op, horizon
                repeated.update([tile] if again else [])


def _copy(span: Span, target: ir.Local, source: ir.Local) -> ir.Call:
    same = [ir.Const(cu.I32, bit) for bit in range(tile_type(target).bits)]
    return ir.Call(span, target, ops.intrinsic("rearrange", target.type), [load(source), *same])


def _as_calls(body: Body) -> Body:
    """Rewrite `body` so that tiles live only in locals, which only tile operations access."""
    out: Body = []
    for stmt in body:
        if type(stmt) is ir.Assign and isinstance(stmt.place.type, TileType):
            out += _assigned(stmt.span, stmt.place, stmt.value)
        elif type(stmt) is ir.Call and (name := ops.name_of(stmt)):
            args = list(stmt.args)
            for position, arg in enumerate(args):
                if isinstance(arg.type, TileType) and not loaded_local(arg):
                    args[position] = load(held := ir.Local(arg.type, ""))
                    out += _assigned(stmt.span, held, arg)
            if stmt.target is not None or name in ops.WRITING:
                out.append(ir.Call(stmt.span, stmt.target, stmt.callee, args))
        else:
            if any(holds_tile(node.type) for node in walk.own_nodes(stmt)):
                raise _misplaced(stmt.span)
            out.append(walk.map_blocks(stmt, _as_calls))
    return out


def _assigned(span: Span, place: ir.Place, value: ir.Expr) -> Body:
    if isinstance(place, ir.Local):
        if isinstance(value, ir.Undefined):
            return []
        if isinstance(value, ir.Select):
            arms = (_assigned(span, place, arm) for arm in (value.then, value.otherwise))
            return [ir.If(span, value.condition, *arms)]
        if source := loaded_local(value):
            return [_copy(span, place, source)]
    raise _misplaced(span)


def holds_tile(type: cu.CudaType) -> bool:
    match type:
        case TileType():
            return True
        case cu.Array():
            return holds_tile(type.element)
        case cu.Struct():
            return any(holds_tile(field.type) for field in type.fields or ())
        case cu.Enum():
            return any(holds_tile(f.type) for variant in type.variants for f in variant.fields)
    return False


def _misplaced(span: Span) -> Unsupported:
    return Unsupported(
        "a tile is spread over a block's registers, and cannot be used in this way",
        span,
        help="keep tiles in variables, tuples and structs: do not print them, choose among them "
        "by a run-time index or reference, or pass them to a recursive function",
    )
