"""Conversion of tree-sitter's pattern nodes to the AST."""

from __future__ import annotations

from tree_sitter import Node

from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.syntax import ast, exprs, types
from rs2cu.transpiler.syntax.attributes import take_attributes
from rs2cu.transpiler.syntax.cursor import (
    Tokens,
    expect_all,
    expected,
    ident_of,
    kind_at,
    peek,
    span_of,
    words,
)
from rs2cu.transpiler.syntax.recognizer import skip_pattern
from rs2cu.transpiler.syntax.tokens import Group
from rs2cu.transpiler.syntax.views import (
    Context,
    FileView,
    TokenView,
    View,
    child_of_type,
    field,
)

_VALUES = words("integer_literal boolean_literal negative_literal scoped_identifier")


def parse_pattern(context: Context, tokens: Tokens, span: Span) -> ast.Pattern:
    expect_all("pattern", tokens, skip_pattern(tokens, 0), span)
    view = TokenView(context, tokens, "let [", "];")
    return pattern(view, field(view.root.children[0], "pattern").named_children[0])


def parameter(view: View, node: Node) -> ast.Pattern:
    """Convert the pattern of a parameter or a `let`, whose `mut` is a sibling node."""
    inner = field(node, "pattern")
    if inner.type in ("identifier", "self", "_"):
        result = _name(view, inner)
    elif isinstance(view, FileView):
        result = parse_pattern(view.context, view.tokens(inner), view.span(inner))
    else:
        assert isinstance(view, TokenView)
        result = pattern(view, inner)
    if mutable := child_of_type(node, "mutable_specifier"):
        _binding(result, view.between(mutable, inner)).mutable = True
    return result


def _name(view: View, node: Node) -> ast.Pattern:
    if fragment := view.fragment(node):
        return _fragment(view.context, fragment)
    only = types.segment(view, node)
    span = only.ident.span
    if only.ident.name == "_":
        return ast.WildPattern(span)
    if only.ident.name == "Self" or only.args is not None:
        return ast.ValuePattern(span, ast.PathExpr(span, ast.Path(span, [only])))
    return ast.IdentPattern(span, only.ident)


def _binding(result: ast.Pattern, span: Span) -> ast.IdentPattern:
    if not isinstance(result, ast.IdentPattern):
        raise SourceError("`mut`, `ref` and `@` must go with the name of a binding", span)
    result.span = span
    return result


def pattern(view: TokenView, node: Node) -> ast.Pattern:
    kind = node.type
    if kind == "identifier":
        return _name(view, node)
    span = view.span(node)
    if kind in _VALUES:
        value = _value(view, node)
        if isinstance(value, ast.MacroExpr):
            return ast.MacroPattern(span, value.call)
        return ast.ValuePattern(span, value)
    children = node.named_children
    match kind:
        case "mut_pattern":
            binding = _binding(pattern(view, children[-1]), span)
            binding.mutable = True
            return binding
        case "ref_pattern":
            binding = _binding(pattern(view, children[-1]), span)
            binding.by_ref = True
            return binding
        case "captured_pattern":
            binding = _binding(pattern(view, children[0]), span)
            binding.inner = pattern(view, children[1])
            return binding
        case "reference_pattern":
            return _reference(view, children, span)
        case "remaining_field_pattern" if view.text(node) == "..":
            return ast.RestPattern(span)
        case "range_pattern":
            return _range(view, node, span)
        case "tuple_pattern":
            elements = _tuple_elements(view, children)
            is_single = len(elements) == 1 and not isinstance(elements[0], ast.RestPattern)
            if is_single and child_of_type(node, ",") is None:
                return elements[0]
            return ast.TuplePattern(span, None, elements)
        case "tuple_struct_pattern":
            path = types.path(view, children[0])
            return ast.TuplePattern(span, path, _tuple_elements(view, children[1:]))
        case "struct_pattern":
            path = types.path(view, children[0])
            return ast.StructPattern(span, path, *_fields(view.context, view.group(node)))
        case "slice_pattern":
            return ast.SlicePattern(span, _elements(view, children))
        case "or_pattern":
            return _alternatives(view, node, span)
        case "macro_invocation":
            return ast.MacroPattern(span, types.macro_call(view, node))
        case "const_block":
            raise Unsupported(
                "`const` blocks cannot be used as patterns",
                span,
                help="name it with a `const` item",
            )
    raise view.unexpected(node, "pattern")


