"""Lower the bounds checks of tile indices."""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import Unsupported
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.tiles import ops
from rs2cu.transpiler.tiles.arithmetic import binary, cast
from rs2cu.transpiler.tiles.index_proofs import Assumptions
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.signature import Placeholder

OUT_OF_BOUNDS = (
    *("tile index out of bounds: axis ", Placeholder(2), " has ", Placeholder(1)),
    *(" tiles but the index is ", Placeholder(0)),
)


def lower_checks(body: Body, wanted: bool, assumptions: Assumptions) -> Body:
    """Turn each `check` into a branch to a panic, unless a launch precondition covers it."""
    out: Body = []
    for stmt in body:
        if type(stmt) is not ir.Call or ops.name_of(stmt) != "check":
            out.append(walk.map_blocks(stmt, lambda x: lower_checks(x, wanted, assumptions)))
        elif wanted and not assumptions.in_range(*stmt.args[:2]):
            index, count = (cast(value, cu.U32) for value in stmt.args[:2])
            report = ir.Report(stmt.span, "panic", OUT_OF_BOUNDS, stmt.args)
            out.append(ir.If(stmt.span, binary(">=", index, count), [report], []))
    return out


def checked_by(branch: ir.If) -> list[ir.Expr]:
    """Return the arguments of the `check` that `lower_checks` has just made this from, if any."""
    match branch.then:
        case [ir.Report() as report] if report.template is OUT_OF_BOUNDS:
            return report.args
    return []


def unprovable_loop_checks(body: Body, assumptions: Assumptions) -> tuple[tuple[str, int], ...]:
    """Return the path and line of each check in a loop that no precondition can cover."""
    spans = (
        stmt.span.outermost()
        for loop in walk.loops(body)
        for stmt in walk.statements(loop.body)
        if type(stmt) is ir.Call and ops.name_of(stmt) == "check"
        if not assumptions.claim(*stmt.args[:2])
    )
    return tuple((span.file.path, span.line) for span in spans)


def deny_unprovable_checks(body: Body, assumptions: Assumptions) -> None:
    """Enforce `deny_in_kernel_checks`: refuse the first check that no precondition can cover."""
    for stmt in walk.statements(body):
        if type(stmt) is not ir.Call or ops.name_of(stmt) != "check":
            continue
        if assumptions.claim(*stmt.args[:2]) is None:
            raise Unsupported(
                "no launch can prove this tile index, and the entry has `deny_in_kernel_checks`",
                stmt.span,
                help='remove that option, or use `tile_backend="threads"`, which keeps the check',
            )
