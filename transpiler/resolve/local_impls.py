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
from rs2cu.transpiler.resolve.defs import Module
from rs2cu.transpiler.resolve.failures import Failure
from rs2cu.transpiler.resolve.names import NameResolver
from rs2cu.transpiler.resolve.textual_order import END
from rs2cu.transpiler.syntax import ast

_COMMENT_OR_STRING = re.compile(
    r"""'\\?"'|//[^\n]*|/\*|\b[bc]?r(#*)".*?"\1|"(?:\\.|[^"\\])*\"""", re.DOTALL
)
_COMMENT_DELIMITER = re.compile(r"/\*|\*/")
_INNER_IMPL = re.compile(r"[;{}(\[\]*+?]\s*(?:unsafe\s+)?impl\b")
_CALL = re.compile(r"(?<![\w$])(\$?\w+(?:\s*::\s*\w+)*)\s*!\s*(?=[(\[{]([^;]*))")
_KEYWORDS = frozenset(("if", "while", "match", "return", "in", "break", "mut"))


def _without_comments_and_strings(text: str) -> str:
    parts, position = [], 0
    while skipped := _COMMENT_OR_STRING.search(text, position):
        parts.append(text[position : skipped.start()])
        position, depth = skipped.end(), int(skipped[0] == "/*")
        while depth and (delimiter := _COMMENT_DELIMITER.search(text, position)):
            position = delimiter.end()
            depth += 1 if delimiter[0] == "/*" else -1
    return " ".join([*parts, text[position:]])


class LocalImplFinder:
    def __init__(self, names: NameResolver, blocks: BlockScopes) -> None:
        self._macros = names.macros
        self._blocks = blocks
        self._core = names.core
        self._declaring: dict[tuple[str, Module], bool] = {}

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
        """Macros repeat the same text many times, so the answers are cached."""
        key = text, scope
        if key not in self._declaring:
            self._declaring[key] = False  # A macro may call itself.
            code = _without_comments_and_strings(text)
            self._declaring[key] = bool(_INNER_IMPL.search(code)) or any(
                self._call_declares(path, arguments, code, span, scope)
                for path, arguments in _CALL.findall(code)
                if path not in _KEYWORDS
            )
        return self._declaring[key]

    def _call_declares(self, path: str, arguments: str, code: str, at: Span, scope: Module) -> bool:
        names: list[str] = re.findall(r"\w+", path)
        macro = self._macros.textual(names[-1], scope, END)
        if macro is None:
            if self._macros.exported(self._core, names[-1]):
                return names[-1] == "include"
            # Another crate's macro can implement only the types and traits that it is given.
            # Testing for those saves loading the crates of host code, such as one for logging.
            is_own = names[0] in ("crate", "self", "super") or len(names) == 1
            if not is_own and not re.search(r"\b[A-Z]|\$", arguments):
                return False
            try:
                macro = self._macros.find(ast.Path.of(at, *names), scope, END)
            except (Failure, Diagnostic):
                # The body may import the macro itself, or be given its name.
                return path.startswith("$") or re.search(r"\buse\b", code) is not None
        return self._text_declares(macro.node.span.text, macro.node.span, macro.module)
