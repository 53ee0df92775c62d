"""Parses Rust text, and prints syntax trees as short S-expressions for tests to compare."""

import dataclasses

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.base.reading import source_from_text
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.expand.cfg import Cfg
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.lexer import CLOSERS
from rs2cu.transpiler.syntax.parser import Parser, tokenize
from rs2cu.transpiler.syntax.tokens import Group, Token

CFG = Cfg([("on", None), ("feature", "fast")])
PARSER = Parser(CFG.configure)


def parse_file(text):
    return PARSER.file(source_from_text(text))


def parse(kind, text):
    """`kind` names a method of `Parser`."""
    source = source_from_text(text)
    return getattr(PARSER, kind)(tokenize(source), Span(source, 0, len(source.data)))


def show(node):
    """Forces every `Lazy`. Spans, and fields that are empty or false, are left out."""
    match node:
        case ast.Lazy():
            return show(node.get())
        case list() | tuple():
            return "[" + " ".join(map(show, node)) + "]"
        case Token():
            return node.text
        case Group():
            return node.delimiter + " ".join(map(show, node.tokens)) + CLOSERS[node.delimiter]
        case Diagnostic():
            return f"{node.status}@{node.line}"
        case ast.Ident():
            return node.name
        case ast.PathExpr() | ast.PathType():
            return show(node.path)
        case ast.Path():
            return _path(node)
        case ast.Lit():
            return f"{node.value}{node.suffix}"
        case ast.Binary():
            return f"({node.op} {show(node.left)} {show(node.right)})"
        case ast.Assign():
            return f"({node.op}= {show(node.target)} {show(node.value)})"
        case ast.Unary():
            return f"({node.op} {show(node.operand)})"
        case ast.Range() | ast.RangePattern():
            return f"({'..=' if node.inclusive else '..'} {show(node.start)} {show(node.end)})"
        case ast.ExprStmt():
            return show(node.expr) + ";" * node.has_semicolon
        case ast.IdentPattern(mutable=False, by_ref=False, inner=None):
            return node.ident.name
        case _ if dataclasses.is_dataclass(node):
            return "(" + " ".join([type(node).__name__, *_fields(node)]) + ")"
    return str(node)


def _fields(node):
    for field in dataclasses.fields(node):
        value = getattr(node, field.name)
        if value is True:
            yield field.name
        elif value and not isinstance(value, Span) and (text := show(value)) != "(Generics)":
            yield text


def _path(path):
    names = [""] * path.is_global
    if path.self_type:
        trait = f" as {show(path.trait)}" if path.trait else ""
        names.append(f"<{show(path.self_type)}{trait}>")
    for segment in path.segments:
        args = ", ".join(map(show, [*(segment.args or []), *segment.bindings]))
        names.append(segment.ident.name + ("" if segment.args is None else f"<{args}>"))
    return "::".join(names)
