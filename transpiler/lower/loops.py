"""Lowers `loop`, `while` and `for`."""

from __future__ import annotations

from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.types import Ty
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.lower import access, drops, patterns
from rs2cu.transpiler.lower import values as v
from rs2cu.transpiler.lower.branches import conjuncts, decide
from rs2cu.transpiler.lower.builder import Builder, Destination, Exit, Sink
from rs2cu.transpiler.lower.invoke import invoke
from rs2cu.typemap import types as cu


def _enter(b: Builder, target: tree.Target, destination: Destination) -> Exit:
    b.exits[target] = Exit(ir.Label(target.name), len(b.scopes), destination)
    return b.exits[target]


def _leave_unless(b: Builder, test: ir.Expr, target: Exit, expr: tree.Expr) -> None:
    with b.nested() as leave:
        drops.exit_scopes(b, target.depth, ir.Break(expr.span, target.label))
    b.emit(ir.If(expr.span, v.negate(test), leave, []))


def lower_loop(b: Builder, expr: tree.Loop, destination: Destination) -> None:
    target = _enter(b, expr.target, Sink.DISCARD if expr.conditions else destination)
    leading: list[ir.Expr] = []
    with b.nested() as body, drops.scope(b, expr.span):
        for each in conjuncts(expr.conditions):
            test, accept = decide(b, each)
            if body:
                _leave_unless(b, test, target, each)
            else:
                leading.append(test)
            accept()
        with drops.scope(b, expr.span):
            b.into(expr.body, Sink.DISCARD)
    test_first = v.all_of(leading) if leading else None
    b.emit(ir.Loop(expr.span, target.label, body, test_first, _unroll(b, expr)))


def lower_for(b: Builder, expr: tree.For) -> None:
    span = expr.iterable.span
    source, iterator = b.type_of(expr.iterable), b.instantiate(expr.iterator, span)
    with drops.scope(b, span):
        value = b.value(expr.iterable)
        if rs.library_name(source) == "Range" and isinstance(source.args[0], rs.Int):
            _lower_counted(b, expr, value, source.args[0])
            return
        into_iter = b.items.method("iter::IntoIterator", "into_iter", source)
        state = drops.store(b, invoke(b, into_iter, [value], span), iterator, b.scopes[-1], span)
        target = _enter(b, expr.target, Sink.DISCARD)
        item = b.type_of(expr.pattern)
        option = rs.Adt(b.items.adt("core::option::Option"), (item,))
        some = next(
            variant.index for variant in option.definition.variants if variant.name == "Some"
        )
        with b.nested() as body:
            advance = b.items.method("iter::Iterator", "next", iterator)
            this = access.borrow(b, state, rs.Ref(iterator, True), span)
            found = access.materialize(b, invoke(b, advance, [this], span), option, span)
            with b.nested() as step:
                _iteration(b, expr, access.read(access.field(b, found, some, 0, span)), item)
            done: list[ir.Stmt] = [ir.Break(span, target.label)]
            b.emit(ir.If(span, access.is_variant(b, found, some), step, done))
        b.emit(ir.Loop(expr.span, target.label, body, None, _unroll(b, expr)))


def _iteration(b: Builder, expr: tree.For, value: ir.Expr, item: Ty) -> None:
    with drops.scope(b, expr.span):
        patterns.receive(b, expr.pattern, value, item)
        b.into(expr.body, Sink.DISCARD)


def _lower_counted(b: Builder, expr: tree.For, bounds: ir.Expr, item: Ty) -> None:
    """Lowers `for i in a..b` on integers to a counted loop, without an iterator."""
    span, pattern = expr.span, expr.pattern
    start, end = access.parts_of(b, bounds, span)
    end = b.snapshot(end, span)
    counter = ir.Local(start.type, "i")
    target = _enter(b, expr.target, Sink.DISCARD)
    with b.nested() as body:
        if patterns.is_plain(pattern) and not pattern.variable.mutable:
            with drops.scope(b, span):
                patterns.declare(b, pattern.variable, None, counter)
                b.into(expr.body, Sink.DISCARD)
        else:
            _iteration(b, expr, v.load(counter), item)
    more = v.binary("<", v.load(counter), end)
    step = v.binary("+", v.load(counter), ir.Const(counter.type, 1), exact=True)
    b.emit(ir.For(span, target.label, counter, start, more, step, body, _unroll(b, expr)))


def _unroll(b: Builder, expr: tree.Loop | tree.For) -> int | None:
    if expr.unroll is None:
        return None
    count = rs.const_value(b.instantiate(expr.unroll, expr.span))
    return min(count, cu.I32.max)
