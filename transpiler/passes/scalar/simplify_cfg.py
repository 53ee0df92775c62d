"""Simplifies control flow, above all the blocks and breaks that inlining leaves.

    'l: { if c { a; break 'l }; b }        becomes        if c { a } else { b }
    if c { a } else { break }              becomes        if !c { break }; a

A block stays only where removing it would repeat more than a few assignments, or nest too deeply.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

from rs2cu.transpiler.ir import effects, walk
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.simplify import both, either, negate
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.control_flow import (
    continues,
    jumps_to,
    leaves_loop,
    same_statements,
)
from rs2cu.transpiler.passes.analysis.use_def import loaded_local
from rs2cu.transpiler.passes.utils import jumps
from rs2cu.typemap import types as cu


@dataclass(frozen=True, slots=True)
class _End:
    """What reaching the end of a list amounts to: a break to any of `labels`, or else continuing
    `loop`, or else returning."""

    labels: tuple[ir.Label, ...] = ()
    loop: ir.Label | None = None
    returns: bool = False

    def includes(self, stmt: ir.Stmt) -> bool:
        if type(stmt) is ir.Break:
            return stmt.label in self.labels
        if type(stmt) is ir.Continue:
            return stmt.label is self.loop
        return self.returns and type(stmt) is ir.Return and stmt.value is None


_MIDDLE = _End()
_MAX_NESTING = 6


def simplify_cfg(body: Body, function: ir.Function) -> Body:
    return _tidy(body, _End(returns=function.result is cu.VOID))


def _tidy(body: Body, end: _End, in_chain: bool = False) -> Body:
    out: Body = []
    for index, stmt in enumerate(body):
        following = body[index + 1] if index + 1 < len(body) else None
        here = end if following is None or end.includes(following) else _MIDDLE
        if type(stmt) is ir.If:
            _if(stmt, here, in_chain, out)
        elif type(stmt) is ir.Block:
            out += _block(stmt, here, following)
        elif type(stmt) is ir.Loop:
            out += _loop(stmt, here)
        elif type(stmt) is ir.For:
            out += _for(stmt)
        elif end.includes(stmt):
            break
        elif type(stmt) is ir.Return and out and (value := _stored(stmt.value, out[-1])):
            out[-1] = ir.Return(stmt.span, value)
        else:
            out.append(stmt)
        if following is not None and not walk.falls_through(out):
            break
    return out


def _stored(expr: ir.Expr | None, previous: ir.Stmt) -> ir.Expr | None:
    """The value of `expr`, if it is a temporary that `previous` sets."""
    local = loaded_local(expr)
    if type(previous) is ir.Assign and local is previous.place and local and not local.is_user:
        return previous.value
    return None


def _for(stmt: ir.For) -> Body:
    body = _tidy(stmt.body, _End(loop=stmt.label))
    return [replace(stmt, body=body)] if body or not effects.always_ends(stmt) else []


def _if(stmt: ir.If, end: _End, in_chain: bool, out: Body) -> None:
    condition = stmt.condition
    if type(condition) is ir.Const:
        out += _tidy(stmt.then if condition.value else stmt.otherwise, end)
        return
    then = _tidy(stmt.then, end)
    otherwise = _tidy(stmt.otherwise, end, in_chain=len(stmt.otherwise) == 1)
    for arm, other in ((then, otherwise), (otherwise, then)):
        if (other and type(other[0]) is ir.Unreachable) or same_statements(arm, other):
            out += arm
            return
    leaves = [not walk.falls_through(arm) for arm in (then, otherwise)]
    if not then or (leaves[1] and not in_chain and (not leaves[0] or _is_guard(otherwise, then))):
        condition, then, otherwise = negate(condition), otherwise, then
        leaves.reverse()
    if leaves[0] and not in_chain and (not leaves[1] or _is_guard(then, otherwise)):
        out += [_merged(ir.If(stmt.span, condition, then, [])), *otherwise]
    else:
        out.append(_merged(ir.If(stmt.span, condition, then, otherwise)))


def _is_guard(arm: Body, other: Body) -> bool:
    """Of two arms that both leave, whether `arm` is the short exception to the `other`."""
    is_result = type(arm[-1]) is ir.Return and arm[-1].value is not None
    return jumps.is_small(arm) and not jumps.is_small(other) and not (is_result and len(other) < 2)


def _merged(stmt: ir.If) -> ir.If:
    """Joins nested conditions, unless the user wrote them apart."""
    match stmt:
        case ir.If(then=[ir.If() as inner]) if same_statements(inner.otherwise, stmt.otherwise):
            if stmt.otherwise or inner.span is stmt.span or jumps.is_small(inner.then):
                condition = both(stmt.condition, inner.condition)
                return ir.If(stmt.span, condition, inner.then, stmt.otherwise)
    match stmt:
        case ir.If(otherwise=[ir.If() as inner]) if same_statements(inner.then, stmt.then):
            condition = either(stmt.condition, inner.condition)
            return ir.If(stmt.span, condition, stmt.then, inner.otherwise)
    return stmt


def _block(stmt: ir.Block, end: _End, following: ir.Stmt | None) -> Body:
    label = stmt.label
    body = _tidy(stmt.body, _End((label, *end.labels), end.loop, end.returns))
    leaves = [walk.breaks_to([inner], label) for inner in body]
    # Exits that follow one another directly become a flat `else if` chain.
    if sum(this and not last for last, this in pairwise(leaves)) <= _MAX_NESTING:
        body = _nest(body, label)
    if not walk.breaks_to(body, label):
        return body
    if end.labels:
        return jumps.retarget(body, label, end.labels[-1])
    onward: ir.Stmt
    if end.returns:
        onward = ir.Return(stmt.span)
    elif type(following) is not ir.Return and leaves_loop(body, label):
        return [ir.Block(stmt.span, label, body)]
    elif end.loop is not None:
        onward = ir.Continue(stmt.span, end.loop)
    elif following is not None and walk.is_exit(following) and jumps.is_small([following]):
        onward = following
    else:
        return [ir.Block(stmt.span, label, body)]
    return jumps.replace_jumps(body, ir.Break, label, lambda _: jumps.repeated([onward]))


def _nest(body: Body, label: ir.Label) -> Body:
    """Removes what breaks to `label` it can. The end of `body` is the end of that block."""
    index = next((i for i, stmt in enumerate(body) if walk.breaks_to([stmt], label)), None)
    if index is None:
        return body
    before, stmt, rest = body[:index], body[index], body[index + 1 :]
    if type(stmt) is ir.Break:
        return before
    if type(stmt) is ir.If:
        arms = [stmt.then, stmt.otherwise]
        reaches = [walk.falls_through(arm) for arm in arms]
        if not all(reaches) or jumps.is_small(rest):
            tails = rest, jumps.repeated(rest) if all(reaches) else rest
            then, otherwise = (
                _nest(arm + tail if goes_on else arm, label)
                for arm, tail, goes_on in zip(arms, tails, reaches, strict=True)
            )
            if then:
                return [*before, ir.If(stmt.span, stmt.condition, then, otherwise)]
            return [*before, ir.If(stmt.span, negate(stmt.condition), otherwise, [])]
    elif isinstance(stmt, ir.Block | ir.Loop | ir.For):
        own = stmt.label
        if rest and type(stmt) is ir.Loop and jumps.is_small(rest):
            leave = [*rest, ir.Break(stmt.span, label)] if walk.falls_through(rest) else rest
            [stmt] = jumps.replace_jumps([stmt], ir.Break, own, lambda _: jumps.repeated(leave))
            rest = []
        if not rest:
            return before + jumps.retarget([stmt], label, own)
    return [*before, stmt, *_nest(rest, label)]


def _loop(stmt: ir.Loop, end: _End) -> Body:
    label = stmt.label
    body = _tidy(_fused(stmt), _End(loop=label))
    if not walk.falls_through(body) and not continues(body, label):
        return _block(ir.Block(stmt.span, label, body), end, None)
    return [ir.Loop(stmt.span, label, body, None, stmt.unroll)]


def _fused(outer: ir.Loop) -> Body:
    """The body, without the search loop that `filter` and its like put at its start. Repeating
    that inner loop is the same as repeating the outer one."""
    inner = outer.body[0] if outer.body else None
    if type(inner) is not ir.Loop or inner.unroll is not None or outer.label.name:
        return outer.body
    if not jumps_to(inner.body, outer.label):
        return outer.body
    again = ir.Label()
    search = jumps.retarget(inner.body, inner.label, again, ir.Continue)
    found = ir.Block(inner.span, inner.label, [*search, ir.Break(inner.span, again)])
    return [ir.Block(inner.span, again, [found, *outer.body[1:]])]
