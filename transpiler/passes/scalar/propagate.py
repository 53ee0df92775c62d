"""Constant, copy and range propagation, in one forward walk over a function.

    t = i; if t < n { check t < n; x = t + 1 }        becomes        if i < n { x = i +! 1 }

It folds the branches and bounds checks that known facts decide, and marks arithmetic that cannot
overflow as exact (`+!`). A user's variable is never replaced by its definition, so that its name
stays in the output, but its value is still tracked.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import same
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.ranges import hardware_range, is_min
from rs2cu.transpiler.passes.analysis.use_def import (
    UseCounts,
    inherit_name,
    loaded_local,
    locals_in,
    mod_set,
    reads_memory,
    writes_memory,
    written_local,
)
from rs2cu.transpiler.passes.analysis.value_numbering import Facts, Value, limits_of
from rs2cu.transpiler.passes.scalar.evaluate import Binding, Evaluator, State, unknown
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi import intervals
from rs2cu.typemap.abi.intervals import Interval

_MANY_PATHS = 32

_MAX_ADDRESS_NODES = 14
"""The largest address computation that is repeated at each use, and not kept in a variable."""

Limits = Mapping[ir.Local | cu.Enum, Interval]
"""The values that some parameters can have on entry, and that some enums' tags can have."""


def propagate(body: Body, params: list[ir.Local], usage: UseCounts, limits: Limits) -> Body:
    """Rewrite `body`. `limits` overrides what may be assumed of parameters and tags."""
    propagator = _Propagator(usage.addressed, params)
    propagator.tag_limits = {key: x for key, x in limits.items() if isinstance(key, cu.Enum)}
    for param in params:
        value = propagator.binding(param).value
        value.limits = limits.get(param, value.limits)
    result: Body = []
    propagator.block(body, result)
    return result


def _is_simple(expr: ir.Expr) -> bool:
    """Whether `expr` is as easy to read as a variable's name, and so may replace one."""
    match expr:
        case ir.Load() | ir.Discriminant():
            place = expr.place
            while type(place) is ir.Member:
                place = place.base
            return type(place) is ir.Local
        case ir.Cast(type=cu.Int(), operand=ir.Expr(type=cu.Int()) as operand):
            return type(operand) is not ir.Binary and _is_simple(operand)
        case ir.Apply(callee=ir.Intrinsic() as callee):
            return hardware_range(callee) is not None
        case ir.Binary(type=cu.Int(), op="+" | "-", left=ir.Load() as left, right=ir.Const()):
            return _is_simple(left)
    return type(expr) is ir.Const


def _is_address(expr: ir.Expr) -> bool:
    computes = type(expr) is ir.Offset or type(expr) is ir.AddressOf
    return computes and sum(1 for _ in walk.subnodes(expr)) <= _MAX_ADDRESS_NODES


