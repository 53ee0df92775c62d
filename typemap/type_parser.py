"""A parser for Rust types given as text. It drops spacing, comments and lifetimes."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

from rs2cu.errors import CompileError

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Kind = Literal["path", "reference", "pointer", "slice", "array", "tuple", "function", "other"]

_MAX_DEPTH = 64
_PREFIX = b"type T = "
_IGNORED = {"lifetime", "line_comment", "block_comment", "attribute_item"}
_NAMES = {"primitive_type", "type_identifier", "identifier", "crate", "self", "super"}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "<<": lambda value, by: value << min(by, 64),
    ">>": operator.rshift,
}


@dataclass(frozen=True, slots=True)
class TypeExpr:
    """The syntax tree of a type.

    `text` is a path without its generic arguments, an array's length, or the whole of an `other`
    type. `parts` holds the generic arguments, the elements, or a function's parameters and result.
    """

    kind: Kind
    parts: tuple[TypeExpr, ...] = ()
    text: str = ""
    mutable: bool = False

    def __str__(self) -> str:
        parts = [str(part) for part in self.parts]
        match self.kind:
            case "reference":
                return f"&{'mut ' * self.mutable}{parts[0]}"
            case "pointer":
                return f"*{'mut' if self.mutable else 'const'} {parts[0]}"
            case "slice":
                return f"[{parts[0]}]"
            case "array":
                return f"[{parts[0]}; {self.text}]"
            case "tuple":
                return f"({', '.join(parts)}{',' * (len(parts) == 1)})"
            case "function":
                result = parts.pop()
                return f"fn({', '.join(parts)})" + ("" if result == "()" else f" -> {result}")
        return f"{self.text}<{', '.join(parts)}>" if parts else self.text


def parse_type(text: str) -> TypeExpr:
    """Parse a type. Raises `CompileError` unless the text is exactly one type."""
    if not isinstance(text, str):
        raise TypeError(f"expected a Rust type as text, not {type(text).__name__}")
    return _parse(text)


@lru_cache(maxsize=1024)
def _parse(text: str) -> TypeExpr:
    from tree_sitter import Parser

    # Rust allows a turbofish in a type, and the grammar does not.
    source = _PREFIX + re.sub(r"::\s*<", "<", text).encode(errors="replace") + b"\n;"
    root = Parser(_language()).parse(source).root_node
    node = root.children[0].child_by_field_name("type")
    if node is not None and not root.has_error and root.child_count == 1:
        others = [part for part in _children(root.children[0]) if part != node]
        if len(others) == 1:
            return _convert(node, 0)
    raise CompileError(f"`{text}` is not a Rust type")


@cache
def _language() -> Language:
    import tree_sitter_rust
    from tree_sitter import Language

    return Language(tree_sitter_rust.language())


def _convert(node: Node, depth: int) -> TypeExpr:
    if depth > _MAX_DEPTH:
        raise CompileError(f"this type is nested more than {_MAX_DEPTH} deep")

    def inner(name: str) -> TypeExpr:
        return _convert(_field(node, name), depth + 1)

    def each(nodes: list[Node]) -> tuple[TypeExpr, ...]:
        return tuple(_convert(part, depth + 1) for part in nodes)

    tokens = {child.type for child in node.children}
    match node.type:
        case "reference_type" | "pointer_type":
            kind: Kind = "reference" if node.type == "reference_type" else "pointer"
            return TypeExpr(kind, (inner("type"),), mutable="mutable_specifier" in tokens)
        case "array_type":
            length = node.child_by_field_name("length")
            if length is None:
                return TypeExpr("slice", (inner("element"),))
            value = _number(length, depth)
            text = _text(length) if value is None else str(value)
            return TypeExpr("array", (inner("element"),), text)
        case "unit_type" | "tuple_type":
            parts = each(_children(node))
            return parts[0] if len(parts) == 1 and "," not in tokens else TypeExpr("tuple", parts)
        case "function_type" if "fn" in tokens:
            result = inner("return_type") if "->" in tokens else TypeExpr("tuple")
            return TypeExpr("function", (*each(_children(_field(node, "parameters"))), result))
        case "parameter":
            return inner("type")
        case "generic_type" if (head := inner("type")).kind == "path":
            return TypeExpr("path", each(_children(_field(node, "type_arguments"))), head.text)
        case "scoped_type_identifier" | "scoped_identifier":
            segments = each(_children(node))
            if all(part.kind == "path" and not part.parts for part in segments):
                return TypeExpr("path", text="::".join(part.text for part in segments))
        case name if name in _NAMES and _text(node) != "_":
            return TypeExpr("path", text=_text(node).removeprefix("r#"))
    value = _number(node, depth)
    return TypeExpr("other", text=_text(node) if value is None else str(value))


def _number(node: Node, depth: int) -> int | None:
    """Evaluate `usize` arithmetic on literals, or return None for any other expression."""
    if depth > _MAX_DEPTH:
        return None
    value = None
    if node.type == "integer_literal":
        digits = _text(node).removesuffix("usize").replace("_", "")
        if re.fullmatch(r"[0-9]{1,64}|0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+", digits):
            value = int(digits, 10 if digits.isdigit() else 0)
    elif node.type in ("parenthesized_expression", "block") and len(_children(node)) == 1:
        value = _number(_children(node)[0], depth + 1)
    elif node.type == "binary_expression":
        op = _field(node, "operator").type
        left, right = (_number(_field(node, side), depth + 1) for side in ("left", "right"))
        if op in _ARITHMETIC and left is not None and right is not None:
            value = None if right == 0 and op in ("/", "%") else _ARITHMETIC[op](left, right)
    return value if value is not None and 0 <= value < 2**64 else None


def _children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type not in _IGNORED]


def _field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    assert child is not None, "the grammar requires this field"
    return child


def _text(node: Node) -> str:
    return " ".join((node.text or b"").decode().split())