def _fragment(context: Context, fragment: Group) -> ast.Pattern:
    if fragment.fragment == "pat":
        return parse_pattern(context, fragment.tokens, fragment.span)
    value = exprs.path_fragment(context, fragment)
    return ast.ValuePattern(value.span, value)


def _value(view: TokenView, node: Node) -> ast.Expr:
    if node.type == "negative_literal":
        return ast.Unary(view.span(node), "-", _value(view, node.named_children[0]))
    value = exprs.expr(view, node)
    literal = value
    while isinstance(literal, ast.Unary) and literal.op == "-":
        literal = literal.operand
    if not isinstance(literal, ast.Lit | ast.PathExpr | ast.MacroExpr):
        raise SourceError("arbitrary expressions aren't allowed in patterns", value.span)
    return value


def _reference(view: TokenView, children: list[Node], span: Span) -> ast.Pattern:
    inner = children[-1]
    mutable = len(children) == 2
    if inner.type == "mut_pattern" and not mutable:
        inner, mutable = inner.named_children[-1], True
    return ast.RefPattern(span, pattern(view, inner), mutable)


def _range(view: TokenView, node: Node, span: Span) -> ast.Pattern:
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    inclusive = view.text(node.children[left is not None]) != ".."
    if inclusive and right is None:
        raise SourceError("inclusive range with no end", span)
    start = None if left is None else _value(view, left)
    return ast.RangePattern(span, start, None if right is None else _value(view, right), inclusive)


def _elements(view: TokenView, children: list[Node]) -> list[ast.Pattern]:
    return [pattern(view, child) for child in children]


def _tuple_elements(view: TokenView, children: list[Node]) -> list[ast.Pattern]:
    elements = _elements(view, children)
    for each in elements:
        if isinstance(each, ast.IdentPattern) and isinstance(each.inner, ast.RestPattern):
            raise SourceError("only the `..` of a slice pattern can have a name", each.span)
    return elements


def _alternatives(view: TokenView, node: Node, span: Span) -> ast.Pattern:
    alternatives = []
    pending = [node]
    while pending:
        node = pending.pop()
        if node.type == "or_pattern":
            pending += reversed(node.named_children)
        else:
            alternatives.append(pattern(view, node))
    return ast.OrPattern(span, alternatives) if len(alternatives) > 1 else alternatives[0]


def _fields(context: Context, group: Group) -> tuple[list[tuple[ast.Ident, ast.Pattern]], bool]:
    tokens = group.tokens
    fields: list[tuple[ast.Ident, ast.Pattern]] = []
    i = 0
    while i < len(tokens):
        attrs, i = take_attributes(tokens, i)
        if peek(tokens, i) == ".." and i + 1 == len(tokens):
            return fields, True
        is_named = kind_at(tokens, i) in ("ident", "literal") and peek(tokens, i + 1) == ":"
        start = i + 2 * is_named
        end = skip_pattern(tokens, start)
        if end == start:
            raise expected("pattern", tokens, start, group.span)
        if peek(tokens, end) not in (",", ""):
            raise expected("`,` or `}`", tokens, end, group.span)
        value = parse_pattern(context, tokens[start:end], group.span)
        if is_named:
            name = ident_of(tokens[i])
        elif isinstance(value, ast.IdentPattern) and value.inner is None:
            name = value.ident
        else:
            raise SourceError("expected the name of a field", span_of(tokens[start:end]))
        if context.configure(attrs) is not None:
            fields.append((name, value))
        i = end + 1
    return fields, False
