"""Inlining: replace calls of library functions and closures with their bodies.

    t = call next(&it)        becomes        'l: { ...; t = value; break 'l }

It works bottom-up, so each callee is simplified once, before its first use. The user's own
functions stay calls, to keep the output readable. Tuned code also inlines those that index memory
or compute an index, so that their bounds checks can be hoisted.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.ir import effects, walk
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.simplify import simplify
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, is_fixed_address
from rs2cu.transpiler.passes.utils.scopes import strip_declarations
from rs2cu.typemap import types as cu

_LARGE_CLOSURE = 250
"""The IR size above which a closure that is called from several places stays a function."""

_TINY_HELPER = 14
"""The IR size up to which a helper that takes references, such as a derived `==`, is inlined."""

_SMALL_HELPER = 40
_SMALL_ACCESSOR = 150
_SHARED_CALLEE = 400
_SOLE_CALLEE = 2500
_MAX_DEPTH = 4
"""The call depth up to which large functions are inlined. Each level simplifies them again."""

_Pinned = set[Span | ir.Global]
"""Spans and shared memory that already belong to a place in the user's code. Further inlining
neither moves such a span to the call nor copies such memory."""


@dataclass(slots=True)
class _Callee:
    body: Body
    usage: UseCounts
    inlined: bool


def inlining_thresholds(
    functions: list[ir.Function], *, for_launcher: bool
) -> dict[ir.Function, int]:
    """Return the extra functions that tuned code may inline, each with its size limit.

    Normally those are the functions that do not loop, recurse or synchronize. A launch variant
    accepts any function, since its preconditions apply only within the kernel's own body.
    """
    own = [each for each in functions if each.inline == "never" and each.hint != "never"]
    sizes = {each: _SMALL_HELPER for each in functions if each.inline == "helper"}
    if for_launcher:
        calls, depths = _call_counts(functions), _call_depths(functions)
        for function in own:
            size = _SOLE_CALLEE if calls[function] == 1 else _SHARED_CALLEE
            sizes[function] = size if depths[function] <= _MAX_DEPTH else _SMALL_ACCESSOR
        return sizes
    summaries = effects.summarize(own) if len(own) > 1 else {}
    return sizes | {
        function: _SMALL_ACCESSOR
        for function in own
        if (summary := summaries.get(function))
        and not summary.loops
        and summary.effect <= ir.Effect.WRITES
    }


def _call_depths(functions: list[ir.Function]) -> Counter[object]:
    """Count the user's functions on the longest call chain to each. Callees must come first."""
    depths: Counter[object] = Counter()
    for caller in reversed(functions):
        for callee in _call_counts([caller]):
            depths[callee] = max(depths[callee], depths[caller] + (caller.inline == "never"))
    return depths


def _call_counts(functions: Iterable[ir.Function]) -> Counter[object]:
    stmts = (stmt for function in functions for stmt in walk.statements(function.body))
    return Counter(stmt.callee for stmt in stmts if type(stmt) is ir.Call)


class Inliner:
    """Inlines bottom-up, and caches each function's result.

    `simplify_body` optimizes a body once its own calls are inlined. `thresholds` comes from
    `inlining_thresholds`.
    """

    def __init__(
        self,
        functions: Iterable[ir.Function],
        simplify_body: Callable[[ir.Function, Body], Body],
        thresholds: Mapping[ir.Function, int] | None = None,
    ) -> None:
        self._thresholds = thresholds or {}
        self._simplify_body = simplify_body
        self._callees: dict[ir.Function, _Callee | None] = {}
        self._pinned: _Pinned = set()
        self._call_counts = _call_counts(functions)

    def body_of(self, function: ir.Function) -> Body:
        """Return the function's declaration-free body, with its calls inlined, and simplified."""
        callee = self._prepare(function)
        assert callee is not None, "only a call in progress is unprepared"
        return callee.body

    def _prepare(self, function: ir.Function) -> _Callee | None:
        """Process a function once. Return None during its processing, so recursion stays a call."""
        if function not in self._callees:
            self._callees[function] = None
            body = self._simplify_body(function, self._expand(strip_declarations(function.body)))
            usage = UseCounts(body)
            self._callees[function] = _Callee(body, usage, self._is_inlined(function, body, usage))
            if function.inline != "never" and not _in_library(function.span):
                nodes = walk.all_nodes(body)
                self._pinned.update(node for node in nodes if type(node) is ir.Global)
            if function.inline == "closure":
                self._pinned.update(stmt.span for stmt in walk.statements(body))
        return self._callees[function]

    def _is_inlined(self, function: ir.Function, body: Body, usage: UseCounts) -> bool:
        if function.inline == "closure":
            return self._call_counts[function] == 1 or usage.size <= _LARGE_CLOSURE
        if usage.size <= self._thresholds.get(function, -1) and not _has_per_call_storage(body):
            if isinstance(function.result, cu.Int):
                return True
            if function.inline == "never":
                return _indexes(body) or _is_position(function.result)
        if function.inline == "helper":
            borrows = any(isinstance(param.type, cu.Pointer) for param in function.params)
            if borrows and usage.size <= _TINY_HELPER:
                return True
            return any(map(effects.panics, walk.statements(body))) or _has_per_call_storage(body)
        return function.inline == "always"

    def _expand(self, body: Body) -> Body:
        expanded: Body = []
        for stmt in body:
            if type(stmt) is ir.Call and type(function := stmt.callee) is ir.Function:
                candidate = function.inline != "never" or function in self._thresholds
                callee = self._prepare(function) if candidate and not function.optimized else None
                if callee is not None and callee.inlined:
                    expanded += _CallSite(stmt, function, self._pinned).expand(callee)
                    continue
            expanded.append(walk.map_blocks(stmt, self._expand))
        return expanded


