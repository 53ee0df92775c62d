"""Tells from tokens alone whether code that could not be parsed or expanded holds a kernel."""

from __future__ import annotations

from collections.abc import Iterator

from rs2cu.transpiler.syntax.cursor import Tokens, group_at, peek, words
from rs2cu.transpiler.syntax.tokens import Group, Token

ABIS = ("ptx-kernel", "gpu-kernel")
ATTRIBUTES = words("kernel entry gpu_kernel stencil_kernel ring_kernel")
_RINGKERNEL_NAMES = words("GridPos RingContext thread_idx_x")


def has_kernel_mark(tokens: Tokens) -> bool:
    for trees, i, token in _walk(tokens):
        if token.kind == "literal" and token.text.strip('"') in ABIS:
            return True
        if token.text == "#" and peek(trees, i + 1) == "[":
            path = group_at(trees, i + 1).tokens
            last = 0
            while peek(path, last + 1) == "::":
                last += 2
            if peek(path, last) in ATTRIBUTES:
                return True
    return False


def looks_like_kernel(function: Tokens) -> bool:
    """RingKernel's kernels need no mark."""
    return any(token.text in _RINGKERNEL_NAMES for _, _, token in _walk(function))


def _walk(tokens: Tokens) -> Iterator[tuple[Tokens, int, Token]]:
    pending = [tokens]
    while pending:
        trees = pending.pop()
        for i, tree in enumerate(trees):
            if isinstance(tree, Group):
                pending.append(tree.tokens)
            else:
                yield trees, i, tree
