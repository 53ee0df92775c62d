"""Use-def information: how often each local is read and written, and what may touch memory."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from rs2cu.transpiler.ir import effects, walk
from rs2cu.transpiler.ir import nodes as ir


class UseCounts:
    """Counts the uses of each local in a body. Most passes start from this.

    `reads` counts appearances in expressions, and `writes` counts stores to a local or a part of
    it. A parameter starts with one write. `size` counts statements and expression nodes.

    `addressed` holds the locals whose address is taken. Any other local can change only by a direct
    store, so the passes treat it as a value and not as memory.
    """

    __slots__ = ("addressed", "reads", "size", "writes")

    def __init__(self, body: Sequence[ir.Stmt], params: Sequence[ir.Local] = ()) -> None:
        self.writes: dict[ir.Local, int] = defaultdict(int, dict.fromkeys(params, 1))
        self.addressed: set[ir.Local] = set()
        pending: list[Any] = []
        size = 0
        for stmt in walk.statements(body):
            size += 1
            local = written_local(stmt)
            if local is not None:
                self.writes[local] += 1
                if type(stmt) is ir.Assign:
                    pending.append(stmt.value)
                    pending += array_indices(stmt.place)
                    continue
            pending += walk.evaluated(stmt)
        read, nodes = scan_uses(pending, self.addressed)
        self.reads: dict[ir.Local, int] = Counter(read)
        self.size = size + nodes


def scan_uses(pending: list[Any], addressed: set[ir.Local]) -> tuple[list[ir.Local], int]:
    """Return each use of a local in the nodes `pending`, which is emptied, and the node count.

    Locals whose address is taken are also added to `addressed`.
    """
    found, size = [], 0
    while pending:
        node = pending.pop()
        size += 1
        kind = type(node)
        if kind is ir.Local:
            found.append(node)
        elif kind is ir.Load:
            pending.append(node.place)
        elif kind is not ir.Const:
            pending += walk.operands(node)
            if kind is ir.AddressOf and type(base := walk.root(node.place)) is ir.Local:
                addressed.add(base)
    return found, size


def written_local(stmt: Any) -> ir.Local | None:
    """Return the local that `stmt` itself stores to, in whole or in part."""
    kind = type(stmt)
    base: ir.Place | None = None
    if kind is ir.Assign:
        base = walk.root(stmt.place)
    elif kind is ir.Call:
        base = stmt.target
    elif kind is ir.For:
        base = stmt.variable
    return base if type(base) is ir.Local else None


def array_indices(place: ir.Place) -> list[ir.Expr]:
    """Return the index expressions between `place` and its root."""
    found = []
    while type(place) is ir.Member or type(place) is ir.Element:
        if type(place) is ir.Element:
            found.append(place.index)
        place = place.base
    return found


def locals_in(*roots: walk.Node) -> list[ir.Local]:
    return [node for node in walk.subnodes(*roots) if type(node) is ir.Local]


def loaded_local(expr: ir.Expr | None) -> ir.Local | None:
    """Return the local if `expr` is a plain load of one."""
    return expr.place if type(expr) is ir.Load and type(expr.place) is ir.Local else None


def load(place: ir.Place) -> ir.Load:
    return ir.Load(place.type, place)


def reads_memory(node: walk.Node, addressed: set[ir.Local]) -> bool:
    """Whether a store through a pointer, or a call, could change the value of `node`."""
    for inner in walk.subnodes(node):
        if type(inner) is ir.Load or type(inner) is ir.Discriminant:
            if effects.in_memory(inner.place) or walk.root(inner.place) in addressed:
                return True
        elif type(inner) is ir.Apply and (
            type(inner.callee) is not ir.Intrinsic or inner.callee.effect > ir.Effect.PURE
        ):
            return True
    return False


def writes_memory(stmt: ir.Stmt, addressed: set[ir.Local]) -> bool:
    """Whether `stmt` itself could change a value for which `reads_memory` is true."""
    if type(stmt) is ir.Call:
        if type(stmt.callee) is not ir.Intrinsic or stmt.callee.effect > ir.Effect.READS:
            return True
    elif type(stmt) is ir.Assign and type(walk.root(stmt.place)) is not ir.Local:
        return True
    return written_local(stmt) in addressed


def mod_set(body: Sequence[ir.Stmt], addressed: set[ir.Local]) -> tuple[set[ir.Local], bool]:
    """Return the locals that `body` may modify, and whether it may modify memory."""
    written: set[ir.Local] = set()
    memory = False
    for stmt in walk.statements(body):
        local = written_local(stmt)
        if local is not None:
            written.add(local)
        memory = memory or writes_memory(stmt, addressed)
    return written, memory


def inherit_name(local: ir.Local, source: ir.Local) -> None:
    """Give `local` the name of `source`, if only that name comes from the user's source."""
    if (source.is_user or source.user_named) and not (local.is_user or local.user_named):
        local.name, local.user_named = source.name, True


def is_fixed_address(expr: ir.Expr) -> bool:
    """Whether `expr` is the address of a fixed part of a variable, so is the same everywhere."""
    if type(expr) is not ir.AddressOf:
        return False
    place = expr.place
    while type(place) is ir.Member or (type(place) is ir.Element and type(place.index) is ir.Const):
        place = place.base
    return type(place) is ir.Local or type(place) is ir.Global
