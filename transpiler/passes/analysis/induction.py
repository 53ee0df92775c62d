"""Induction variable analysis: find an integer that steps by a fixed stride to a fixed bound."""

from __future__ import annotations

from dataclasses import dataclass, field

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import compute, mirrored, negate, same
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.control_flow import find_exit_test
from rs2cu.transpiler.passes.analysis.ranges import is_min
from rs2cu.transpiler.passes.analysis.speculation import Speculator
from rs2cu.transpiler.passes.analysis.use_def import load, loaded_local, written_local
from rs2cu.typemap import types as cu


@dataclass(slots=True)
class InductionVariable:
    """A loop's counter. Every expression in it is speculated to the point before the loop.

    If `conditions` hold there, then `body` is entered only with `local` between `start` and `last`,
    at a whole number of strides from `start`, and no step wraps or is clamped.

    - `is_strict`: the loop's test is `<` or `>`, so `bound` is not reached.
    - `is_only_test`: the loop's condition tests nothing else.
    - `is_clamped`: the step saturates at a limit, as those of `step_by` and `chunks` do.
    - `is_exact`: the step is already known not to overflow.
    """

    local: ir.Local
    type: cu.Int
    increases: bool
    start: ir.Expr
    bound: ir.Expr
    is_strict: bool
    stride: ir.Expr
    body: Body
    is_only_test: bool
    is_clamped: bool = False
    is_exact: bool = False
    conditions: list[ir.Expr] = field(default_factory=list)

    @property
    def sign(self) -> str:
        return "+" if self.increases else "-"

    @property
    def last(self) -> ir.Expr:
        return compute("-" if self.increases else "+", self.bound, int(self.is_strict))


def find_induction_variable(loop: ir.AnyLoop, before: Speculator) -> InductionVariable | None:
    """Find the variable that the loop's condition tests. `before` is at the loop's entry."""
    if isinstance(loop, ir.For):
        condition, body = loop.condition, loop.body
    elif (head := find_exit_test(loop)) is not None:
        condition, body = negate(head.condition), head.rest
    else:
        return None
    in_loop = before.fork()
    in_loop.invalidate([loop])
    tests = _conjuncts(condition)
    for test in tests:
        if type(test) is not ir.Binary or test.op not in ("<", "<=", ">", ">="):
            continue
        for form in (test, mirrored(test)):
            local = loaded_local(form.left)
            if local is None or local in before.addressed:
                continue
            if isinstance(loop, ir.For):
                step = loop.step if local is loop.variable else None
                start = before.speculate(loop.start)
            else:
                step, start = unique_update(loop.body, local), before.speculate(load(local))
            bound, kind = in_loop.speculate(form.right), local.type
            if step and start and bound and isinstance(kind, cu.Int) and kind.bits <= 64:
                increases, is_strict = form.op[0] == "<", len(form.op) == 1
                counter = InductionVariable(
                    local, kind, increases, start, bound, is_strict, step, body, len(tests) == 1
                )
                if _find_stride(counter, step, in_loop, isinstance(loop, ir.For)):
                    return counter
    return None


def unique_update(body: Body, local: ir.Local) -> ir.Expr | None:
    """Return the value of the only store to `local`, if that runs at most once per iteration."""
    stores = [stmt for stmt in walk.statements(body) if written_local(stmt) is local]
    if len(stores) != 1 or type(store := stores[0]) is not ir.Assign:
        return None
    is_nested = any(store in walk.statements(loop.body) for loop in walk.loops(body))
    return None if is_nested else store.value


def _conjuncts(condition: ir.Expr) -> list[ir.Expr]:
    if type(condition) is ir.Binary and condition.op == "&&":
        return _conjuncts(condition.left) + _conjuncts(condition.right)
    return [condition]


def _find_stride(
    counter: InductionVariable, step: ir.Expr, in_loop: Speculator, is_private: bool
) -> bool:
    """Fill in the counter's stride and conditions, and return whether `step` is recognized.

    A clamped step is accepted only if `is_private`: nothing reads the counter after the loop.
    """
    if type(step) is ir.Select and is_private and counter.increases:
        for test in _conjuncts(step.condition):
            if type(test) is ir.Binary and test.op == "<=" and _is_variable(test.left, counter):
                limit = in_loop.speculate(test.right)
                condition = limit and compute("<=", counter.last, limit)
            else:
                condition = in_loop.speculate(test)
            if condition is None:
                return False
            counter.conditions.append(condition)
        step, counter.is_clamped = step.then, True
    if (
        type(step) is not ir.Binary
        or step.op != counter.sign
        or not _is_variable(step.left, counter)
    ):
        return False
    amount = step.right
    match amount:
        case ir.Apply(args=[full, ir.Binary(op="-", left=end, right=now)]) if is_min(amount):
            is_plain = counter.increases and counter.is_strict and not counter.type.signed
            if is_private and is_plain and _is_variable(now, counter):
                if not same(in_loop.speculate(end), counter.bound):
                    return False
                amount, counter.is_clamped = full, True
    stride = in_loop.speculate(amount)
    if stride is None:
        return False
    counter.stride = stride
    constant = stride.value if type(stride) is ir.Const else 0
    counter.is_exact = step.exact and not counter.is_clamped
    if not (constant > 0 and counter.is_exact) and not (constant == 1 and counter.is_strict):
        counter.conditions += _no_overflow_conditions(counter)
    return True


def _is_variable(expr: ir.Expr, counter: InductionVariable) -> bool:
    return loaded_local(expr) is counter.local


def _no_overflow_conditions(counter: InductionVariable) -> list[ir.Expr]:
    """Require a non-negative stride, and that one more step from `last` stays within the type."""
    type, stride = counter.type, counter.stride
    if counter.increases:
        fits = compute("<=", counter.last, compute("-", ir.Const(type, type.max), stride))
    else:
        fits = compute(">=", counter.last, compute("+", ir.Const(type, type.min), stride))
    return [fits, compute(">=", stride, 0)] if type.signed else [fits]