def _indexes(body: Body) -> bool:
    return any(type(stmt) is ir.CheckIndex for stmt in walk.statements(body)) or any(
        type(node) is ir.Offset for node in walk.all_nodes(body)
    )


def _is_position(type: cu.CudaType) -> bool:
    """Whether a result of this type could be a thread's coordinates, or a test of them."""
    if isinstance(type, cu.Struct) and type.fields:
        return all(isinstance(field.type, cu.Int) for field in type.fields)
    return type is cu.BOOL


def _has_per_call_storage(body: Body) -> bool:
    return any(type(node) is ir.Global and node.per_call_site for node in walk.all_nodes(body))


def _in_library(span: Span) -> bool:
    return span.outermost().file.is_library


class _CallSite:
    """Copies a callee's body for one call, with new locals and labels."""

    def __init__(self, call: ir.Call, function: ir.Function, pinned: _Pinned) -> None:
        self._call = call
        self._function = function
        self._pinned = pinned
        self._exit = ir.Label()
        self._returns = 0
        self._arguments: dict[ir.Place, ir.Expr] = {}
        self._copies: dict[Any, Any] = {}

    def expand(self, callee: _Callee) -> Body:
        call, usage = self._call, callee.usage
        entry: Body = []
        for param, arg in zip(self._function.params, call.args, strict=True):
            constant = type(arg) is ir.Const or is_fixed_address(arg)
            if constant and param not in usage.writes and param not in usage.addressed:
                self._arguments[param] = arg
            else:
                named = param.is_user or param.user_named
                name = "value" if param.name == "self" and not named else param.name
                self._copies[param] = ir.Local(param.type, name, user_named=named)
                entry.append(ir.Assign(call.span, self._copies[param], arg))
        body = self._block(callee.body)
        if body and type(body[-1]) is ir.Break and body[-1].label is self._exit:
            body.pop()
            self._returns -= 1
        return entry + ([ir.Block(call.span, self._exit, body)] if self._returns else body)

    def _span(self, span: Span) -> Span:
        # A closure never tracks its caller, even inside a function that does.
        if _in_library(span) or (self._function.track_caller and span not in self._pinned):
            return self._call.span
        return span

    def _node(self, node: Any) -> Any:
        kind = type(node)
        if kind is ir.Local:
            if node not in self._copies:
                self._copies[node] = ir.Local(node.type, node.name, node.is_user, node.user_named)
            return self._copies[node]
        if kind is ir.Load and node.place in self._arguments:
            return self._arguments[node.place]
        if kind is ir.Global and node.per_call_site and node not in self._pinned:
            if node not in self._copies:
                self._copies[node] = replace(node)
            return self._copies[node]
        changed = walk.map_operands(node, self._node)
        return node if changed is node else simplify(changed)

    def _label(self, label: ir.Label) -> ir.Label:
        copy: ir.Label = self._copies.setdefault(label, ir.Label(label.name))
        return copy

    def _block(self, body: Body) -> Body:
        copied: Body = []
        for stmt in body:
            span = self._span(stmt.span)
            if type(stmt) is ir.Return:
                if stmt.value is not None and self._call.target is not None:
                    copied.append(ir.Assign(span, self._call.target, self._node(stmt.value)))
                copied.append(ir.Break(span, self._exit))
                self._returns += 1
            elif type(stmt) is ir.Break or type(stmt) is ir.Continue:
                copied.append(type(stmt)(span, self._label(stmt.label)))
            elif type(stmt) is ir.Unreachable:
                copied.append(ir.Unreachable(span))
            else:
                copy = walk.map_statement(stmt, self._node, self._block)
                copy.span = span
                if isinstance(copy, ir.Labelled):
                    copy.label = self._label(copy.label)
                if type(copy) is ir.For:
                    copy.variable = self._node(copy.variable)
                elif type(copy) is ir.Call and copy.target is not None:
                    copy.target = self._node(copy.target)
                copied.append(copy)
        return copied