class _Propagator(Evaluator):
    def __init__(self, addressed: set[ir.Local], params: list[ir.Local]) -> None:
        super().__init__(addressed)
        self._params = params
        self._breaks: dict[ir.Label, list[State]] = {}
        self._stored: list[ir.Local] = []

    def block(self, body: Body, out: Body) -> bool:
        """Append the rewritten statements to `out`, and return whether their end is reachable."""
        reached = True
        for stmt in body:
            reached = reached and self._statement(stmt, out)
        return reached

    def _statement(self, stmt: ir.Stmt, out: Body) -> bool:
        match stmt:
            case ir.Assign():
                self._assign(stmt, out)
            case ir.If():
                return self._if(stmt, out)
            case ir.CheckIndex():
                (index, small), (length, large) = self.expr(stmt.index), self.expr(stmt.length)
                if not self.state.facts.is_ordered(small, large, strict=True):
                    self.state.facts.order(small, large, strict=True)
                    out.append(ir.CheckIndex(stmt.span, index, length))
            case ir.Block() | ir.Loop():
                return self._labelled(stmt, out)
            case ir.For():
                return self._for(stmt, out)
            case ir.Break():
                self._breaks[stmt.label].append(self.state)
                out.append(stmt)
                return False
            case _:
                out.append(walk.map_evaluated(stmt, lambda node: self.expr(node)[0]))
                self._record(stmt)
                return not walk.is_exit(stmt)
        return True

    def _record(self, stmt: ir.Stmt) -> None:
        local = written_local(stmt)
        self._forget(() if local is None else (local,), writes_memory(stmt, self.addressed))

    def _forget(self, written: Iterable[ir.Local], memory: bool) -> None:
        for local in written:
            self.state.bindings[local] = Binding(unknown(local.type))
            self._stored.append(local)
        if memory:
            self.state.memory = unknown(cu.VOID)

    def _assign(self, stmt: ir.Assign, out: Body) -> None:
        expr, value = self.expr(stmt.value)
        place = stmt.place
        if type(place) is not ir.Local or place in self.addressed:
            out.append(ir.Assign(stmt.span, self.location(place)[0], expr))
            self._record(stmt)
            return
        source = loaded_local(expr)
        if source is place:
            return
        binding = Binding(value)
        if place.is_user:
            # A pointer from a library call such as `get_mut` is clearest as the indexing itself.
            made = loaded_local(stmt.value)
            rematerialize = made is not None and not made.is_user and _is_address(expr)
        else:
            rematerialize = value.constant is not None or _is_simple(expr) or _is_address(expr)
            if source is not None and source not in self._params:
                inherit_name(source, place)
        if rematerialize and not reads_memory(expr, self.addressed):
            binding.replacement = expr
            needed = [local for local in locals_in(expr) if local not in self.addressed]
            binding.dependencies = tuple((local, self.binding(local).value) for local in needed)
        self.state.bindings[place] = binding
        self._stored.append(place)
        out.append(ir.Assign(stmt.span, place, expr))

    def _join(self, states: list[State], facts: Facts, mark: int) -> bool:
        """Merge the states of paths that meet, and return whether there is any such path.

        Where the paths diverged, `facts` held and `mark` stores had been seen.
        """
        stored = self._stored[mark:] = list(dict.fromkeys(self._stored[mark:]))
        if len(states) > 1:
            first, *others = states
            differing = [
                local
                for local in stored
                if (binding := first.bindings.get(local))
                and any(other.bindings.get(local) is not binding for other in reversed(others))
            ]
            merged = {local: _merge(local, states, facts) for local in differing}
            first.bindings.update(merged)
            if any(other.memory is not first.memory for other in others):
                first.memory = unknown(cu.VOID)
            first.facts = facts
        if states:
            self.state = states[0]
        return bool(states)

    def _if(self, stmt: ir.If, out: Body) -> bool:
        condition, test = self.expr(stmt.condition)
        before = self.state
        taken = bool(condition.value) if type(condition) is ir.Const else before.facts.truth(test)
        if taken is not None:
            return self.block(stmt.then if taken else stmt.otherwise, out)
        rewritten = ir.If(stmt.span, condition, [], [])
        ends, mark = [], len(self._stored)
        for holds, old, new in (
            (True, stmt.then, rewritten.then),
            (False, stmt.otherwise, rewritten.otherwise),
        ):
            self.state = before.fork()
            self.state.facts.assume(test, holds)
            if self.block(old, new):
                ends.append(self.state)
        out.append(rewritten)
        return self._join(ends, before.facts, mark)

    def _labelled(self, stmt: ir.Block | ir.Loop, out: Body) -> bool:
        if type(stmt) is ir.Loop:
            self._enter_loop(stmt)
        facts, mark = Facts(self.state.facts), len(self._stored)
        ends = self._breaks[stmt.label] = []
        body: Body = []
        if self.block(stmt.body, body) and type(stmt) is ir.Block:
            ends.append(self.state)
        out.append(walk.map_blocks(stmt, lambda _: body))
        del self._breaks[stmt.label]
        return self._join(ends, facts, mark)

    def _enter_loop(self, loop: ir.Loop | ir.For) -> tuple[set[ir.Local], bool]:
        """Forget what the loop modifies, but keep one bound of each local that is monotonic."""
        written, memory = mod_set([loop], self.addressed)
        facts = self.state.facts
        ranges = {
            local: facts.range(self.state.bindings[local].value)
            for local in written
            if isinstance(local.type, cu.Int) and local in self.state.bindings
        }
        for stmt in walk.statements([loop]):
            if (local := written_local(stmt)) in ranges:
                ranges[local] = _widened(ranges[local], local, stmt)
        self._forget(written, memory)
        for local, (low, high) in ranges.items():
            facts.narrow(self.state.bindings[local].value, low, high)
        return written, memory

    def _for(self, stmt: ir.For, out: Body) -> bool:
        start, first = self.expr(stmt.start)
        written, memory = self._enter_loop(stmt)
        counter = self.binding(stmt.variable).value
        condition, test = self.expr(stmt.condition)
        head, mark = self.state, len(self._stored)
        if head.facts.truth(test) is False:
            return True
        finished, entered = head.fork(), head.fork()
        finished.facts.assume(test, False)
        entered.facts.assume(test, True)

        self.state = entered.fork()
        self._forget(written - {stmt.variable}, memory)
        step = self.expr(self._unclamped(stmt.step, stmt.variable, condition, written))[0]
        if stmt.variable not in self.addressed:
            self._order_counter(step, stmt.variable, first, counter, entered.facts)

        self.state = entered
        ends = self._breaks[stmt.label] = [finished]
        body: Body = []
        self.block(stmt.body, body)
        self.out_of_scope.add(stmt.variable)
        header = stmt.variable, start, condition, step
        out.append(ir.For(stmt.span, stmt.label, *header, body, stmt.unroll))
        del self._breaks[stmt.label]
        return self._join(ends, head.facts, mark)

    def _unclamped(
        self, step: ir.Expr, variable: ir.Local, condition: ir.Expr, written: set[ir.Local]
    ) -> ir.Expr:
        """Simplify the step `i + min(k, end - i)` to `i + k`, if `i < end` and the sum fits."""
        match step, condition:
            case (
                ir.Binary(op="+", type=cu.Int(signed=False) as type, left=counter, right=amount),
                ir.Binary(op="<", left=tested, right=end),
            ) if loaded_local(counter) is variable is loaded_local(tested):
                if written.intersection(locals_in(end)) or reads_memory(end, self.addressed):
                    return step
                match amount:
                    case ir.Apply(args=[stride, ir.Binary(op="-") as left]) if is_min(amount):
                        highs = [self.state.facts.range(self.expr(x)[1])[1] for x in (end, stride)]
                        remains = same(left.left, end) and loaded_local(left.right) is variable
                        if remains and sum(highs) <= type.max:
                            return ir.Binary(type, "+", counter, stride)
        return step

    def _order_counter(
        self, step: ir.Expr, variable: ir.Local, first: Value, counter: Value, facts: Facts
    ) -> None:
        """Record that a monotonic counter that never wraps stays on one side of its start."""
        match step:
            case ir.Binary(op="+" | "-", exact=True) if loaded_local(step.left) is variable:
                if self.state.facts.range(self.expr(step.right)[1])[0] >= 0:
                    small, large = (first, counter) if step.op == "+" else (counter, first)
                    facts.order(small, large, strict=False)


