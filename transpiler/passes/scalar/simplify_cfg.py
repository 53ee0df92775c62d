"""Control-flow simplification, mainly of the blocks and breaks that inlining leaves.

    'l: { if c { a; break 'l }; b }        becomes        if c { a } else { b }
    if c { a } else { break }              becomes        if !c { break }; a

A block stays only if removing it would duplicate more than a few assignments, or nest too deeply.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

from rs2cu.transpiler.ir import effects, walk
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.simplify import both, either, negate
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.control_flow import (
    breaks_from_inner_loop,
    continues,
    jumps_to,
    same_statements,
)
from rs2cu.transpiler.passes.analysis.use_def import loaded_local
from rs2cu.transpiler.passes.utils import jumps
from rs2cu.typemap import types as cu


@dataclass(frozen=True, slots=True)
class _Successor:
    """Where control goes at the end of a statement list. A jump to the same place is redundant.

    Reaching the end is the same as a break to any of `labels`, as continuing `loop`, and, if
    `returns`, as returning.
    """

    labels: tuple[ir.Label, ...] = ()
    loop: ir.Label | None = None
    returns: bool = False

    def is_target_of(self, stmt: ir.Stmt) -> bool:
        if type(stmt) is ir.Break:
            return stmt.label in self.labels
        if type(stmt) is ir.Continue:
            return stmt.label is self.loop
        return self.returns and type(stmt) is ir.Return and stmt.value is None


_NEXT_STATEMENT = _Successor()
_MAX_NESTING = 6


def simplify_cfg(body: Body, function: ir.Function) -> Body:
    return _simplify(body, _Successor(returns=function.result is cu.VOID))


def _simplify(body: Body, end: _Successor, in_chain: bool = False) -> Body:
    """Simplify a statement list. `in_chain` says that it is the `else` of an `else if` chain."""
    out: Body = []
    for index, stmt in enumerate(body):
        following = body[index + 1] if index + 1 < len(body) else None
        here = end if following is None or end.is_target_of(following) else _NEXT_STATEMENT
        if type(stmt) is ir.If:
            _if(stmt, here, in_chain, out)
        elif type(stmt) is ir.Block:
            out += _block(stmt, here, following)
        elif type(stmt) is ir.Loop:
            out += _loop(stmt, here)
        elif type(stmt) is ir.For:
            out += _for(stmt)
        elif end.is_target_of(stmt):
            break
        elif type(stmt) is ir.Return and out and (value := _stored_value(stmt.value, out[-1])):
            out[-1] = ir.Return(stmt.span, value)
        else:
            out.append(stmt)
        if following is not None and not walk.falls_through(out):
            break
    return out


def _stored_value(expr: ir.Expr | None, previous: ir.Stmt) -> ir.Expr | None:
    """Return the value of `expr`, if it is a temporary that `previous` assigns."""
    local = loaded_local(expr)
    if type(previous) is ir.Assign and local is previous.place and local and not local.is_user:
        return previous.value
    return None


def _for(stmt: ir.For) -> Body:
    body = _simplify(stmt.body, _Successor(loop=stmt.label))
    return [replace(stmt, body=body)] if body or not effects.terminates(stmt) else []


def _if(stmt: ir.If, end: _Successor, in_chain: bool, out: Body) -> None:
    condition = stmt.condition
    if type(condition) is ir.Const:
        out += _simplify(stmt.then if condition.value else stmt.otherwise, end)
        return
    then = _simplify(stmt.then, end)
    otherwise = _simplify(stmt.otherwise, end, in_chain=len(stmt.otherwise) == 1)
    for arm, other in ((then, otherwise), (otherwise, then)):
        if (other and type(other[0]) is ir.Unreachable) or same_statements(arm, other):
            out += arm
            return
    exits = [not walk.falls_through(arm) for arm in (then, otherwise)]
    if not then or (exits[1] and not in_chain and (not exits[0] or _is_guard(otherwise, then))):
        condition, then, otherwise = negate(condition), otherwise, then
        exits.reverse()
    if exits[0] and not in_chain and (not exits[1] or _is_guard(then, otherwise)):
        out += [_merge_conditions(ir.If(stmt.span, condition, then, [])), *otherwise]
    else:
        out.append(_merge_conditions(ir.If(stmt.span, condition, then, otherwise)))


def _is_guard(arm: Body, other: Body) -> bool:
    """Of two arms that both exit, whether `arm` is a short guard clause for `other`."""
    is_result = type(arm[-1]) is ir.Return and arm[-1].value is not None
    return (
        jumps.is_duplicable(arm)
        and not jumps.is_duplicable(other)
        and not (is_result and len(other) < 2)
    )


def _merge_conditions(stmt: ir.If) -> ir.If:
    """Join nested conditions with `&&` or `||`, unless the user wrote them apart."""
    match stmt:
        case ir.If(then=[ir.If() as inner]) if same_statements(inner.otherwise, stmt.otherwise):
            if stmt.otherwise or inner.span is stmt.span or jumps.is_duplicable(inner.then):
                condition = both(stmt.condition, inner.condition)
                return ir.If(stmt.span, condition, inner.then, stmt.otherwise)
    match stmt:
        case ir.If(otherwise=[ir.If() as inner]) if same_statements(inner.then, stmt.then):
            condition = either(stmt.condition, inner.condition)
            return ir.If(stmt.span, condition, stmt.then, inner.otherwise)
    return stmt


def _block(stmt: ir.Block, end: _Successor, following: ir.Stmt | None) -> Body:
    label = stmt.label
    body = _simplify(stmt.body, _Successor((label, *end.labels), end.loop, end.returns))
    exits = [walk.breaks_to([inner], label) for inner in body]
    # Exits that follow one another directly become a flat `else if` chain.
    if sum(this and not last for last, this in pairwise(exits)) <= _MAX_NESTING:
        body = _nest(body, label)
    if not walk.breaks_to(body, label):
        return body
    if end.labels:
        return jumps.retarget(body, label, end.labels[-1])
    onward: ir.Stmt
    if end.returns:
        onward = ir.Return(stmt.span)
    elif type(following) is not ir.Return and breaks_from_inner_loop(body, label):
        return [ir.Block(stmt.span, label, body)]
    elif end.loop is not None:
        onward = ir.Continue(stmt.span, end.loop)
    elif following is not None and walk.is_exit(following) and jumps.is_duplicable([following]):
        onward = following
    else:
        return [ir.Block(stmt.span, label, body)]
    return jumps.replace_jumps(body, ir.Break, label, lambda _: jumps.duplicate([onward]))


def _nest(body: Body, label: ir.Label) -> Body:
    """Replace breaks to `label` by nesting where possible. `body` ends where that block ends."""
    index = next((i for i, stmt in enumerate(body) if walk.breaks_to([stmt], label)), None)
    if index is None:
        return body
    before, stmt, rest = body[:index], body[index], body[index + 1 :]
    if type(stmt) is ir.Break:
        return before
    if type(stmt) is ir.If:
        arms = [stmt.then, stmt.otherwise]
        reaches = [walk.falls_through(arm) for arm in arms]
        if not all(reaches) or jumps.is_duplicable(rest):
            tails = rest, jumps.duplicate(rest) if all(reaches) else rest
            then, otherwise = (
                _nest(arm + tail if falls_through else arm, label)
                for arm, tail, falls_through in zip(arms, tails, reaches, strict=True)
            )
            if then:
                return [*before, ir.If(stmt.span, stmt.condition, then, otherwise)]
            return [*before, ir.If(stmt.span, negate(stmt.condition), otherwise, [])]
    elif isinstance(stmt, ir.Labelled):
        own = stmt.label
        if rest and type(stmt) is ir.Loop and jumps.is_duplicable(rest):
            leave = [*rest, ir.Break(stmt.span, label)] if walk.falls_through(rest) else rest
            [stmt] = jumps.replace_jumps([stmt], ir.Break, own, lambda _: jumps.duplicate(leave))
            rest = []
        if not rest:
            return before + jumps.retarget([stmt], label, own)
    return [*before, stmt, *_nest(rest, label)]


def _loop(stmt: ir.Loop, end: _Successor) -> Body:
    label = stmt.label
    body = _simplify(_fuse_search_loop(stmt), _Successor(loop=label))
    if not walk.falls_through(body) and not continues(body, label):
        return _block(ir.Block(stmt.span, label, body), end, None)
    return [ir.Loop(stmt.span, label, body, None, stmt.unroll)]


def _fuse_search_loop(outer: ir.Loop) -> Body:
    """Return the body, without the inner search loop that an adapter such as `filter` starts with.

    Repeating that inner loop is the same as repeating the outer one.
    """
    inner = outer.body[0] if outer.body else None
    if type(inner) is not ir.Loop or inner.unroll is not None or outer.label.name:
        return outer.body
    if not jumps_to(inner.body, outer.label):
        return outer.body
    again = ir.Label()
    search = jumps.retarget(inner.body, inner.label, again, ir.Continue)
    found = ir.Block(inner.span, inner.label, [*search, ir.Break(inner.span, again)])
    return [ir.Block(inner.span, again, [found, *outer.body[1:]])]
