"""Moves a branch on a flag or an enum's tag into the branches that set it.

    if i < n { p = &a[i]; tag = 1 } else { tag = 0 }
    if tag == 1 { *p = 0 }                            becomes       if i < n { p = &a[i]; *p = 0 }

Only small arms are repeated, so the code never grows much.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.fold import fold
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes import jumps
from rs2cu.transpiler.passes.usage import changes, loaded_local, written_local
from rs2cu.typemap import types as ty

_LOOK_BACK = 8
_MAX_SITES = 32


def thread_flags(body: Body, addressed: set[ir.Local]) -> Body:
    out: Body = []
    for stmt in body:
        if out and walk.blocks(out[-1]) and (flag := _tested(stmt)) and flag not in addressed:
            threaded = _Threader(flag, stmt).thread(out)
            if threaded is not None:
                # The arms were not visited yet, and may now follow what sets their own flags.
                out[-1] = walk.map_blocks(threaded, lambda inner: thread_flags(inner, addressed))
                continue
        out.append(walk.map_blocks(stmt, lambda inner: thread_flags(inner, addressed)))
    return out


def _tested(stmt: ir.Stmt) -> ir.Local | None:
    """The temporary that `stmt` returns, or the only variable that its condition reads."""
    flag = None
    if type(stmt) is ir.Return:
        flag = loaded_local(stmt.value)
    elif type(stmt) is ir.If:
        for node in walk.subnodes(stmt.condition):
            if type(node) is ir.Local and flag in (None, node):
                flag = node
            elif not isinstance(node, ir.Load | ir.Discriminant | ir.Const | ir.Binary | ir.Unary):
                return None
    return None if flag is None or flag.is_user else flag


@dataclass(slots=True)
class _Site:
    """A way out of a statement: the end of `body`, or the `Break` that ends it."""

    body: Body
    by_break: bool
    outcome: bool | None
    in_loop: bool


class _Threader:
    """An outcome is what the `test` would find, or None if that is not known."""

    def __init__(self, flag: ir.Local, test: ir.Stmt) -> None:
        self._flag = flag
        self._test = test
        self._sites: list[_Site] = []
        self._is_set = False

    def thread(self, before: Body) -> ir.Stmt | None:
        """The last statement of `before` with the test moved into it, if that is an improvement."""
        outcome = None
        for stmt in before[-_LOOK_BACK:-1]:
            outcome = self._after(stmt, outcome)
        self._is_set = False
        if type(before[-1]) is ir.For:
            return None
        [result] = self._copy([before[-1]], outcome, (), is_last=True, in_loop=False)
        arms = [self._arm(site.outcome) for site in self._sites]
        if not self._is_set or not self._pays(arms):
            return None
        for site, arm in zip(self._sites, arms, strict=True):
            position = len(site.body) - site.by_break
            site.body[position:position] = jumps.repeated(arm) if jumps.is_small(arm) else arm
        return result

    def _arm(self, outcome: bool | None) -> Body:
        test = self._test
        if type(test) is not ir.If:
            return [test]
        if outcome is not None:
            return test.then if outcome else test.otherwise
        then, otherwise = (
            jumps.repeated(arm) if jumps.is_small(arm) else arm
            for arm in (test.then, test.otherwise)
        )
        return [ir.If(test.span, test.condition, then, otherwise)]

    def _pays(self, arms: list[Body]) -> bool:
        test, outcomes = self._test, [site.outcome for site in self._sites]
        if len(outcomes) > _MAX_SITES:
            return False
        if type(test) is not ir.If:
            return True
        if outcomes.count(None) > min(1, len(outcomes) - 1):
            return False
        for taken, arm in ((True, test.then), (False, test.otherwise)):
            if outcomes.count(taken) + outcomes.count(None) > 1 and not jumps.is_small(arm):
                return False
        return all(
            not site.in_loop or jumps.is_small(arm) or _suits_loop(arm)
            for site, arm in zip(self._sites, arms, strict=True)
        )

    def _outcome(self, value: ir.Expr) -> bool | None:
        if type(self._test) is not ir.If:
            return None

        def visit(node: Any) -> Any:
            if type(node) is ir.Load:
                return value
            if type(node) is not ir.Discriminant:
                return fold(walk.map_operands(node, visit))
            if type(value) is ir.Aggregate and isinstance(value.type, ty.Enum):
                assert value.variant is not None
                return ir.Const(node.type, value.type.variants[value.variant].discriminant)
            return node

        result = visit(self._test.condition)
        return bool(result.value) if type(result) is ir.Const else None

    def _after(self, stmt: ir.Stmt, outcome: bool | None) -> bool | None:
        if type(stmt) is ir.Assign and stmt.place is self._flag:
            self._is_set = True
            return (
                self._outcome(stmt.value) if type(stmt.value) in (ir.Const, ir.Aggregate) else None
            )
        if written_local(stmt) is self._flag or (
            walk.blocks(stmt) and self._flag in changes([stmt], set())[0]
        ):
            self._is_set = True
            return None
        return outcome

    def _copy(
        self,
        body: Body,
        outcome: bool | None,
        exits: tuple[ir.Label, ...],
        is_last: bool,
        in_loop: bool,
    ) -> Body:
        """Copies `body` and records its sites. A break to one of `exits` is a way out, and so is
        the end of `body` if `is_last`."""
        out: Body = []
        for index, stmt in enumerate(body):
            at_end = is_last and index == len(body) - 1
            if type(stmt) is ir.Break and stmt.label in exits:
                self._sites.append(_Site(out, True, outcome, in_loop))
            if walk.is_exit(stmt):
                out.append(stmt)
                return out
            if type(stmt) is ir.If:
                then = self._copy(stmt.then, outcome, exits, at_end, in_loop)
                otherwise = self._copy(stmt.otherwise, outcome, exits, at_end, in_loop)
                out.append(ir.If(stmt.span, stmt.condition, then, otherwise))
            elif isinstance(stmt, ir.Block | ir.Loop | ir.For):
                repeats = type(stmt) is not ir.Block
                at_end = at_end and type(stmt) is not ir.For
                inner = self._copy(
                    stmt.body,
                    self._after(stmt, outcome) if repeats else outcome,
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
            outcome = self._after(stmt, outcome)
        if is_last:
            self._sites.append(_Site(out, False, outcome, in_loop))
        return out


def _suits_loop(arm: Body) -> bool:
    """Threads leave a loop at different times, so a call, which may wait for the others, stays
    after it. A jump from inside it would need a `goto`."""
    has_call = any(type(stmt) is ir.Call for stmt in walk.statements(arm))
    return not has_call and not jumps.outward_jumps(arm)