def _widened(range: Interval, local: ir.Local, store: ir.Stmt) -> Interval:
    """Widen `range` to cover any number of executions of `store`."""
    (low, high), (least, most) = range, limits_of(local.type)
    match store:
        case ir.Assign(value=ir.Binary(right=ir.Const(value=amount)) as value):
            if loaded_local(value.left) is local and amount > 0:
                if value.op in ("/", ">>"):
                    return min(low, 0), max(high, 0)
                if value.exact and value.op in ("+", "-"):
                    return (low, most) if value.op == "+" else (least, high)
    return least, most


def _merge(local: ir.Local, states: list[State], facts: Facts) -> Binding:
    fresh = unknown(local.type)
    if len(states) > _MANY_PATHS and not isinstance(local.type, cu.Int):
        # Only an integer's range is worth visiting every path for, so stop at a difference.
        first = states[0].bindings[local].value
        bindings = (state.bindings.get(local) for state in reversed(states))
        return Binding(first if all(each and each.value is first for each in bindings) else fresh)
    held = [(state.bindings[local].value, state) for state in states if local in state.bindings]
    if len(held) == len(states):
        if all(value is held[0][0] for value, _ in held):
            fresh = held[0][0]
        facts.narrow(fresh, *intervals.hull(*(state.facts.range(value) for value, state in held)))
    return Binding(fresh)
