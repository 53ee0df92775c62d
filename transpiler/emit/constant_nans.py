"""Find the floats that NVRTC may constant-fold to NaN, for a workaround in comparisons.

Before sm_100, NVRTC keeps such a value as the expression `0.0 / 0.0`, and folds a comparison of two
copies of it as if they were equal. It discovers constants by inlining and unrolling, so this is a
flow-insensitive analysis of the whole program. All memory counts as one location, and any integer
may be a constant.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from enum import IntEnum

from rs2cu.transpiler.emit.overlap import base_of
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.typemap.types import Array, Enum, Float, Pointer, Struct

_SQUARE_OVERFLOWS = 1e19


class _FloatClass(IntEnum):
    """The lattice of the analysis: the worst constant that a value, or a float in it, may be."""

    NONE = 0
    FINITE = 1
    INFINITE = 2
    NAN = 3


_Location = ir.Local | ir.Function | None
"""A variable, a function's result, or None for all of memory."""


class ConstantNans:
    """The analysis, which runs at the first query. Pointers can reach the places `addressed`."""

    def __init__(self, items: Iterable[ir.Function | ir.Global], addressed: set[ir.Place]) -> None:
        self._items = items
        self._addressed = addressed
        self._worst: dict[_Location, _FloatClass] = {}
        self._readers: dict[_Location, dict[int, None]] = {}
        self._current: int | None = None
        self._is_solved = False

    def may_be_nan(self, value: ir.Expr) -> bool:
        if not self._is_solved:
            self._solve()
        return self._of(value) is _FloatClass.NAN

    def _solve(self) -> None:
        flows = [flow for item in self._items for flow in self._flows(item) if _has_floats(flow[1])]
        pending = list(reversed(range(len(flows))))
        while pending:
            self._current = pending.pop()
            location, value = flows[self._current]
            if (worst := self._of(value)) > self._worst.get(location, _FloatClass.NONE):
                self._worst[location] = worst
                pending += self._readers.get(location, ())
        self._current, self._is_solved = None, True

    def _flows(self, item: ir.Function | ir.Global) -> Iterator[tuple[_Location, ir.Expr]]:
        if isinstance(item, ir.Global):
            if item.value is not None:
                yield None, item.value
            return
        for stmt in walk.statements(item.body):
            match stmt:
                case ir.Let(value=ir.Expr() as value):
                    yield self._location(stmt.local), value
                case ir.Assign():
                    yield self._location(stmt.place), stmt.value
                case ir.For():
                    yield from ((stmt.variable, value) for value in (stmt.start, stmt.step))
                case ir.Return(value=ir.Expr() as value):
                    yield item, value
                case ir.Call():
                    for callee in self._callees(stmt.callee):
                        yield from self._arguments(callee, stmt.args)
                        if stmt.target is not None:
                            result = ir.Apply(stmt.target.type, callee, stmt.args)
                            yield self._location(stmt.target), result
            for node in walk.own_nodes(stmt):
                if type(node) is ir.Apply:
                    yield from self._arguments(node.callee, node.args)

    def _callees(
        self, callee: ir.Function | ir.Intrinsic | ir.Expr
    ) -> list[ir.Function | ir.Intrinsic]:
        if not isinstance(callee, ir.Expr):
            return [callee]
        return [item for item in self._items if isinstance(item, ir.Function)]

    def _arguments(
        self, callee: ir.Function | ir.Intrinsic, args: list[ir.Expr]
    ) -> Iterator[tuple[_Location, ir.Expr]]:
        if isinstance(callee, ir.Function) and len(callee.params) == len(args):
            yield from zip(map(self._location, callee.params), args, strict=True)

    def _location(self, place: ir.Place) -> _Location:
        root = walk.root(place)
        return root if isinstance(root, ir.Local) and root not in self._addressed else None

    def _read(self, location: _Location) -> _FloatClass:
        if self._current is not None:
            self._readers.setdefault(location, {})[self._current] = None
        return self._worst.get(location, _FloatClass.NONE)

    def _of(self, value: ir.Expr) -> _FloatClass:
        # A long sum nests to the left, and is followed without recursion.
        chain = []
        while type(value) is ir.Binary and isinstance(value.type, Float):
            chain.append(value)
            value = value.left
        worst = self._of_operand(value)
        for step in reversed(chain):
            worst = _combined(step, worst, self._of(step.right))
        return worst

    def _of_operand(self, value: ir.Expr) -> _FloatClass:
        if not _has_floats(value):
            return _FloatClass.FINITE
        match value:
            case ir.Const():
                if math.isnan(value.value):
                    return _FloatClass.NAN
                is_finite = abs(value.value) < _SQUARE_OVERFLOWS
                return _FloatClass.FINITE if is_finite else _FloatClass.INFINITE
            case ir.Load():
                if _is_input(value.place):
                    return _FloatClass.NONE
                return self._read(self._location(value.place))
            case ir.Bitcast():
                return _FloatClass.NAN
            case ir.Apply(callee=ir.Function() as callee):
                return self._read(callee)
            case ir.Apply():
                known = sorted(map(self._of, value.args))
                return known[-1] if known and known[0] is not _FloatClass.NONE else _FloatClass.NONE
        parts = [part for part in walk.operands(value) if isinstance(part, ir.Expr)]
        return max(map(self._of, parts), default=_FloatClass.FINITE)


def _combined(step: ir.Binary, left: _FloatClass, right: _FloatClass) -> _FloatClass:
    milder, worse = sorted((left, right))
    if milder is _FloatClass.NONE:
        return _FloatClass.NONE
    if step.op in "+-":
        return _FloatClass.NAN if milder > _FloatClass.FINITE else worse
    may_be_zero = not (isinstance(step.right, ir.Const) and step.right.value != 0)
    may_be_nan = worse > _FloatClass.FINITE or (step.op != "*" and may_be_zero)
    return _FloatClass.NAN if may_be_nan else worse


def _has_floats(value: ir.Expr) -> bool:
    return isinstance(value.type, Float | Array | Struct | Enum)


def _is_input(place: ir.Place) -> bool:
    """Return whether `place` lies in a buffer that the kernel never writes."""
    pointer = base_of(walk.root(place))
    type = pointer.place.type if isinstance(pointer, ir.Load) else None
    return isinstance(type, Pointer) and type.restrict and type.const
