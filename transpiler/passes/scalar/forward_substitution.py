"""Forward substitution: move a temporary that is written once and read once into its use.

    t = a[i]; check j < n; u = call f(t); x = u + 1     becomes     check j < n; x = f(a[i]) + 1

A value only moves later, and never past a store that could change it or into a loop. A call with
effects moves only into the next statement, and only if C++'s order of evaluation cannot matter
there.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from rs2cu.transpiler.ir import effects, walk
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.simplify import simplify, substitute
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import (
    UseCounts,
    loaded_local,
    locals_in,
    mod_set,
    reads_memory,
    writes_memory,
    written_local,
)
from rs2cu.transpiler.passes.scalar.if_conversion import convert_ifs
from rs2cu.typemap import types as cu

_MAX_NODES = 150
_MAX_LOOP_BOUND_NODES = 7


@dataclass(slots=True)
class _Pending:
    """A temporary's definition that has not yet met its use."""

    stmt: ir.Assign
    time: int
    loop_depth: int
    reads: list[ir.Local]
    reads_memory: bool
    size: int


def substitute_temporaries(body: Body, usage: UseCounts) -> Body:
    return _Substituter(usage).block(body)


def _is_temporary(place: ir.Place | None, usage: UseCounts) -> bool:
    if type(place) is not ir.Local or place.is_user or place in usage.addressed:
        return False
    return usage.writes.get(place) == 1 and usage.reads.get(place) == 1


class _Substituter:
    """Stamps each store with a time, to tell whether it came after a pending definition."""

    def __init__(self, usage: UseCounts) -> None:
        self._usage = usage
        self._pending: dict[ir.Local, _Pending] = {}
        self._substituted: set[ir.Stmt] = set()
        self._time = 0
        self._stored: dict[ir.Local, int] = {}
        self._memory_stored = 0
        self._loop_depth = 0

    def block(self, body: Body) -> Body:
        out: Body = []
        for stmt in body:
            if isinstance(stmt, ir.AnyLoop):
                out.append(self._loop(stmt))
                continue
            stmt = walk.map_evaluated(stmt, self._visit) if self._pending else stmt
            stmt = walk.map_blocks(stmt, self.block)
            local = written_local(stmt)
            self._record_stores(
                {local} if local else set(), writes_memory(stmt, self._usage.addressed)
            )
            if type(stmt) is ir.Assign and local is stmt.place and local:
                stmt = self._merge_with_previous(local, stmt, out[-1]) if out else stmt
                self._defer(local, stmt)
            out.append(stmt)
        for stmt in out:
            if type(stmt) is ir.Assign and type(stmt.place) is ir.Local:
                self._pending.pop(stmt.place, None)
        return [stmt for stmt in out if stmt not in self._substituted]

    def _merge_with_previous(
        self, local: ir.Local, stmt: ir.Assign, previous: ir.Stmt
    ) -> ir.Assign:
        """Turn `t = a; t = t && b` into `t = a && b`, however often `t` is read later."""
        if type(previous) is not ir.Assign or previous.place is not local or local.is_user:
            return stmt
        value = stmt.value
        if type(value) is not ir.Binary or loaded_local(value.left) is not local:
            return stmt
        if local in self._usage.addressed or local in locals_in(value.right):
            return stmt
        self._substituted.add(previous)
        return ir.Assign(stmt.span, local, substitute(value, {local: previous.value}))

    def _defer(self, local: ir.Local, stmt: ir.Assign) -> None:
        if _is_temporary(local, self._usage):
            nodes = list(walk.subnodes(stmt.value))
            if len(nodes) <= _MAX_NODES:
                reads = [node for node in nodes if type(node) is ir.Local]
                memory = reads_memory(stmt.value, self._usage.addressed)
                details = self._time, self._loop_depth, reads, memory, len(nodes)
                self._pending[local] = _Pending(stmt, *details)

    def _record_stores(self, written: set[ir.Local], memory: bool) -> None:
        self._time += 1
        self._stored.update(dict.fromkeys(written, self._time))
        if memory:
            self._memory_stored = self._time

    def _loop(self, stmt: ir.AnyLoop) -> ir.Stmt:
        if type(stmt) is ir.For:
            start = self._visit(stmt.start)
            self._record_stores(*mod_set([stmt], self._usage.addressed))
            condition, step = (self._visit(part, True) for part in (stmt.condition, stmt.step))
            stmt = replace(stmt, start=start, condition=condition, step=step)
        self._loop_depth += 1
        stmt = replace(stmt, body=self.block(stmt.body))
        self._loop_depth -= 1
        return stmt

    def _visit(self, node: Any, repeats: bool = False) -> Any:
        if type(node) is ir.Load and type(node.place) is ir.Local:
            pending = self._pending.get(node.place)
            if pending is None or not self._is_available(pending):
                return node
            if repeats and (pending.reads_memory or pending.size > _MAX_LOOP_BOUND_NODES):
                return node
            self._substituted.add(pending.stmt)
            return pending.stmt.value
        changed = walk.map_operands(node, lambda operand: self._visit(operand, repeats))
        return node if changed is node else simplify(changed)

    def _is_available(self, pending: _Pending) -> bool:
        if pending.loop_depth != self._loop_depth or type(pending.stmt.value) is ir.Undefined:
            return False
        if pending.reads_memory and self._memory_stored > pending.time:
            return False
        return all(self._stored.get(local, 0) < pending.time for local in pending.reads)


