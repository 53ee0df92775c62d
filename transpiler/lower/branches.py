"""Lowers `if` and `match` to chains of `ir.If`.

The cases are tried in order. After a case that one pure test decides, the next case goes in the
`else` branch. A guard or a let chain can fail in several places, so its body breaks out of an
enclosing block, and the next case simply follows it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.lower import access, drops, patterns
from rs2cu.transpiler.lower import values as v
from rs2cu.transpiler.lower.builder import Builder, Destination, Place, Sink
from rs2cu.transpiler.lower.operators import condition
from rs2cu.typemap import types as cu

Action = Callable[[], None]


def conjuncts(conditions: list[tree.Expr]) -> list[tree.Expr]:
    """The conditions, split further at each `&&`."""
    found, stack = [], conditions[::-1]
    while stack:
        expr = stack.pop()
        if isinstance(expr, tree.Binary) and expr.op == "&&":
            stack += [expr.right, expr.left]
        else:
            found.append(expr)
    return found


def decide(b: Builder, expr: tree.Expr) -> tuple[ir.Expr, Action]:
    """Lowers one condition to a test, and an action that binds its variables once it has passed."""
    if not isinstance(expr, tree.LetCondition):
        return condition(b, expr), lambda: None
    place = patterns.scrutinee(b, expr.value, [expr.pattern])
    return patterns.test(b, expr.pattern, place), lambda: _accept(b, expr.pattern, place)


def _accept(b: Builder, pattern: tree.Pattern, place: Place) -> None:
    patterns.bind(b, pattern, place)
    patterns.transfer(b, pattern, place)


def _branch(b: Builder, test: ir.Expr, then: Action, otherwise: Action | None, span: Span) -> None:
    """Emits an `if` with a scope for each side. A side that cannot run is not lowered at all."""

    def side(action: Action | None) -> None:
        if action is not None:
            with drops.scope(b, span):
                action()

    known = v.truth(test)
    if known is not None:
        side(then if known else otherwise)
        return
    with b.nested() as yes:
        side(then)
    with b.nested() as no:
        side(otherwise)
    if not no and len(yes) == 1 and isinstance(inner := yes[0], ir.If) and not inner.otherwise:
        test, yes = v.all_of([test, inner.condition]), inner.then
    b.emit(ir.If(span, test, yes, no))


def _when(b: Builder, conditions: list[tree.Expr], then: Action) -> None:
    """Emits `then` under all the conditions. Control falls through if one fails."""
    if not conditions:
        then()
        return
    with drops.scope(b, conditions[0].span):
        test, accept = decide(b, conditions[0])

        def rest() -> None:
            accept()
            _when(b, conditions[1:], then)

        _branch(b, test, rest, None, conditions[0].span)


def _arm(b: Builder, body: tree.Expr, destination: Destination) -> None:
    with drops.scope(b, body.span):
        b.into(body, destination)


def lower_if(b: Builder, expr: tree.If, destination: Destination) -> None:
    span, otherwise = expr.span, expr.otherwise
    if otherwise is None and len(chain := conjuncts(expr.conditions)) > 1:
        _when(b, chain, lambda: _arm(b, expr.then, Sink.DISCARD))
    elif len(expr.conditions) == 1:
        # From edition 2024, the temporaries of an `if let` are dropped before its `else`.
        with drops.scope(b, span, span.edition(b.instance.edition) >= 2024) as scope:
            test, accept = decide(b, expr.conditions[0])

            def then() -> None:
                accept()
                _arm(b, expr.then, destination)

            def alternative() -> None:
                drops.drop_early(b, scope.owned, span)
                if otherwise is not None:
                    b.into(otherwise, destination)

            _branch(b, test, then, alternative, span)
    else:
        assert otherwise is not None
        label, depth = ir.Label(), len(b.scopes)

        def succeed() -> None:
            _arm(b, expr.then, destination)
            drops.exit_scopes(b, depth, ir.Break(span, label))

        with b.nested() as body:
            _when(b, expr.conditions, succeed)
            _arm(b, otherwise, destination)
        b.emit(ir.Block(span, label, body))


def lower_match(b: Builder, expr: tree.Match, destination: Destination) -> None:
    span, arms = expr.span, expr.arms
    place = patterns.scrutinee(b, expr.scrutinee, [arm.pattern for arm in arms])
    is_borrowed = any(tree.borrows(arm.pattern) for arm in arms)
    if _is_scalar_in_memory(place) and not is_borrowed and not b.mono.has_cell(place.type, span):
        place = access.materialize(b, b.spill(access.read(place), span), place.type, span)
    label, depth = ir.Label(), len(b.scopes)

    def leave() -> None:
        drops.exit_scopes(b, depth, ir.Break(span, label))

    def cases(start: int) -> None:
        for number in range(start, len(arms)):
            arm = arms[number]
            if arm.guard:
                _guarded(b, arm, place, destination, leave)
                continue

            def then(arm: tree.Arm = arm) -> None:
                _accept(b, arm.pattern, place)
                _arm(b, arm.body, destination)

            # The match is exhaustive, so what no earlier arm took belongs to the last.
            is_last = all(later.guard for later in arms[number + 1 :])
            test = v.TRUE if is_last else patterns.test(b, arm.pattern, place)
            _branch(b, test, then, partial(cases, number + 1), arm.span)
            return
        b.emit(ir.Unreachable(span))

    if any(arm.guard for arm in arms):
        with b.nested() as body:
            cases(0)
        b.emit(ir.Block(span, label, body))
    else:
        cases(0)


def _is_scalar_in_memory(place: Place) -> bool:
    at = place.at
    return (
        at is not None and isinstance(at.type, cu.Int) and not isinstance(at, ir.Local | ir.Global)
    )


def _guarded(
    b: Builder, arm: tree.Arm, place: Place, destination: Destination, leave: Action
) -> None:
    """Rust tries the guard again for each alternative of the pattern that matches."""
    for pattern in [arm.pattern] if _tried_once(b, arm) else patterns.alternatives(arm.pattern):

        def matched(pattern: tree.Pattern = pattern) -> None:
            patterns.bind(b, pattern, place)
            commit = patterns.share_cells(b, pattern, place)

            def succeed() -> None:
                commit()
                patterns.transfer(b, pattern, place)
                _arm(b, arm.body, destination)
                leave()

            _when(b, conjuncts(arm.guard), succeed)

        _branch(b, patterns.test(b, pattern, place), matched, None, arm.span)


def _tried_once(b: Builder, arm: tree.Arm) -> bool:
    """Whether the guard gives the same result, with no effects, for every alternative."""
    choices = [node for node in tree.descendants(arm.pattern) if isinstance(node, tree.OrPattern)]
    nodes = (node for guard in arm.guard for node in tree.descendants(guard))
    return not choices or not (
        any(map(tree.bindings, choices)) or any(_may_have_effect(b, node) for node in nodes)
    )


def _may_have_effect(b: Builder, node: tree.Node) -> bool:
    """Besides calls and stores, a destructor or an overloaded operator runs the user's code."""
    if isinstance(node, tree.Call | tree.CallValue | tree.Assign | tree.Format):
        return True
    if b.mono.needs_drop(b.type_of(node), node.span) and not isinstance(node, tree.PLACES):
        return True
    if isinstance(node, tree.Deref | tree.Index):
        is_overloaded = not isinstance(b.type_of(node.base), rs.Pointer | rs.Array | rs.Slice)
    else:
        is_overloaded = isinstance(node, tree.Unary | tree.Binary)
    return is_overloaded and any(_mentions_user_type(b.type_of(n)) for n in tree.children(node))


def _mentions_user_type(ty: rs.Ty) -> bool:
    is_users = isinstance(ty, rs.Adt) and not rs.library_name(ty)
    return is_users or any(map(_mentions_user_type, ty.args))
