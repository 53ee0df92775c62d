"""Effect analysis: what a function may do, including everything that it calls."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk


@dataclass(frozen=True, slots=True)
class Summary:
    """The effects of calling a function.

    `effect` covers memory other than the function's own locals, and printing counts as a write.
    `loops` means that it may never return, because of an uncounted loop or recursion.
    """

    effect: ir.Effect = ir.Effect.PURE
    panics: bool = False
    loops: bool = False

    def __or__(self, other: Summary) -> Summary:
        return Summary(
            max(self.effect, other.effect), self.panics or other.panics, self.loops or other.loops
        )


Summaries = Mapping[ir.Function, Summary]


def summarize(roots: Iterable[ir.Function]) -> dict[ir.Function, Summary]:
    """Summarize each reachable function.

    A call through a pointer may reach any function whose address is taken.
    """
    items = walk.reachable(roots)
    functions = [item for item in items if isinstance(item, ir.Function)]
    addressed = addressed_functions(items)
    position = {function: number for number, function in enumerate(functions)}
    summaries: dict[ir.Function, Summary] = {}
    calls: dict[ir.Function, list[ir.Function]] = {}
    for function in functions:
        summary, callees, indirect = _own_summary(function)
        calls[function] = callees + addressed if indirect else callees
        if any(position[callee] >= position[function] for callee in calls[function]):
            summary |= Summary(loops=True)
        summaries[function] = summary
    changed = True
    while changed:
        changed = False
        for function in functions:
            summary = summaries[function]
            for callee in calls[function]:
                summary |= summaries[callee]
            changed |= summary != summaries[function]
            summaries[function] = summary
    return summaries


def addressed_functions(items: Iterable[ir.Function | ir.Global]) -> list[ir.Function]:
    """Return the functions whose address these bodies and initialisers take."""
    found: dict[ir.Function, None] = {}
    for item in items:
        if isinstance(item, ir.Function):
            nodes = walk.all_nodes(item.body)
        else:
            nodes = walk.subnodes(*([] if item.value is None else [item.value]))
        found.update((node.function, None) for node in nodes if type(node) is ir.FunctionRef)
    return list(found)


def _own_summary(function: ir.Function) -> tuple[Summary, list[ir.Function], bool]:
    """Return the body's own effects, its direct callees, and whether it makes an indirect call."""
    effect, panics, loops, indirect = ir.Effect.PURE, False, False, False
    callees: dict[ir.Function, None] = {}
    for stmt in walk.statements(function.body):
        called: list[ir.Function | ir.Intrinsic | ir.Expr] = []
        match stmt:
            case ir.Assign() if type(walk.root(stmt.place)) is not ir.Local:
                effect = max(effect, ir.Effect.WRITES)
            case ir.Call():
                called.append(stmt.callee)
            case ir.CheckIndex() | ir.Report(action="panic"):
                panics = True
            case ir.Report():
                effect = max(effect, ir.Effect.WRITES)
            case ir.Loop():
                loops = True
            case ir.For() if not terminates(stmt):
                loops = True
        for node in walk.subnodes(*walk.evaluated(stmt)):
            if type(node) is ir.Apply:
                called.append(node.callee)
            elif (type(node) is ir.Load or type(node) is ir.Discriminant) and in_memory(node.place):
                effect = max(effect, ir.Effect.READS)
        for callee in called:
            if isinstance(callee, ir.Function):
                callees[callee] = None
            elif isinstance(callee, ir.Intrinsic):
                effect = max(effect, callee.effect)
            else:
                indirect = True
    return Summary(effect, panics, loops), list(callees), indirect


def terminates(loop: ir.For) -> bool:
    """Whether the loop is certain to end, because its counter is monotonic and never overflows."""
    match loop.step:
        case ir.Binary(
            op="+" | "-", exact=True, left=ir.Load() as left, right=ir.Const() as amount
        ):
            return left.place is loop.variable and amount.value != 0
    return False


def in_memory(place: ir.Place) -> bool:
    """Whether `place` is behind a pointer or in a global that can change."""
    base = walk.root(place)
    if type(base) is ir.Global:
        return base.mutable or base.value is None
    return type(base) is ir.Deref


def is_pure(node: walk.Node) -> bool:
    """Whether evaluating `node` twice in a row is the same as evaluating it once.

    This can be false only after `substitute_calls` has moved a call into an expression.
    """
    return not any(
        type(inner) is ir.Apply
        and (type(inner.callee) is not ir.Intrinsic or inner.callee.effect > ir.Effect.READS)
        for inner in walk.subnodes(node)
    )


def synchronizes(body: Sequence[ir.Stmt], summaries: Summaries) -> bool:
    """Whether `body` may wait for other threads, which must then all run the same copy of it."""
    for stmt in walk.statements(body):
        if type(stmt) is ir.Call:
            callee = stmt.callee
            if isinstance(callee, ir.Expr):
                return True
            known = callee if isinstance(callee, ir.Intrinsic) else summaries[callee]
            if known.effect is ir.Effect.SYNC:
                return True
    return False


def panics(stmt: ir.Stmt) -> bool:
    """Whether `stmt` itself is a bounds check or a panic."""
    return type(stmt) is ir.CheckIndex or (type(stmt) is ir.Report and stmt.action == "panic")
