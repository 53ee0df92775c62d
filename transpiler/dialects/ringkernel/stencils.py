"""Stencil kernels. The `GridPos` comes from the thread's index, and a thread with no cell
returns."""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.types import Ty
from rs2cu.transpiler.dialects.base import MAX_THREADS
from rs2cu.transpiler.dialects.ringkernel.settings import Job, Settings
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.fold import fold
from rs2cu.transpiler.lower import values as v
from rs2cu.transpiler.lower.builder import Builder
from rs2cu.transpiler.lower.entry import Entry, lower_kernel
from rs2cu.transpiler.lower.invoke import invoke
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.settings import EDGES
from rs2cu.typemap.abi.signature import Parameter, StencilLayout

_GRID = "ringkernel::dsl::grid"
_EXTENTS = ("grid_width", "grid_height", "grid_depth")
_STEPS = {"west": 0, "east": 0, "north": 1, "south": 1, "up": 2, "down": 2}
_OFFSET_COUNTS = {"at_1d": 1, "at": 2, "at_3d": 3}


def lower(job: Job, settings: Settings) -> ir.Kernel:
    layout = job.signature.stencil = _layout(settings)
    position = job.unit.mono.items.resolver.library(f"{_GRID}::GridPos")
    extents: list[ir.Local] = []
    made: list[ir.Local] = []

    def receive(entry: Entry, name: str, ty: Ty, span: Span) -> ir.Expr:
        b, target = entry.builder, ty.pointee if isinstance(ty, rs.Ref) else ty
        if not isinstance(target, rs.Adt) or target.definition is not position:
            return entry.receive(name, ty, span)
        if not made:
            made.append(_position(b, layout, extents, span))
        if target is ty:
            return v.load(made[0])
        return ir.AddressOf(b.layouts.type(ty, span), made[0])

    function = job.found.function
    kernel = lower_kernel(job.unit, function, job.args, job.signature, receive, job.with_lengths)
    if not made:
        raise SourceError("a stencil needs a parameter of type `GridPos`", function.node.span)
    kernel.function.params += extents
    job.signature.params += [Parameter(extent.name, "i32", "value", cu.I32) for extent in extents]
    # Upstream's own stencils read their neighbours with `with_halo(0)`. Those build, and only a
    # read that leaves the tile fails.
    is_limited = layout.edges is None and (layout.halo > 0 or "halo" in settings.given)
    _verify_offsets(kernel, layout, is_limited)
    return kernel


def _layout(settings: Settings) -> StencilLayout:
    tile = settings.given.get("tile")
    if tile is None:
        dimensions = int(settings.get("grid", "2d", "tile")[0])
        sides = ("tile_width", "tile_height")[:dimensions]
        tile = tuple(settings.get(side, 16, "tile") for side in sides)
    else:
        dimensions = len(tile)
    edges, value = settings.get("edges", None), settings.get("edge_value", None)
    if value is not None and edges != "constant":
        raise SourceError('`edge_value` needs `edges="constant"`', settings.span)
    layout = StencilLayout(dimensions, tile, settings.get("halo", 1), edges, value or 0)
    if layout.threads > MAX_THREADS:
        message = f"a tile is one block, of at most {MAX_THREADS} threads, but {tile} has more"
        raise SourceError(message, settings.where("tile_width"))
    return layout


def _position(b: Builder, layout: StencilLayout, extents: list[ir.Local], span: Span) -> ir.Local:
    """Builds the `GridPos`. A whole grid's extents are added to `extents`, as the last
    parameters."""

    def call(name: str, *args: ir.Expr) -> ir.Expr:
        return invoke(b, b.items.function(f"{_GRID}::{name}"), args, span)

    dimensions = ir.Const(cu.U8, layout.dimensions)
    if layout.edges is None:
        # A depth of 0 stands for the block's.
        sides = (*layout.tile, int(layout.dimensions < 3), 1)[:3]
        value = call("in_tile", dimensions, *(ir.Const(cu.I32, n) for n in (*sides, layout.halo)))
    else:
        extents += [ir.Local(cu.I32, name, is_user=True) for name in _EXTENTS[: layout.dimensions]]
        sizes = [*map(v.load, extents), ir.Const(cu.I32, 1), ir.Const(cu.I32, 1)][:3]
        real = float(layout.edge_value)
        whole = int(layout.edge_value) if real.is_integer() else 0
        value = call(
            "in_grid",
            dimensions,
            *sizes,
            ir.Const(cu.U8, 1 + EDGES.index(layout.edges)),
            ir.Const(cu.F64, real),
            ir.Const(cu.I64, (whole + 2**63) % 2**64 - 2**63),
        )
    position = b.declare(value.type, span, value)
    b.emit(ir.If(span, call("is_outside", v.load(position)), [ir.Return(span)], []))
    return position


def _verify_offsets(kernel: ir.Kernel, layout: StencilLayout, is_limited: bool) -> None:
    """Refuses the constant offsets that the library would otherwise panic at."""
    for function in walk.reachable_functions([kernel.function]):
        for stmt in walk.statements(function.body):
            if not (isinstance(stmt, ir.Call) and isinstance(callee := stmt.callee, ir.Function)):
                continue
            if not callee.span.file.is_library or not callee.span.file.path.endswith("grid.rs"):
                continue
            if callee.name in _STEPS:
                offsets = {_STEPS[callee.name]: 1}
            elif callee.name in _OFFSET_COUNTS:
                if _OFFSET_COUNTS[callee.name] < layout.dimensions:
                    message = f"`at` takes {layout.dimensions} offsets in this stencil"
                    raise SourceError(message, stmt.span)
                known = map(_known, stmt.args[2:])
                offsets = {axis: abs(n) for axis, n in enumerate(known) if n}
            else:
                continue
            name = callee.name.partition("_")[0]
            for axis, distance in offsets.items():
                if axis >= layout.dimensions:
                    message = f"`{name}` moves along {'xyz'[axis]}, which a {layout.dimensions}D "
                    raise SourceError(f"{message}stencil lacks", stmt.span)
                if is_limited and distance > layout.halo:
                    message = f"`{name}` reads at a distance of {distance}, beyond the halo of "
                    hint = f"give the stencil a halo of {distance}"
                    raise SourceError(f"{message}{layout.halo}", stmt.span, help=hint)


def _known(offset: ir.Expr) -> int:
    """Its value if that is constant, and otherwise 0."""
    offset = fold(offset)
    return int(offset.value) if isinstance(offset, ir.Const) else 0
