"""The textual order of nodes in a scope, which decides where a `macro_rules!` is visible.

A position is a node's index in its scope, followed by its index in each macro expansion that
produced it, so positions compare in textual order. Spans cannot do this, because a macro may use
one argument in several places. Trailing negative numbers distinguish the blocks and calls inside
one item, in no particular order.

A tree is walked at most once, and only in scopes that define the macro being looked up.
"""

from __future__ import annotations

from dataclasses import fields, is_dataclass
from functools import cache
from itertools import count

from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.lazy_items import LazyAlias

Position = tuple[int, ...]
END: Position = (1 << 62,)

_LEAF_FIELDS = ("span", "op_span", "attrs", "error", "rules", "template", "name", "label", "ident")


class TextualOrder:
    """Computes positions on demand.

    Each node is stored with an anchor, which is a position or another node, and with the numbers
    that follow the anchor's position.
    """

    def __init__(self) -> None:
        self._anchors: dict[ast.Node, tuple[Position | ast.Node, Position]] = {}
        self._unwalked: list[tuple[object, Position | ast.Node, Position]] = []

    def add(self, tree: object, anchor: Position | ast.Node) -> None:
        """Place every node of `tree` at `anchor`."""
        self._unwalked.append((tree, anchor, ()))

    def of(self, place: Position | ast.Node) -> Position:
        """Return the position of a macro call or a block. An unknown node comes last."""
        suffix: Position = ()
        while not isinstance(place, tuple):
            if place not in self._anchors:
                unwalked, self._unwalked = self._unwalked, []
                for entry in unwalked:
                    self._walk(*entry)
            place, numbers = self._anchors.get(place, (END, ()))
            suffix = numbers + suffix
        return place + suffix

    def _walk(self, tree: object, anchor: Position | ast.Node, numbers: Position) -> None:
        """Number a tree's blocks and calls, independently of which bodies have been parsed."""
        stack, counter = [tree], count(-1, -1)
        while stack:
            node = stack.pop()
            if isinstance(node, list | tuple):
                stack += node
            elif isinstance(node, ast.Lazy):
                inner = numbers if node is tree else (*numbers, next(counter))
                if node.is_built:
                    self._walk(node.get(), anchor, inner)
                else:
                    self._unwalked.append((node, anchor, inner))
            elif isinstance(node, ast.MacroCall):
                self._anchors.setdefault(node, (anchor, (*numbers, next(counter))))
            elif not isinstance(node, ast.Mod | LazyAlias):
                if isinstance(node, ast.Block):
                    self._anchors.setdefault(node, (anchor, (*numbers, next(counter))))
                kind: type = type(node)
                stack += [getattr(node, name) for name in _child_fields(kind)]


@cache
def _child_fields(kind: type) -> list[str]:
    if not is_dataclass(kind):
        return []
    return [field.name for field in fields(kind) if field.name not in _LEAF_FIELDS]