def substitute_calls(
    body: Body,
    params: list[ir.Local],
    usage: UseCounts,
    summaries: effects.Summaries,
) -> Body:
    """Move calls into expressions. This runs late, since expressions may then have effects."""

    def is_pure_call(callee: ir.Function | ir.Intrinsic | ir.Expr) -> bool:
        if isinstance(callee, ir.Function):
            summary = summaries[callee]
            return summary.effect <= ir.Effect.READS and not summary.panics and not summary.loops
        return isinstance(callee, ir.Intrinsic) and callee.effect <= ir.Effect.READS

    def pure_calls(stmts: Body) -> Body:
        out: Body = []
        for stmt in stmts:
            if type(stmt) is not ir.Call or not is_pure_call(stmt.callee):
                out.append(walk.map_blocks(stmt, pure_calls))
            elif stmt.target is not None:
                out.append(_as_store(stmt))
        return out

    def adjacent_calls(stmts: Body) -> Body:
        out: Body = []
        for stmt in stmts:
            stmt = walk.map_blocks(stmt, adjacent_calls)
            match _as_store(out[-1]) if out and type(out[-1]) is ir.Call else None:
                case ir.Assign(place=ir.Local() as local, value=call):
                    if _is_temporary(local, usage) and _can_absorb_call(
                        stmt, local, usage.addressed
                    ):
                        stmt = _with_value(stmt, local, call)
                        out.pop()
            out.append(stmt)
        return [_as_store(stmt) if type(stmt) is ir.Call else stmt for stmt in out]

    # Once calls are expressions, more branches can be if-converted, as in `f(x) && g(x)`.
    values = convert_ifs(_Substituter(usage).block(pure_calls(body)), usage, keep_tags=False)
    usage = UseCounts(values, params)
    values = _Substituter(usage).block(values)
    usage = UseCounts(values, params)
    return adjacent_calls(values)


def _as_store(call: ir.Call) -> ir.Stmt:
    if call.target is None or isinstance(call.callee, ir.Expr):
        return call
    return ir.Assign(call.span, call.target, ir.Apply(call.callee.result, call.callee, call.args))


def _with_value(stmt: ir.Stmt, local: ir.Local, value: ir.Expr) -> ir.Stmt:
    """Substitute `value` for `local`. It does not simplify, since that could drop the call."""

    def visit(node: Any) -> Any:
        return value if loaded_local(node) is local else walk.map_operands(node, visit)

    return walk.map_evaluated(stmt, visit)


def _can_absorb_call(stmt: ir.Stmt, local: ir.Local, addressed: set[ir.Local]) -> bool:
    """Whether `stmt` reads `local` exactly once, and evaluates nothing that a call could affect."""
    if isinstance(stmt, ir.Call):
        found = _passes_once(stmt.callee, stmt.args, local)
    elif isinstance(stmt, ir.Assign | ir.If | ir.Return) and walk.evaluated(stmt):
        found = _evaluates_once(walk.evaluated(stmt)[0], local)
    else:
        return False
    return found and not any(reads_memory(node, addressed) for node in walk.evaluated(stmt))


def _passes_once(
    callee: ir.Function | ir.Intrinsic | ir.Expr, args: list[ir.Expr], local: ir.Local
) -> bool:
    """Whether the call evaluates `local` once. An intrinsic may repeat or skip an argument."""
    for number, arg in enumerate(args):
        if _evaluates_once(arg, local):
            if not isinstance(callee, ir.Intrinsic):
                return True
            lazy = any(mark in callee.spelling for mark in ("?", "&&", "||", "sizeof"))
            return callee.spelling.count(f"{{{number}}}") == 1 and not lazy
    return False


def _evaluates_once(node: walk.Node, local: ir.Local) -> bool:
    """Whether `local` is read in a position that the output evaluates exactly once."""
    match node:
        case ir.Load():
            return node.place is local
        case ir.Binary(op="&&" | "||"):
            return _evaluates_once(node.left, local)
        case ir.Binary(op="<<" | ">>" | "%"):
            return False
        case ir.Binary() | ir.Unary() | ir.Cast():
            return any(_evaluates_once(operand, local) for operand in walk.operands(node))
        case ir.Select():
            return _evaluates_once(node.condition, local)
        case ir.Aggregate(type=cu.Struct(kind="struct" | "tuple")):
            return any(_evaluates_once(part, local) for part in node.parts)
        case ir.Apply():
            return _passes_once(node.callee, node.args, local)
    return False
