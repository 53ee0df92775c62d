"""The `#[unroll_for_loops]` attribute of the `unroll` crate.

    for i in 0..2 { f::<i>(); }     ->      { const i: usize = 0; f::<i>(); }
                                            { const i: usize = 1; f::<i>(); }

Like that crate, it looks only in `for`, `if` and plain blocks, and only at literal bounds. A
literal that came in as a macro's argument, as in `0..$n`, does not count.
"""

from __future__ import annotations

from copy import copy
from dataclasses import fields, replace
from typing import Any, TypeVar

from rs2cu.transpiler.expand.transcriber import Budget
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.types import named_type

_T = TypeVar("_T")


def with_attribute_macros(function: ast.Fn) -> ast.Fn:
    """Return the function as its attributes rewrite it."""
    if function.attribute("unroll_for_loops") is None or (body := function.body) is None:
        return function
    return replace(function, body=ast.Lazy(lambda: _block(body.get(), Budget(function.span))))


def _block(block: ast.Block, budget: Budget) -> ast.Block:
    stmts = [
        replace(stmt, expr=_expr(stmt.expr, budget)) if isinstance(stmt, ast.ExprStmt) else stmt
        for stmt in block.stmts
    ]
    return replace(block, stmts=stmts)


def _expr(expr: ast.Expr, budget: Budget) -> ast.Expr:
    match expr:
        case ast.For():
            return _loop(replace(expr, body=_block(expr.body, budget)), budget)
        case ast.If():
            otherwise = expr.otherwise and _expr(expr.otherwise, budget)
            return replace(expr, then=_block(expr.then, budget), otherwise=otherwise)
        case ast.Block(is_unsafe=False):
            return _block(expr, budget)
    return expr


def _loop(loop: ast.For, budget: Budget) -> ast.Expr:
    match loop.pattern, loop.iterable:
        case (
            ast.IdentPattern(ident=counter, mutable=False, by_ref=False, inner=None),
            ast.Range(
                start=ast.Lit(kind="int", value=int(start), span=first),
                end=ast.Lit(kind="int", value=int(end), span=last),
                inclusive=inclusive,
            ),
        ) if first.expansion is last.expansion is loop.span.expansion:
            values = range(start, end + inclusive)
            copies = [_iteration(counter, value, _clone(loop.body, budget)) for value in values]
            return ast.Block(loop.span, copies, loop.label)
    return loop


def _iteration(counter: ast.Ident, value: int, body: ast.Block) -> ast.Stmt:
    span = counter.span
    number: ast.Lazy[ast.Expr] = ast.Lazy(lambda: ast.Lit(span, "int", value))
    constant = ast.Const(span, named_type(ast.Ident(span, "usize")), number, name=counter.name)
    body.stmts.insert(0, ast.ItemStmt(span, constant))
    return ast.ExprStmt(body.span, body, True)


def _clone(tree: _T, budget: Budget) -> _T:
    """Copy a syntax tree, since later stages key their tables by the identity of its nodes."""
    result: Any = tree
    if isinstance(tree, list | tuple):
        result = type(tree)(_clone(each, budget) for each in tree)
    elif isinstance(tree, ast.Lazy):
        result = ast.Lazy(lambda: _clone(tree.get(), budget))
    elif type(tree).__module__ == ast.__name__:
        budget.spend(1)
        result = copy(tree)
        for field in fields(result):
            setattr(result, field.name, _clone(getattr(tree, field.name), budget))
    cloned: _T = result
    return cloned
