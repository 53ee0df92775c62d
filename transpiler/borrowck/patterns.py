"""Patterns: the places that they test, and the moves and borrows that bind their variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.borrowck import places
from rs2cu.transpiler.borrowck.annotations import constant_type, written_adt
from rs2cu.transpiler.borrowck.builder import Builder, Scope, Value
from rs2cu.transpiler.borrowck.mir import DEREFS, Loan, Local, Place, Step
from rs2cu.transpiler.borrowck.operands import place_of
from rs2cu.transpiler.borrowck.regions import Annotated, argument
from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.fields import variant_count
from rs2cu.transpiler.check.types import resolve
from rs2cu.transpiler.resolve.defs import TraitDef

Tested = dict[tuple[Step, ...], Place]
"""The places whose values have decided which arm is tried, by their paths."""

_SLICE_LENGTH = 1 << 40
"""Elements that are counted from the end of a slice are numbered as if it were this long."""


def plain_variable(pattern: tree.Pattern) -> tree.Variable | None:
    """Return the variable of a pattern that is only a name, bound by value."""
    if isinstance(pattern, tree.Bind) and pattern.borrow is None and pattern.inner is None:
        return pattern.variable
    return None


def scrutinee(b: Builder, expr: tree.Expr, patterns: Iterable[tree.Pattern]) -> Place:
    mutable = any(each.borrow for pattern in patterns for each in tree.bindings(pattern))
    place = place_of(b, expr, mutable)
    b.emit("use", place, expr.span)
    return place


def _parts(b: Builder, pattern: tree.Pattern, place: Place) -> Iterator[tuple[tree.Pattern, Place]]:
    """Yield the subpatterns, each with the place that it is matched against."""
    match pattern:
        case tree.Bind(inner=tree.Pattern() as inner):
            yield inner, place
        case tree.OrPattern():
            yield from ((alternative, place) for alternative in pattern.alternatives)
        case tree.DerefPattern():
            yield pattern.inner, places.deref(b, place)
        case tree.VariantPattern():
            for position, part in zip(pattern.positions, pattern.parts, strict=True):
                yield part, places.field(b, place, pattern.variant, position, resolve(part.type))
        case tree.SlicePattern():
            length = place.type.args[-1]
            count = length.value if isinstance(length, rs.Const) else _SLICE_LENGTH
            start, stop = len(pattern.prefix), count - len(pattern.suffix)
            ranges = [(each, n, n + 1) for n, each in enumerate(pattern.prefix)]
            ranges += [(pattern.rest, start, stop)] if pattern.rest else []
            ranges += [(each, n, n + 1) for n, each in enumerate(pattern.suffix, stop)]
            for part, low, high in ranges:
                yield part, places.project(b, place, ("elements", low, high), resolve(part.type))


def test(b: Builder, pattern: tree.Pattern, place: Place, span: Span, tested: Tested) -> None:
    """Read what decides whether the pattern matches. `span` is the scrutinee's."""
    if isinstance(pattern, tree.ConstPattern | tree.RangePattern):
        b.emit("copy", tested.setdefault(place.path, place), pattern.span)
    elif isinstance(pattern, tree.VariantPattern) and _has_others(b, place.type, pattern.variant):
        b.emit("discriminant", tested.setdefault(place.path, place), span)
    elif isinstance(pattern, tree.SlicePattern) and _tests_length(pattern, place.type):
        b.emit("length", tested.setdefault(place.path, place), pattern.span)
    if (
        isinstance(pattern, tree.VariantPattern)
        and place.regions
        and isinstance(place.type, rs.Adt)
    ):
        b.relate(place.regions, written_adt(b, pattern, place.type), pattern.span)
    if isinstance(pattern, tree.ConstPattern) and isinstance(
        constant := pattern.value, tree.ConstRef
    ):
        is_related = place.regions and isinstance(constant.item.owner, TraitDef)
        b.relate(
            constant_type(b, pattern, constant) if is_related else None, place.regions, pattern.span
        )
    for part, inner in _parts(b, pattern, place):
        test(b, part, inner, span, tested)


