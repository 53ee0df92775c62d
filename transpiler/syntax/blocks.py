"""Parsing of a block's statements, a `match`'s arms and a struct literal's fields.

The tokens are split by Rust's rules, and each part is parsed alone. So an error is found in its own
statement, and `m! {} *p = 1` is never parsed as a multiplication.
"""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.syntax import ast, exprs, item_lists, patterns, types
from rs2cu.transpiler.syntax.attributes import take_attributes
from rs2cu.transpiler.syntax.cursor import (
    Tokens,
    describe,
    end_of,
    expected,
    group_at,
    ident_of,
    is_name,
    join,
    kind_at,
    peek,
    spliced,
    words,
)
from rs2cu.transpiler.syntax.recognizer import (
    ASSIGNMENTS,
    skip_expr,
    skip_item,
    skip_pattern,
    skip_standalone,
    skip_stmt,
    starts_item,
)
from rs2cu.transpiler.syntax.tokens import Group, Token, TokenTree
from rs2cu.transpiler.syntax.views import Context, TokenView

# What is missing if a statement stops at one of these tokens. `>` and `!` can end a type.
_UNFINISHED = {
    **dict.fromkeys(
        ASSIGNMENTS | words("+ - * / % ^ & | == != <= && || if while match"), "expression"
    ),
    "let": "pattern",
    "else": "`{`",
    "as": "type",
}


def block(context: Context, group: Group) -> ast.Block:
    _, start = take_attributes(group.tokens, 0, inner=True)
    stmts = statements(context, group.tokens[start:], group.span)
    match stmts[-1:]:
        case [ast.ExprStmt(expr=ast.MacroExpr(call=call), has_semicolon=False)]:
            call.is_tail = call.input.delimiter != "{"
    return ast.Block(group.span, stmts)


def statements(
    context: Context, tokens: Tokens, span: Span, *, is_fragment: bool = False
) -> list[ast.Stmt]:
    """Parse statements. In a fragment or a macro's output, the last `let` needs no semicolon."""
    tokens = spliced(tokens, ("item", "vis"))
    result: list[ast.Stmt] = []
    i = 0
    while i < len(tokens):
        attrs, start = take_attributes(tokens, i)
        if start == len(tokens):
            raise SourceError("expected a statement after this attribute", attrs[-1].span)
        if peek(tokens, start) == ";":
            i = start + 1
        elif starts_item(tokens, start):
            end = skip_item(tokens, start)
            for item in item_lists.from_tokens(context, tokens[i:end], None):
                result.append(ast.ItemStmt(item.span, item))
            i = end
        else:
            end = skip_stmt(tokens, start)
            if end == start:
                raise expected("expression", tokens, start, span)
            has_semicolon = peek(tokens, end) == ";"
            if wanted := _UNFINISHED.get(peek(tokens, end - 1)):
                raise expected(wanted, tokens, end, span)
            if not attrs or context.configure(attrs) is not None:
                result += _statement(context, tokens[i:end], start - i, has_semicolon)
            if not has_semicolon:
                _check_unterminated(tokens, start, end, is_fragment)
            i = end + has_semicolon
    return result


def _check_unterminated(tokens: Tokens, start: int, end: int, is_fragment: bool) -> None:
    word = peek(tokens, start)
    if end == len(tokens) and (is_fragment or word != "let"):
        return
    if word == "$stmt" or skip_standalone(tokens, start) == end:
        return
    found = f", found {describe(tokens[end])}" if end < len(tokens) else ""
    before = end_of(tokens[end - 1].span)
    is_same_line = end < len(tokens) and tokens[end].span.line == before.line
    raise SourceError(f"expected `;`{found}", tokens[end].span if is_same_line else before)


