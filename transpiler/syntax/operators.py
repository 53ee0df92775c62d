"""Precedence climbing, which builds operator expressions by Rust's rules.

tree-sitter's precedence differs: it reads `a = b = c` from the left and `a..-b` as `(a..) - b`. So
its tree is flattened into the sequence that was written, and parsed again.
"""

from __future__ import annotations

from typing import Literal

from tree_sitter import Node

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.syntax import ast, exprs, patterns, types
from rs2cu.transpiler.syntax.cursor import words
from rs2cu.transpiler.syntax.lexer import MAX_CHAIN, too_long
from rs2cu.transpiler.syntax.literals import refused
from rs2cu.transpiler.syntax.recognizer import ASSIGNMENTS, RANGES
from rs2cu.transpiler.syntax.views import TokenView, child_of_type, field

_INFIX_NODES = words(
    "binary_expression assignment_expression compound_assignment_expr range_expression let_chain"
)
_PREFIX_NODES = words(
    """unary_expression reference_expression let_condition closure_expression return_expression
    break_expression yield_expression"""
)
OPERATOR_NODES = _INFIX_NODES | _PREFIX_NODES | {"type_cast_expression"}

_JUMP, _ASSIGN, _RANGE, _OR, _AND, _COMPARE = range(6)
_CAST, _UNARY = 12, 13
_BINARY = ("||", "&&", "== != < > <= >=", "|", "^", "&", "<< >>", "+ -", "* / %")
PRECEDENCE = {
    **dict.fromkeys(ASSIGNMENTS, _ASSIGN),
    **dict.fromkeys(RANGES, _RANGE),
    **{op: level for level, ops in enumerate(_BINARY, _OR) for op in ops.split()},
    "as": _CAST,
}
_UNARY_OPS: dict[str, Literal["-", "!", "*"]] = {"-": "-", "!": "!", "*": "*"}

_Role = Literal["operand", "prefix", "infix", "type"]


def operators(view: TokenView, node: Node) -> ast.Expr:
    parser = _PrecedenceParser(view, _flatten(view, node))
    result = link = parser.climb(_JUMP)
    stray = parser.lets
    while stray and isinstance(link, ast.Binary) and link.op == "&&":
        if link.right is stray[-1]:
            stray.pop()
        link = link.left
    if stray and stray != [link]:
        raise SourceError("a `let` in a condition can be joined only by `&&`", stray[-1].span)
    return result


def _operand_of(node: Node) -> Node | None:
    last = node.children[-1]
    return last if last.is_named and last.type != "label" else None


def _flatten(view: TokenView, root: Node) -> list[tuple[_Role, Node]]:
    sequence: list[tuple[_Role, Node]] = []
    pending: list[tuple[_Role, Node]] = [("operand", root)]
    while pending:
        role, node = entry = pending.pop()
        kind = node.type
        if role != "operand" or kind not in OPERATOR_NODES:
            sequence.append(entry)
        elif kind in _INFIX_NODES:
            for child in reversed(node.children):
                pending.append(("operand" if child.is_named else "infix", child))
        elif kind == "type_cast_expression":
            value, keyword, target = node.children
            pending += [("type", target), ("infix", keyword), ("operand", value)]
        else:
            if not view.is_filler(node):
                sequence.append(("prefix", node))
            if operand := _operand_of(node):
                pending.append(("operand", operand))
    if len(sequence) > 2 * MAX_CHAIN + 1:
        raise too_long(view.span(root))
    return sequence