def _tests_length(pattern: tree.SlicePattern, ty: rs.Ty) -> bool:
    return isinstance(ty, rs.Slice) and bool(pattern.prefix or pattern.suffix or not pattern.rest)


def _has_others(b: Builder, ty: rs.Ty, variant: int) -> bool:
    others = (other for other in range(variant_count(ty)) if other != variant)
    return any(not any(map(b.env.is_uninhabited, b.env.fields(ty, other))) for other in others)


def _each_binding(
    b: Builder, pattern: tree.Pattern, place: Place, action: Callable[[tree.Bind, Place], None]
) -> None:
    if isinstance(pattern, tree.OrPattern) and tree.bindings(pattern.alternatives[0]):
        done = b.exit()
        for alternative in pattern.alternatives[:-1]:
            b.branch(following := b.exit())
            _each_binding(b, alternative, place, action)
            b.jump(done)
            b.resume(following)
        _each_binding(b, pattern.alternatives[-1], place, action)
        b.merge(done)
        return
    for part, inner in _parts(b, pattern, place):
        _each_binding(b, part, inner, action)
    if isinstance(pattern, tree.Bind):
        action(pattern, place)


def bind(b: Builder, pattern: tree.Pattern, place: Place, scope: Scope) -> None:
    """Give the pattern's variables, which `scope` owns, their values."""

    def action(binding: tree.Bind, source: Place) -> None:
        if binding.borrow is None:
            value = places.read(b, source, binding.span)
        else:
            value = places.borrow(b, source, binding.borrow, binding.span)
        b.assign(b.variables[binding.variable], value, binding.span)

    # They are dropped in reverse order of declaration, which is not that of binding.
    for binding in tree.bindings(pattern):
        b.declare(binding.variable, scope)
    _each_binding(b, pattern, place, action)


def bind_value(b: Builder, pattern: tree.Pattern, value: Value) -> None:
    """Bind an irrefutable pattern to a value that the innermost scope then owns."""
    scope = b.scopes[-1]
    if variable := plain_variable(pattern):
        b.initialize(variable, scope, value, pattern.span)
    else:
        place = places.hold(b, value, resolve(pattern.type), pattern.span)
        scope.locals.append(("dead", place.local))
        bind(b, pattern, place, scope)


@contextmanager
def guard(b: Builder, pattern: tree.Pattern, place: Place, tested: Tested) -> Iterator[None]:
    """Bind the variables for a guard, which sees them through shared references.

    What was `tested` is borrowed until the guard is over, so that the guard cannot change it.
    """
    holders = [_fake_borrow(b, each, pattern.span) for each in _with_pointers(tested)]
    variables = dict.fromkeys(binding.variable for binding in tree.bindings(pattern))
    for variable in variables:
        ty = rs.Ref(resolve(variable.type))
        local = Local("guard", variable.span, ty, b.env.fresh(ty), variable.name)
        b.variables[variable] = places.deref(b, Place.of(local))

    def action(binding: tree.Bind, source: Place) -> None:
        local = b.variables[binding.variable].local
        b.emit("assign", Place.of(local), binding.span)
        if binding.borrow:
            # A loan that the guard kept would conflict with the arm's, which rustc shares with it.
            b.emit("borrow", source, binding.span)
            return
        value = places.borrow(b, source, False, binding.span)
        target = local.regions if binding.borrow is None else argument(local.regions, local.type)
        b.relate(value.regions, target, binding.span)
        b.use(value, binding.span)

    _each_binding(b, pattern, place, action)
    yield
    for holder in holders:
        b.use(holder, pattern.span)
    for variable in variables:
        del b.variables[variable]


def _with_pointers(tested: Tested) -> Iterable[Place]:
    """Return the tested places, and the pointers that lead to them."""
    found = dict(tested)
    for place in tested.values():
        found.update((base.path, base) for base, step in place.projections() if step[0] in DEREFS)
    return [place for path, place in found.items() if all(step[0] != "raw" for step in path)]


def _fake_borrow(b: Builder, place: Place, span: Span) -> Value:
    region, ty = b.env.new_region(), rs.Ref(rs.UNIT)
    holder = b.result(ty, Annotated(ty, (region,), ()), span)
    b.emit("use", place, span, Loan(place, "fake", region, span))
    return holder
