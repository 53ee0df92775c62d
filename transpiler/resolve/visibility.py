"""Privacy. A visibility is the module within which a name can be seen, or None for everywhere."""

from __future__ import annotations

from collections.abc import Iterator

from rs2cu.transpiler.resolve.defs import Module
from rs2cu.transpiler.syntax import ast

Visibility = Module | None


def ancestors(module: Module | None) -> Iterator[Module]:
    """The module itself, and then outwards."""
    while module is not None:
        yield module
        module = module.parent


def enclosing(scope: Module) -> Module:
    """What `self` names: the nearest module that is not a block."""
    while scope.is_block and scope.parent is not None:
        scope = scope.parent
    return scope


def visibility_of(item: ast.Item, home: Module) -> Visibility:
    if item.visibility == "pub":
        return None
    module = enclosing(home)
    if not item.visibility:
        return module
    # A restriction can name only an ancestor, so the chain of ancestors is all there is to search.
    chain = [outer for outer in ancestors(module) if not outer.is_block][::-1]
    names = item.visibility.replace(" ", "").removeprefix("::").split("::")
    depth = len(chain) - 1 if names[0] in ("self", "super") else 0
    for name in names:
        if name == "super":
            depth -= 1
        elif name not in ("self", "crate", "$crate"):
            depth += 1
    return chain[max(0, min(depth, len(chain) - 1))]


def can_see(viewer: Module | None, visibility: Visibility) -> bool:
    """A `viewer` of None stands outside every crate."""
    return visibility is None or visibility in ancestors(viewer)


def common_ancestor(first: Module | None, second: Module) -> Module | None:
    """The viewer that sees just what both see."""
    return next((module for module in ancestors(first) if module in ancestors(second)), None)
