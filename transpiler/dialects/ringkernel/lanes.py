"""Divergence analysis: refuses a handler in which some lanes may skip a full-warp operation.

In any other kernel, a lane that has returned has exited, and nothing waits for it. An actor's lane
waits for the next message instead, so the rest of its warp would wait for ever.
"""

from __future__ import annotations

from enum import IntEnum

from rs2cu.transpiler.base.diagnostics import Note, Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.passes.pipeline import inline_calls

_WARP = 32
_ALL_LANES = 0xFFFF_FFFF
_MASKED = ("__syncwarp", "__ballot", "__all", "__any", "__match", "__shfl", "rs::reduce_")


class _Uniformity(IntEnum):
    """How a value may differ among the lanes of a warp."""

    FIXED = 0
    """It does not, and follows from the block's shape."""
    UNIFORM = 1
    RANK = 2
    """It is the thread's index, which starts each warp at a multiple of 32."""
    VARYING = 3


def verify_whole_warps(handler: ir.Function) -> None:
    if _uses_warp(handler.body):
        _Scan(handler, [], None, ())


class _Scan:
    """Analyses a function. `divergence` is the branch at which the warp may have diverged."""

    def __init__(
        self,
        function: ir.Function,
        args: list[_Uniformity],
        divergence: Span | None,
        callers: tuple[ir.Function, ...],
    ) -> None:
        self._locals: dict[ir.Place, _Uniformity] = dict.fromkeys(
            function.params, _Uniformity.UNIFORM
        )
        self._locals.update(zip(function.params, args, strict=False))
        self._callers = (*callers, function)
        self.result = _Uniformity.FIXED
        self._body(inline_calls(function), divergence)

    def _body(self, body: list[ir.Stmt], divergence: Span | None) -> Span | None:
        """Returns the branch at which some lanes may have returned."""
        left = None
        for stmt in body:
            left = self._statement(stmt, divergence or left) or left
        return left

    def _statement(self, stmt: ir.Stmt, divergence: Span | None) -> Span | None:
        match stmt:
            case ir.Let(value=ir.Expr() as value):
                self._store(stmt.local, self._uniformity(value))
            case ir.Assign():
                self._store(stmt.place, self._uniformity(stmt.value))
            case ir.For():
                self._store(stmt.variable, self._uniformity(stmt.start))
            case ir.Return(value=ir.Expr() as value):
                self.result = max(self.result, self._uniformity(value))
            case ir.Call():
                result = self._call(stmt, divergence)
                if stmt.target is not None:
                    self._store(stmt.target, result)
            case ir.If() if self._uniformity(stmt.condition) > _Uniformity.UNIFORM:
                # Lanes on the two sides of a branch can meet in a warp operation.
                if not (_uses_warp(stmt.then) and _uses_warp(stmt.otherwise)):
                    for side in stmt.then, stmt.otherwise:
                        self._body(side, stmt.span)
                returns = any(isinstance(each, ir.Return) for each in walk.statements([stmt]))
                return stmt.span if returns else None
        return next(
            filter(None, [self._body(block, divergence) for block in walk.blocks(stmt)]), None
        )

    def _store(self, place: ir.Place, uniformity: _Uniformity) -> None:
        if isinstance(root := walk.root(place), ir.Local):
            self._locals[root] = max(self._locals.get(root, uniformity), uniformity)

    def _call(self, call: ir.Call, divergence: Span | None) -> _Uniformity:
        args = [self._uniformity(arg) for arg in call.args]
        if isinstance(call.callee, ir.Function) and call.callee not in self._callers:
            return _Scan(call.callee, args, divergence, self._callers).result
        if not _is_masked(call):
            return (
                _Uniformity.VARYING
                if max(args, default=0) >= _Uniformity.RANK
                else _Uniformity.UNIFORM
            )
        mask = call.args[0]
        names_all = mask.value == _ALL_LANES if isinstance(mask, ir.Const) else not args[0]
        if divergence is not None and names_all:
            raise Unsupported(
                "this waits for the whole warp, but some lanes may have left the handler by then",
                call.span.in_user_code(),
                notes=[Note("the lanes of a warp may part here", divergence.in_user_code())],
                help="let every lane make the call, with a neutral value, or pass a narrower mask",
            )
        return _Uniformity.UNIFORM

    def _uniformity(self, node: walk.Node) -> _Uniformity:
        match node:
            case ir.Local():
                return self._locals.get(node, _Uniformity.FIXED)
            case ir.Global():
                return _Uniformity.UNIFORM
            case ir.Apply(callee=ir.Intrinsic(spelling="threadIdx.x")):
                return _Uniformity.RANK
        inner = [self._uniformity(operand) for operand in walk.operands(node)]
        widest = max(inner, default=_Uniformity.FIXED)
        if widest is not _Uniformity.RANK:
            return max(widest, _Uniformity.UNIFORM) if isinstance(node, ir.Deref) else widest
        if isinstance(node, ir.Binary) and inner.count(widest) == 1:
            if _keeps_warps_whole(node):
                return _Uniformity.FIXED
            return widest if node.op == "+" else _Uniformity.VARYING
        return widest if isinstance(node, ir.Load | ir.Cast) else _Uniformity.VARYING


def _keeps_warps_whole(node: ir.Binary) -> bool:
    """Whether an operation on the thread's index gives all the lanes of a warp one result."""
    match node:
        case ir.Binary(op=">>", right=ir.Const(value=count)):
            return count >= 5
        case ir.Binary(op="/" | "<" | ">=" | "&", right=ir.Const(value=bound)):
            return bound % _WARP == 0
        case ir.Binary(op=">" | "<=", left=ir.Const(value=bound)):
            return bound % _WARP == 0
        case ir.Binary(op=">" | "<=", right=ir.Const(value=bound)):
            return (bound + 1) % _WARP == 0
    return False


def _is_masked(stmt: ir.Stmt) -> bool:
    callee = stmt.callee if isinstance(stmt, ir.Call) else None
    return isinstance(callee, ir.Intrinsic) and callee.spelling.startswith(_MASKED)


def _uses_warp(body: list[ir.Stmt]) -> bool:
    stmts = list(walk.statements(body))
    callees = [s.callee for s in stmts if type(s) is ir.Call and type(s.callee) is ir.Function]
    for function in walk.reachable_functions(callees):
        stmts += walk.statements(function.body)
    return any(map(_is_masked, stmts))
