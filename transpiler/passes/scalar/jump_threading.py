"""Jump threading: move a branch on a flag or an enum's tag into the predecessors that decide it.

    if i < n { p = &a[i]; tag = 1 } else { tag = 0 }
    if tag == 1 { *p = 0 }                            becomes       if i < n { p = &a[i]; *p = 0 }

Each edge out of the first statement gets the part of the second that its value of the flag selects.
That is done only if the parts have little in common, so the code never grows much.
"""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.fold import fold
from rs2cu.transpiler.ir.simplify import simplify
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.control_flow import outward_jumps
from rs2cu.transpiler.passes.analysis.use_def import loaded_local, locals_in, mod_set, written_local
from rs2cu.transpiler.passes.utils import jumps
from rs2cu.typemap import types as cu

_Known = ir.Const | ir.Aggregate | None
"""The flag's value, or None if it is unknown."""

_LOOK_BACK = 8
_MAX_EDGES = 32


def thread_jumps(body: Body, addressed: set[ir.Local]) -> Body:
    def within(stmt: ir.Stmt) -> ir.Stmt:
        return walk.map_blocks(stmt, lambda inner: thread_jumps(inner, addressed))

    out: Body = []
    for stmt in body:
        follows_branches = out and type(out[-1]) in (ir.If, ir.Block, ir.Loop)
        for flag in _tested_flags(stmt) if follows_branches else ():
            if flag not in addressed and (threaded := _Threader(flag, stmt).thread(out)):
                # The moved code is not visited yet, and may now follow what sets its own flags.
                out[-1] = within(threaded)
                break
        else:
            out.append(within(stmt))
    return out


def _tested_flags(stmt: ir.Stmt) -> list[ir.Local]:
    """Return the temporaries that `stmt` first branches on, or the one that it returns."""
    while type(stmt) is ir.Block and stmt.body:
        stmt = stmt.body[0]
        if type(stmt) is ir.Return:
            return []
    found = []
    if type(stmt) is ir.If:
        found = locals_in(stmt.condition)
    elif type(stmt) is ir.Return and (result := loaded_local(stmt.value)):
        found = [result]
    return [local for local in dict.fromkeys(found) if not local.is_user]


@dataclass(slots=True)
class _Edge:
    """An edge out of a statement: the end of `body`, or the `Break` that ends it."""

    body: Body
    by_break: bool
    known: _Known
    in_loop: bool


