"""Privacy. A visibility is the module within which a name is visible, or None for `pub`."""

from __future__ import annotations

from collections.abc import Iterator

from rs2cu.transpiler.resolve.defs import Module
from rs2cu.transpiler.syntax import ast

Visibility = Module | None


def ancestors(module: Module | None) -> Iterator[Module]:
    """Yield the module and then each of its ancestors."""
    while module is not None:
        yield module
        module = module.parent


def enclosing(scope: Module) -> Module:
    """Return the nearest module that is not a block, which is what `self` names."""
    while scope.is_block and scope.parent is not None:
        scope = scope.parent
    return scope


def visibility_of(item: ast.Item, home: Module) -> Visibility:
    if item.visibility == "pub":
        return None
    module = enclosing(home)
    if not item.visibility:
        return module
    # `pub(in path)` must name an ancestor, so the path's depth identifies the module.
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
    """Whether a name is visible from `viewer`. None is a viewer outside every crate."""
    return visibility is None or visibility in ancestors(viewer)


def common_ancestor(first: Module | None, second: Module) -> Module | None:
    """Return the nearest common ancestor, which sees only what both modules see."""
    return next((module for module in ancestors(first) if module in ancestors(second)), None)
