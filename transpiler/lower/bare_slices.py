"""With `slices="pointer"`, refuses a kernel that needs a slice's length.

This runs on optimised IR, from which most unused lengths have gone. A length that remains inside a
slice is harmless as long as no function reads the length of any slice.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rs2cu.transpiler.base.diagnostics import Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.lower.entry import MISSING_LENGTH
from rs2cu.typemap.types import is_wide


def verify_lengths_unused(kernel: ir.Kernel) -> None:
    carried, first_read = False, None
    for function in walk.reachable_functions([kernel.function]):
        for stmt in walk.statements(function.body):
            for node, in_slice in _nodes(walk.evaluated(stmt), False):
                if isinstance(node, ir.Apply) and node.callee is MISSING_LENGTH:
                    if not in_slice:
                        raise _refusal(stmt.span)
                    carried = True
                elif isinstance(node, ir.Member) and node.index == 1 and is_wide(node.base.type):
                    first_read = first_read or (None if in_slice else stmt.span)
    if carried and first_read is not None:
        raise _refusal(first_read)


def _nodes(roots: Sequence[walk.Node], in_slice: bool) -> Iterator[tuple[walk.Node, bool]]:
    """Yields every node, and whether it only supplies the length of another slice."""
    for node in roots:
        yield node, in_slice
        if isinstance(node, ir.Aggregate) and is_wide(node.type):
            yield from _nodes(node.parts[:1], False)
            yield from _nodes(node.parts[1:], True)
        else:
            yield from _nodes(walk.operands(node), in_slice)


def _refusal(span: Span) -> Unsupported:
    return Unsupported(
        'this needs a slice\'s length, which `slices="pointer"` does not pass',
        span,
        help='use `slices="with_length"`, or pass the length as a parameter',
    )