def _statement(context: Context, tokens: Tokens, start: int, has_semicolon: bool) -> list[ast.Stmt]:
    """Parse one statement, whose attributes end at the index `start`."""
    word = peek(tokens, start)
    if word == "$stmt":
        fragment = group_at(tokens, start)
        inner: list[TokenTree] = [*fragment.tokens]
        if has_semicolon:
            inner.append(Token("punct", ";", fragment.span))
        return statements(context, inner, fragment.span, is_fragment=True)
    if word != "let":
        value = exprs.parse_whole(context, tokens)
        return [ast.ExprStmt(value.span, value, has_semicolon)]
    view = TokenView(context, tokens, "", ";")
    node = view.root.children[0]
    pattern = patterns.parameter(view, node)
    declared = types.optional_type(view, node, "type")
    value_node, otherwise = (
        node.child_by_field_name("value"),
        node.child_by_field_name("alternative"),
    )
    return [
        ast.Let(
            view.span(node),
            pattern,
            declared,
            exprs.expr(view, value_node) if value_node else None,
            exprs.block(view, otherwise) if otherwise else None,
        )
    ]


def arms(context: Context, group: Group) -> list[ast.Arm]:
    tokens, span = group.tokens, group.span
    result = []
    _, i = take_attributes(tokens, 0, inner=True)
    while i < len(tokens):
        attrs, start = take_attributes(tokens, i)
        guard = skip_pattern(tokens, start)
        if guard == start:
            raise expected("pattern", tokens, start, span)
        arrow = skip_expr(tokens, guard + 1) if peek(tokens, guard) == "if" else guard
        if peek(tokens, arrow) != "=>":
            raise expected("`=>`", tokens, arrow, span)
        end = _skip_arm_body(tokens, arrow + 1, span)
        if not attrs or context.configure(attrs) is not None:
            pattern = patterns.parse_pattern(context, tokens[start:guard], span)
            condition = None
            if guard < arrow:
                condition = exprs.parse_condition(context, tokens[guard + 1 : arrow], span)
            body = exprs.parse_whole(context, tokens[arrow + 1 : end])
            result.append(ast.Arm(join(pattern.span, body.span), pattern, condition, body))
        i = end + (peek(tokens, end) == ",")
    return result


def _skip_arm_body(tokens: Tokens, start: int, span: Span) -> int:
    # Unlike a statement, an arm does not end at a braced macro call.
    end = start if is_name(tokens, start) else skip_standalone(tokens, start)
    if end > start and peek(tokens, start) != "$expr":
        return end
    is_complete = end > start
    whole = skip_expr(tokens, start)
    if whole == start:
        raise expected("expression", tokens, start, span)
    if peek(tokens, whole) in (",", ""):
        return whole
    if is_complete:
        return end
    raise expected("`,` after the match arm", tokens, whole, span)


def field_values(
    context: Context, group: Group
) -> tuple[list[tuple[ast.Ident, ast.Expr]], ast.Expr | None]:
    """Parse the fields of a struct literal, and its `..base`."""
    tokens, span = group.tokens, group.span
    fields: list[tuple[ast.Ident, ast.Expr]] = []
    i = 0
    while i < len(tokens):
        attrs, i = take_attributes(tokens, i)
        if peek(tokens, i) == "..":
            if i + 1 == len(tokens):
                return fields, ast.Underscore(tokens[i].span)
            return fields, exprs.parse_expr(context, tokens[i + 1 :], span)
        is_named = peek(tokens, i + 1) == ":"
        if not is_name(tokens, i) and not (is_named and kind_at(tokens, i) == "literal"):
            raise expected("the name of a field", tokens, i, span)
        start = i + 2 * is_named
        end = skip_expr(tokens, start) if is_named else i + 1
        if end == start:
            raise expected("expression", tokens, start, span)
        if peek(tokens, end) not in (",", ""):
            raise expected("`,` or `}`", tokens, end, span)
        if not attrs or context.configure(attrs) is not None:
            fields.append((ident_of(tokens[i]), exprs.parse_whole(context, tokens[start:end])))
        i = end + 1
    return fields, None