class _Threader:
    def __init__(self, flag: ir.Local, test: ir.Stmt) -> None:
        self._flag = flag
        self._test = test
        self._edges: list[_Edge] = []
        self._decided = False
        self._placed: set[ir.Stmt] = set()
        self._duplicated: Body = []

    def thread(self, before: Body) -> ir.Stmt | None:
        """Return the last statement of `before` with the test moved into it, if profitable."""
        if not self._sets_flag(before[-1]) or self._sets_flag(self._test):
            return None
        known: _Known = None
        for stmt in before[-_LOOK_BACK:-1]:
            known = self._flag_after(stmt, known)
        [result] = self._copy([before[-1]], known, (), is_last=True, in_loop=False)
        if len(self._edges) > _MAX_EDGES:
            return None
        for edge in self._edges:
            self._duplicated = []
            part = self._specialize([self._test], edge.known)
            if not jumps.is_duplicable(self._duplicated) or (
                edge.in_loop and not _may_move_into_loop(part)
            ):
                return None
            position = len(edge.body) - edge.by_break
            edge.body[position:position] = part
        return result if self._decided or type(self._test) is ir.Return else None

    def _sets_flag(self, stmt: ir.Stmt) -> bool:
        return self._flag in mod_set([stmt], set())[0]

    def _specialize(self, body: Body, known: _Known) -> Body:
        """Return the part of `body` that can run. Record what another edge already copied."""
        out: Body = []
        for stmt in body:
            if type(stmt) is ir.Block:
                label = ir.Label(stmt.label.name)
                inner = jumps.retarget(self._specialize(stmt.body, known), stmt.label, label)
                out.append(ir.Block(stmt.span, label, inner))
            elif type(stmt) is ir.If:
                condition = (
                    stmt.condition if known is None else self._fold_flag(stmt.condition, known)
                )
                if type(condition) is ir.Const:
                    self._decided = True
                    out += self._specialize(stmt.then if condition.value else stmt.otherwise, known)
                else:
                    self._place(stmt)
                    arms = (
                        self._specialize(stmt.then, known),
                        self._specialize(stmt.otherwise, known),
                    )
                    out.append(ir.If(stmt.span, condition, *arms))
            else:
                self._place(stmt)
                out.append(copy(stmt))
            if not walk.falls_through(out):
                break
        return out

    def _place(self, stmt: ir.Stmt) -> None:
        if stmt in self._placed:
            self._duplicated.append(stmt)
        self._placed.add(stmt)

    def _fold_flag(self, node: Any, known: ir.Const | ir.Aggregate) -> Any:
        if type(node) is ir.Load and node.place is self._flag and type(known) is ir.Const:
            return known
        if type(node) is ir.Discriminant and node.place is self._flag:
            assert isinstance(known, ir.Aggregate)
            assert isinstance(known.type, cu.Enum)
            return ir.Const(node.type, known.type.variants[known.variant or 0].discriminant)
        changed = walk.map_operands(node, lambda operand: self._fold_flag(operand, known))
        return node if changed is node else simplify(fold(changed))

    def _flag_after(self, stmt: ir.Stmt, known: _Known) -> _Known:
        if type(stmt) is ir.Assign and stmt.place is self._flag:
            return stmt.value if isinstance(stmt.value, ir.Const | ir.Aggregate) else None
        if walk.blocks(stmt):
            return None if known is None or self._sets_flag(stmt) else known
        return None if written_local(stmt) is self._flag else known

    def _copy(
        self, body: Body, known: _Known, exits: tuple[ir.Label, ...], is_last: bool, in_loop: bool
    ) -> Body:
        """Copy `body` and record its outgoing edges.

        A break to one of `exits` is such an edge, and so is the end of `body` if `is_last`.
        """
        out: Body = []
        for index, stmt in enumerate(body):
            at_end = is_last and index == len(body) - 1
            if type(stmt) is ir.Break and stmt.label in exits:
                self._edges.append(_Edge(out, True, known, in_loop))
            if walk.is_exit(stmt):
                out.append(stmt)
                return out
            if type(stmt) is ir.If:
                then = self._copy(stmt.then, known, exits, at_end, in_loop)
                otherwise = self._copy(stmt.otherwise, known, exits, at_end, in_loop)
                out.append(ir.If(stmt.span, stmt.condition, then, otherwise))
            elif isinstance(stmt, ir.Labelled):
                repeats = type(stmt) is not ir.Block
                at_end = at_end and type(stmt) is not ir.For
                inner = self._copy(
                    stmt.body,
                    self._flag_after(stmt, known) if repeats else known,
                    (*exits, stmt.label) if at_end else exits,
                    at_end and not repeats,
                    in_loop or repeats,
                )
                out.append(replace(stmt, body=inner))
            else:
                out.append(stmt)
                at_end = False
            if at_end:
                return out
            known = self._flag_after(stmt, known)
        if is_last:
            self._edges.append(_Edge(out, False, known, in_loop))
        return out


def _may_move_into_loop(part: Body) -> bool:
    """Whether `part` may move from after a loop to one of its exits.

    Threads leave a loop at different times, so a call, which may be a barrier, must stay after it.
    An outward jump would need a `goto`, unless it is small enough for the loops to be fused later.
    """
    has_call = any(type(stmt) is ir.Call for stmt in walk.statements(part))
    return jumps.is_duplicable(part) or not (has_call or outward_jumps(part))
