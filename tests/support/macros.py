"""Expands every macro call in a piece of Rust, finding macros by their last name alone."""

import dataclasses
from pathlib import Path

import rs2cu.transpiler
from rs2cu.transpiler.base.reading import read_source
from rs2cu.transpiler.expand.expander import Expander
from rs2cu.transpiler.syntax import ast
from support.trees import CFG, PARSER, parse

_CORE = Path(rs2cu.transpiler.__file__).parent / "library" / "core" / "macros.rs"
_STANDARD = {item.name: item for item in PARSER.file(read_source(_CORE, is_library=True)).items}
_KINDS = {ast.MacroExpr: "expr", ast.MacroType: "type", ast.MacroPattern: "pattern"}


class Expansion:
    def __init__(self, edition=2021):
        self.expander = Expander(CFG, edition)
        self.macros = dict(_STANDARD)

    def call(self, call, kind):
        macro = self.macros[call.path.segments[-1].ident.name]
        inner = lambda nested: self.call(nested, "expr")  # noqa: E731
        return self.walk(self.expander.expand(macro, "the crate", call, kind, inner))

    def walk(self, node):
        if type(node) in _KINDS:
            return self.call(node.call, _KINDS[type(node)])
        if isinstance(node, ast.Lazy):
            return self.walk(node.get())
        if isinstance(node, tuple):
            return tuple(map(self.walk, node))
        if isinstance(node, list):
            return [each for element in node for each in self._element(element)]
        if dataclasses.is_dataclass(node) and type(node).__module__ == ast.__name__:
            for field in dataclasses.fields(node):
                setattr(node, field.name, self.walk(getattr(node, field.name)))
        return node

    def _element(self, node):
        match node:
            case (ast.MacroRules() as macro) | ast.ItemStmt(item=ast.MacroRules() as macro):
                self.macros[macro.name] = macro
                return []
            case ast.MacroItem():
                return self.call(node.call, "items")
            case ast.ExprStmt(expr=ast.MacroExpr()):
                return self.call(node.expr.call, "stmts")
        return [self.walk(node)]


def expand(text, edition=2021):
    """The statements of `text`, without the macro definitions."""
    return Expansion(edition).walk(parse("stmts", text))
