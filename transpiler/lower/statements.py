"""Lowers blocks, `let` and jumps, and delivers values to their destinations."""

from __future__ import annotations

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.types import Ty
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.lower import access, branches, drops, loops, patterns
from rs2cu.transpiler.lower import values as v
from rs2cu.transpiler.lower.builder import Builder, Destination, Exit, Place, Sink
from rs2cu.typemap import types as cu

BRANCHING = (tree.If, tree.Match, tree.Loop, tree.For)
_LONG_TABLE = 256


def lower_into(b: Builder, expr: tree.Expr, destination: Destination) -> None:
    """Evaluates an expression, and has each of its branches deliver the value."""
    match expr:
        case tree.Cast() if b.type_of(expr.operand) == b.type_of(expr):
            lower_into(b, expr.operand, destination)
        case tree.Cast() if isinstance(b.type_of(expr.operand), rs.Never):
            lower_into(b, expr.operand, Sink.DISCARD)
            if not b.terminated:
                b.emit(ir.Unreachable(expr.span))
        case tree.Block():
            _block_into(b, expr, destination)
        case tree.If():
            branches.lower_if(b, expr, destination)
        case tree.Match():
            branches.lower_match(b, expr, destination)
        case tree.Loop():
            loops.lower_loop(b, expr, destination)
        case tree.For():
            loops.lower_for(b, expr)
        case _:
            _deliver(b, b.value(expr), b.type_of(expr), destination, expr.span)


def _deliver(b: Builder, value: ir.Expr, ty: Ty, destination: Destination, span: Span) -> None:
    if b.terminated:
        return
    if destination is Sink.RETURN:
        if any(scope.owned for scope in b.scopes):
            value = b.snapshot(value, span)
        drops.exit_scopes(b, 0, ir.Return(span, value))
    elif isinstance(destination, ir.Local):
        b.emit(ir.Assign(span, destination, value))
    elif destination is Sink.DISCARD and b.mono.needs_drop(ty, span):
        drops.store(b, value, ty, drops.temporary_scope(b), span)


def _destination_for(b: Builder, expr: tree.Expr) -> Destination:
    machine = b.machine_of(expr)
    return Sink.FORGET if machine is cu.VOID else b.declare(machine, expr.span)


def lower_branching(b: Builder, expr: tree.Expr) -> ir.Expr:
    destination = _destination_for(b, expr)
    lower_into(b, expr, destination)
    if not isinstance(destination, ir.Local):
        return v.NOTHING
    b.constants.add(destination)
    return v.load(destination)


def _statements(b: Builder, block: tree.Block) -> bool:
    """Lowers a block's statements, and returns whether control reaches their end."""
    for stmt in block.stmts:
        if isinstance(stmt, tree.Let):
            _let(b, stmt)
        else:
            with drops.scope(b, stmt.span):
                lower_into(b, stmt, Sink.DISCARD)
        if b.terminated:
            return False
    return True


def lower_block(b: Builder, block: tree.Block) -> ir.Expr:
    if block.target is not None:
        return lower_branching(b, block)
    with drops.scope(b, block.span, block.span.edition(b.instance.edition) >= 2024) as scope:
        if not _statements(b, block) or block.tail is None:
            return access.undefined(b.machine_of(block))
        value = b.value(block.tail)
        return b.snapshot(value, block.span) if scope.owned else value


def _block_into(b: Builder, block: tree.Block, destination: Destination) -> None:
    if block.target is not None and block.tail is not None:
        label = ir.Label(block.target.name)
        b.exits[block.target] = Exit(label, len(b.scopes), destination)
        with b.nested() as body:
            lower_into(b, block.tail, destination)
        b.emit(ir.Block(block.span, label, body))
        return
    # From edition 2024, the temporaries of a block's value are dropped before its variables.
    with drops.scope(b, block.span, block.span.edition(b.instance.edition) >= 2024):
        if _statements(b, block) and block.tail is not None:
            lower_into(b, block.tail, destination)


def _let(b: Builder, stmt: tree.Let) -> None:
    pattern, value, span = stmt.pattern, stmt.value, stmt.span
    if value is None:
        patterns.declare_all(b, pattern)
        return
    b.extended.update(dict.fromkeys(tree.extended_temporaries(stmt), b.scopes[-1]))
    if patterns.is_plain(pattern) and stmt.otherwise is None:
        with drops.scope(b, span) as scope:
            if isinstance(value, BRANCHING):
                lower_into(b, value, destination := _destination_for(b, value))
                initial, local = None, destination if isinstance(destination, ir.Local) else None
            else:
                initial, local = b.value(value), None
                initial = b.snapshot(initial, span) if scope.owned else initial
        if initial is not None and _bind_table(b, pattern.variable, initial):
            return
        drops.set_flags(b, patterns.declare(b, pattern.variable, initial, local), True, span)
        return
    home = b.scopes[-1]
    earlier = len(home.owned)
    with drops.scope(b, span) as scope:
        place = patterns.scrutinee(b, value, [pattern])
        if stmt.otherwise is not None:
            test = patterns.test(b, pattern, place)
            with b.nested() as failure, drops.scope(b, span):
                # Even the temporaries that the `let` would have kept alive go before its `else`.
                drops.drop_early(b, [*home.owned[earlier:], *scope.owned], span)
                lower_into(b, stmt.otherwise, Sink.DISCARD)
            b.emit(ir.If(span, v.negate(test), failure, []))
        # The variables belong to the block, although the temporaries are still alive.
        b.scopes.append(home)
        patterns.bind(b, pattern, place)
        b.scopes.pop()
        patterns.transfer(b, pattern, place)


def _bind_table(b: Builder, variable: tree.Variable, value: ir.Expr) -> bool:
    """Makes a long array of constants a global, which no thread need build on its stack."""
    if variable.mutable or not isinstance(value.type, cu.Array) or value.type.length < _LONG_TABLE:
        return False
    span, known = variable.span, v.constant(value)
    ty = b.instantiate(variable.type, span)
    if not isinstance(known, ir.Aggregate):
        return False
    if b.mono.needs_drop(ty, span) or b.mono.has_cell(ty, span):
        return False
    at = value.place if isinstance(value, ir.Load) else ir.Global(value.type, variable.name, known)
    b.variables[variable] = Place(ty, at)
    return True


def lower_break(b: Builder, expr: tree.Break) -> ir.Expr:
    target = b.exits[expr.target]
    if expr.value is not None:
        lower_into(b, expr.value, target.destination)
    drops.exit_scopes(b, target.depth, ir.Break(expr.span, target.label))
    return v.NOTHING


def lower_continue(b: Builder, expr: tree.Continue) -> ir.Expr:
    target = b.exits[expr.target]
    drops.exit_scopes(b, target.depth, ir.Continue(expr.span, target.label))
    return v.NOTHING


def lower_return(b: Builder, expr: tree.Return) -> ir.Expr:
    if b.machine_of(expr.value) is cu.VOID:
        lower_into(b, expr.value, Sink.FORGET)
        drops.exit_scopes(b, 0, ir.Return(expr.span))
    else:
        lower_into(b, expr.value, Sink.RETURN)
        if not b.terminated:
            b.emit(ir.Unreachable(expr.span))
    return v.NOTHING
