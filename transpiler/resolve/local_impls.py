"""Finds the impls that are declared inside bodies.

Such an impl applies everywhere, even if the body is never checked. So all of them must be indexed
before the first query, or a kernel's meaning would depend on what was translated before it. Parsing
every body of every crate would be slow, so a body is parsed only if its text may declare an impl,
itself or through the macros that it calls.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import fields

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.resolve.blocks import BlockScopes
from rs2cu.transpiler.resolve.defs import MacroDef, Module
from rs2cu.transpiler.resolve.failures import Failure
from rs2cu.transpiler.resolve.names import NameResolver
from rs2cu.transpiler.resolve.textual_order import END
from rs2cu.transpiler.syntax import ast

_COMMENT_OR_STRING = re.compile(r"""'\\?"'|//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_INNER_IMPL = re.compile(r"[;{}(\[\]*+?]\s*(?:unsafe\s+)?impl\b")
_CALL = re.compile(r"(?<![\w$])(\$?\w+(?:\s*::\s*\w+)*)\s*!\s*(?=[(\[{]([^;]*))")
_KEYWORDS = frozenset(("if", "while", "match", "return", "in", "break", "mut"))


class LocalImplFinder:
    def __init__(self, names: NameResolver, blocks: BlockScopes) -> None:
        self._macros = names.macros
        self._blocks = blocks
        self._declaring: dict[MacroDef, bool] = {}

    def scan(self, item: ast.Item, scope: Module) -> None:
        """Declares each block of the item that may hold an impl. The impl index then finds the
        block among the loaded tables, and scans its items in their turn."""
        if item.attribute("test") or item.attribute("bench") or isinstance(item, ast.MacroRules):
            return
        if isinstance(item, ast.MacroItem):
            with suppress(Failure, Diagnostic):
                self._walk(self._macros.expand(item.call, scope, "items"), scope)
        elif self._may_declare(item.span, scope):
            self._walk([getattr(item, field.name) for field in fields(item)], scope)

    def _walk(self, root: object, scope: Module) -> None:
        pending = [(root, scope)]
        while pending:
            node, scope = pending.pop()
            inner: list[object] = []
            with suppress(Failure, Diagnostic):
                match node:
                    case list() | tuple():
                        inner = list(node)
                    case ast.Lazy():
                        inner = [node.get()]
                    case ast.Block():
                        scope, stmts = self._blocks.declare(node, scope)
                        inner = [stmt for stmt in stmts if not isinstance(stmt, ast.ItemStmt)]
                    case ast.Item():
                        self.scan(node, scope)
                    case ast.MacroExpr():
                        if self._may_declare(node.span, scope):
                            inner = [self._macros.expand(node.call, scope, "expr")]
                    case ast.Node():
                        inner = [getattr(node, field.name) for field in fields(node)]
            pending += [(each, scope) for each in reversed(inner)]

    def _may_declare(self, span: Span, scope: Module) -> bool:
        text = span.text
        if ("impl" in text or "!" in text) and self._text_declares(text, span, scope):
            return True
        # A fragment such as `$body` stands for text from the arguments of the enclosing calls.
        call = span.expansion if "$" in text else None
        while call is not None:
            arguments = call.text.partition("!")[2]
            if self._text_declares(arguments, call, scope):
                return True
            call = call.expansion if "$" in arguments else None
        return False

    def _text_declares(self, text: str, span: Span, scope: Module) -> bool:
        text = _COMMENT_OR_STRING.sub(" ", text)
        if _INNER_IMPL.search(text):
            return True
        for path, arguments in _CALL.findall(text):
            if path in _KEYWORDS:
                continue
            names = re.findall(r"\w+", path)
            macro = self._macros.textual(names[-1], scope, END)
            # Another crate's macro can implement only the types and traits that it is given.
            # Testing for those saves loading the crates of host code, such as one for logging.
            is_own = names[0] in ("crate", "self", "super") or len(names) == 1
            if macro is None and (is_own or re.search(r"\b[A-Z]|\$", arguments)):
                try:
                    written = ast.Path.of(span, *names)
                    macro = self._macros.find(written, scope, END)
                except (Failure, Diagnostic):
                    # The body may import the macro itself, or be given its name.
                    if path.startswith("$") or re.search(r"\buse\b", text):
                        return True
            if macro is not None and self._declares(macro):
                return True
        return False

    def _declares(self, macro: MacroDef) -> bool:
        if macro.module.crate.is_library and macro.module.crate.name == "core":
            return macro.name == "include"
        if macro not in self._declaring:
            self._declaring[macro] = False
            span = macro.node.span
            self._declaring[macro] = self._text_declares(span.text, span, macro.module)
        return self._declaring[macro]
