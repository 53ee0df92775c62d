"""The parser's interface: it takes a file or a list of tokens, and returns an AST.

tree-sitter parses each file once, for its items. A body is tokenized when it is first needed, and
then takes the same path as a macro's output: `blocks` splits it into statements, `respelling`
rewrites each as text for tree-sitter, and `exprs`, `patterns` and `types` convert the nodes.
"""

from __future__ import annotations

from rs2cu.transpiler.base.source import SourceFile, Span
from rs2cu.transpiler.syntax import ast, blocks, exprs, item_lists, patterns, types
from rs2cu.transpiler.syntax.attributes import Configure
from rs2cu.transpiler.syntax.cursor import Tokens
from rs2cu.transpiler.syntax.items import catch_overflow
from rs2cu.transpiler.syntax.lexer import check_size, tokenize
from rs2cu.transpiler.syntax.views import Context

__all__ = ["Parser", "tokenize"]


class Parser:
    """A parser for one crate's edition and `cfg` settings.

    A method that takes tokens parses all of them, or raises a `Diagnostic`. An empty list is
    reported at `span`.
    """

    def __init__(self, configure: Configure, edition: int = 2021) -> None:
        self.edition = edition
        self._context = Context(configure, edition)

    def file(self, source: SourceFile) -> ast.File:
        check_size(source, 0, len(source.data))
        source.edition = self.edition
        return catch_overflow(
            lambda: item_lists.from_file(self._context, source), Span(source, 0, 0)
        )

    def expr(self, tokens: Tokens, span: Span) -> ast.Expr:
        return catch_overflow(lambda: exprs.parse_expr(self._context, tokens, span), span)

    def type(self, tokens: Tokens, span: Span) -> ast.Type:
        return catch_overflow(lambda: types.parse_type(self._context, tokens, span), span)

    def pattern(self, tokens: Tokens, span: Span) -> ast.Pattern:
        return catch_overflow(lambda: patterns.parse_pattern(self._context, tokens, span), span)

    def stmts(self, tokens: Tokens, span: Span) -> list[ast.Stmt]:
        context = self._context
        return catch_overflow(
            lambda: blocks.statements(context, tokens, span, is_fragment=True), span
        )

    def items(self, tokens: Tokens, span: Span) -> list[ast.Item]:
        return catch_overflow(lambda: item_lists.from_tokens(self._context, tokens, None), span)
