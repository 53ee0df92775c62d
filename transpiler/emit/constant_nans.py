"""Finds the floats that NVRTC may work out, from constants alone, to be NaN.

Before sm_100 it keeps such a value as the formula `0.0 / 0.0`, and takes two copies of a formula to
be equal. It learns constants by inlining and unrolling, so this follows them through the whole
program, in no order. All memory counts as one variable, and any integer may be a constant.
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


class _Worst(IntEnum):
    """The worst constant that a value, or any float inside it, may be."""

    NONE = 0
    FINITE = 1
    INFINITE = 2
    NAN = 3


_Holder = ir.Local | ir.Function | None
"""A variable, a function's result, or memory."""


class ConstantNans:
    """`addressed` are the variables that pointers can reach. The work waits for a first query."""

    def __init__(self, items: Iterable[ir.Function | ir.Global], addressed: set[ir.Place]) -> None:
        self._items = items
        self._addressed = addressed
        self._worst: dict[_Holder, _Worst] = {}
        self._readers: dict[_Holder, dict[int, None]] = {}
        self._current: int | None = None
        self._is_solved = False

    def may_be(self, value: ir.Expr) -> bool:
        if not self._is_solved:
            self._solve()
        return self._of(value) is _Worst.NAN

    def _solve(self) -> None:
        flows = [flow for item in self._items for flow in self._flows(item) if _has_floats(flow[1])]
        pending = list(reversed(range(len(flows))))
        while pending:
            self._current = pending.pop()
            holder, value = flows[self._current]
            if (worst := self._of(value)) > self._worst.get(holder, _Worst.NONE):
                self._worst[holder] = worst
                pending += self._readers.get(holder, ())
        self._current, self._is_solved = None, True

    def _flows(self, item: ir.Function | ir.Global) -> Iterator[tuple[_Holder, ir.Expr]]:
        if isinstance(item, ir.Global):
            if item.value is not None:
                yield None, item.value
            return
        for stmt in walk.statements(item.body):
            match stmt:
                case ir.Let(value=ir.Expr() as value):
                    yield self._holder(stmt.local), value
                case ir.Assign():
                    yield self._holder(stmt.place), stmt.value
                case ir.For():
                    yield from ((stmt.variable, value) for value in (stmt.start, stmt.step))
                case ir.Return(value=ir.Expr() as value):
                    yield item, value
                case ir.Call():
                    for callee in self._callees(stmt.callee):
                        yield from self._arguments(callee, stmt.args)
                        if stmt.target is not None:
                            result = ir.Apply(stmt.target.type, callee, stmt.args)
                            yield self._holder(stmt.target), result
            for node in walk.subnodes(*walk.evaluated(stmt)):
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
    ) -> Iterator[tuple[_Holder, ir.Expr]]:
        if isinstance(callee, ir.Function) and len(callee.params) == len(args):
            yield from zip(map(self._holder, callee.params), args, strict=True)

    def _holder(self, place: ir.Place) -> _Holder:
        root = walk.root(place)
        return root if isinstance(root, ir.Local) and root not in self._addressed else None

    def _read(self, holder: _Holder) -> _Worst:
        if self._current is not None:
            self._readers.setdefault(holder, {})[self._current] = None
        return self._worst.get(holder, _Worst.NONE)

    def _of(self, value: ir.Expr) -> _Worst:
        # A long sum nests to the left, and is followed without recursion.
        chain = []
        while type(value) is ir.Binary and isinstance(value.type, Float):
            chain.append(value)
            value = value.left
        worst = self._of_operand(value)
        for step in reversed(chain):
            worst = _combined(step, worst, self._of(step.right))
        return worst

    def _of_operand(self, value: ir.Expr) -> _Worst:
        if not _has_floats(value):
            return _Worst.FINITE
        match value:
            case ir.Const():
                if math.isnan(value.value):
                    return _Worst.NAN
                return _Worst.FINITE if abs(value.value) < _SQUARE_OVERFLOWS else _Worst.INFINITE
            case ir.Load():
                return (
                    _Worst.NONE if _is_input(value.place) else self._read(self._holder(value.place))
                )
            case ir.Bitcast():
                return _Worst.NAN
            case ir.Apply(callee=ir.Function() as callee):
                return self._read(callee)
            case ir.Apply():
                known = sorted(map(self._of, value.args))
                return known[-1] if known and known[0] is not _Worst.NONE else _Worst.NONE
        parts = [part for part in walk.operands(value) if isinstance(part, ir.Expr)]
        return max(map(self._of, parts), default=_Worst.FINITE)


def _combined(step: ir.Binary, left: _Worst, right: _Worst) -> _Worst:
    milder, worse = sorted((left, right))
    if milder is _Worst.NONE:
        return _Worst.NONE
    if step.op in "+-":
        return _Worst.NAN if milder > _Worst.FINITE else worse
    may_be_zero = not (isinstance(step.right, ir.Const) and step.right.value != 0)
    return _Worst.NAN if worse > _Worst.FINITE or (step.op != "*" and may_be_zero) else worse


def _has_floats(value: ir.Expr) -> bool:
    return isinstance(value.type, Float | Array | Struct | Enum)


def _is_input(place: ir.Place) -> bool:
    """Whether it lies in a buffer that the kernel never writes."""
    pointer = base_of(walk.root(place))
    type = pointer.place.type if isinstance(pointer, ir.Load) else None
    return isinstance(type, Pointer) and type.restrict and type.const