class _PrecedenceParser:
    def __init__(self, view: TokenView, sequence: list[tuple[_Role, Node]]) -> None:
        self.view = view
        self.sequence = sequence
        self.next = 0
        self.lets: list[ast.Expr] = []

    def _take(self) -> tuple[_Role, Node]:
        self.next += 1
        return self.sequence[self.next - 1]

    def _since(self, first: Node) -> Span:
        return self.view.between(first, self.sequence[self.next - 1][1])

    def _at_operand(self) -> bool:
        if self.next == len(self.sequence):
            return False
        role, node = self.sequence[self.next]
        return role != "infix" or node.type in ("-", "*", "..")

    def climb(self, min_level: int) -> ast.Expr:
        """Parse an operand and every following operator of at least `min_level`."""
        first = self.sequence[self.next][1]
        left = self._operand()
        previous = None
        while self.next < len(self.sequence):
            node = self.sequence[self.next][1]
            op = self.view.text(node)
            if op not in PRECEDENCE:
                raise self.view.unexpected(node, "an operator")
            level = PRECEDENCE[op]
            if level < min_level:
                break
            if level == previous == _COMPARE:
                raise SourceError("comparison operators cannot be chained", self.view.span(node))
            if isinstance(left, ast.Range) and self.sequence[self.next - 1][1].type == "..":
                raise self.view.unexpected(node, "the end of the range")
            if level == previous == _RANGE:
                raise SourceError("range operators cannot be chained", self.view.span(node))
            previous = level
            self.next += 1
            if level == _CAST:
                target = types.type_(self.view, self._take()[1])
                left = ast.Cast(self._since(first), left, target)
            elif level == _RANGE:
                left = self._range(first, left, node)
            elif level == _ASSIGN:
                value = self.climb(_ASSIGN)
                left = ast.Assign(self._since(first), op[:-1], left, value, self.view.span(node))
            else:
                right = self.climb(level + 1)
                left = ast.Binary(self._since(first), op, left, right, self.view.span(node))
        return left

    def _range(self, first: Node, start: ast.Expr | None, operator: Node) -> ast.Expr:
        op = self.view.text(operator)
        if op == "...":
            raise SourceError("unexpected token: `...`", self.view.span(operator), help="use `..=`")
        end = self.climb(_RANGE + 1) if self._at_operand() else None
        if end is None and op == "..=":
            raise SourceError("inclusive range with no end", self.view.span(operator))
        return ast.Range(self._since(first), start, end, op == "..=")

    def _operand(self) -> ast.Expr:
        role, node = self._take()
        if role == "operand":
            return exprs.expr(self.view, node)
        if role == "prefix":
            return self._prefixed(node)
        if node.type == "..":
            return self._range(node, None, node)
        return self._unary(node, node)

    def _unary(self, node: Node, operator: Node) -> ast.Expr:
        op = _UNARY_OPS.get(operator.type)
        if op is None:
            raise self.view.unexpected(node, "expression")
        operand = self.climb(_UNARY)
        return ast.Unary(self._since(node), op, operand)

    def _prefixed(self, node: Node) -> ast.Expr:
        view = self.view
        match node.type:
            case "unary_expression":
                return self._unary(node, node.children[0])
            case "reference_expression":
                operand = self.climb(_UNARY)
                mutable = child_of_type(node, "mutable_specifier") is not None
                raw = child_of_type(node, "raw") is not None
                return ast.Borrow(self._since(node), operand, mutable, raw)
            case "let_condition":
                pattern = patterns.pattern(view, field(node, "pattern"))
                scrutinee = self.climb(_AND + 1)
                self.lets.append(ast.LetExpr(self._since(node), pattern, scrutinee))
                return self.lets[-1]
            case "closure_expression":
                return self._closure(node)
        value = self.climb(_JUMP) if self._at_operand() else None
        span = self._since(node)
        if node.type == "return_expression":
            return ast.Return(span, value)
        if node.type == "break_expression":
            return ast.Break(span, exprs.label(view, node), value)
        return refused(span, "`yield`", "write a struct that implements `Iterator`")

    def _closure(self, node: Node) -> ast.Expr:
        view = self.view
        params: list[tuple[ast.Pattern, ast.Type | None]] = []
        for param, _, _ in view.configured(field(node, "parameters")):
            if param.type == "parameter":
                param_type = types.type_(view, field(param, "type"))
                params.append((patterns.parameter(view, param), param_type))
            elif param.type == "or_pattern":
                raise view.unexpected(param, "a parameter, with parentheses around any `|`")
            else:
                params.append((patterns.pattern(view, param), None))
        result = types.optional_type(view, node, "return_type")
        body = self.climb(_JUMP) if result is None else self._operand()
        span = self._since(node)
        if child_of_type(node, "async") or child_of_type(node, "static"):
            return refused(span, "`async` closures and coroutines", "use an ordinary closure")
        return ast.Closure(span, params, result, body, child_of_type(node, "move") is not None)
