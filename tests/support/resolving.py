"""Builds resolvers for tests, and follows names and macros to the number that they stand for."""

from pathlib import Path
from textwrap import dedent

from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.base.reading import source_from_text
from rs2cu.transpiler.resolve import defs
from rs2cu.transpiler.resolve.resolver import Resolver
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.parser import tokenize


def resolver_for(text, **options):
    return Resolver(source_from_text(dedent(text)), Options(**options))


def write_tree(folder: Path, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text), encoding="utf-8")
    return folder


def parse_expr(resolver, text):
    tokens = tokenize(source_from_text(text, "<probe>"))
    return resolver.parser.expr(tokens, tokens[0].span)


def find(resolver, path, ns="type", scope=None):
    return resolver.resolve(parse_expr(resolver, path).path, scope or resolver.root, ns)[0]


def value(resolver, text="RESULT"):
    return evaluate(resolver, parse_expr(resolver, text), resolver.root)


def evaluate(resolver, expr, scope):
    """Knows literals, `+`, `*`, blocks, macros, constants, variants and calls without arguments."""
    match expr:
        case ast.Lit():
            return expr.value
        case ast.Binary():
            left, right = (evaluate(resolver, side, scope) for side in (expr.left, expr.right))
            return left + right if expr.op == "+" else left * right
        case ast.Cast(operand=inner) | ast.Call(callee=inner):
            return evaluate(resolver, inner, scope)
        case ast.MacroExpr():
            return evaluate(resolver, resolver.expand_expr(expr.call, scope), scope)
        case ast.Block():
            scope, stmts = resolver.enter_block(expr, scope)
            return evaluate(resolver, stmts[-1].expr, scope)
    found, _ = resolver.resolve(expr.path, scope, "value")
    if isinstance(found, defs.VariantDef):
        return evaluate(resolver, found.node.discriminant, found.adt.module)
    body = found.node.body if isinstance(found, defs.FnDef) else found.node.value
    return evaluate(resolver, body.get(), found.module)
