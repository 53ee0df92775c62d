"""x"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from rs2cu.transpiler.base.diagnostics import Unsupported
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.pipeline import cleaned, inlined
from rs2cu.transpiler.tiles import ops
from rs2cu.transpiler.tiles.array_sroa import split_arrays
from rs2cu.transpiler.tiles.axes import resolve_axes
from rs2cu.transpiler.tiles.checks import lower_checks, unprovable_loop_checks
from rs2cu.transpiler.tiles.dataflow import holds_tile
from rs2cu.transpiler.tiles.index_proofs import Assumptions
from rs2cu.transpiler.tiles.scalar_facts import ScalarFacts


@dataclass(slots=True)
class KernelInterface:
    divisors: Mapping[ir.Local, int]
    tensors: Collection[ir.Local]
    extents: Collection[ir.Local]
    named: Mapping[ir.Local, str]
    assumes_in_range: bool
    checks_indices: bool


@dataclass(slots=True)
class TileProgram:
    kernel: ir.Kernel
    body: Body
    tensors: Collection[ir.Local]
    scalars: ScalarFacts
    assumptions: Assumptions


def prepare(kernel: ir.Kernel, interface: KernelInterface) -> TileProgram:
    function = kernel.function
    _allow_sroa(function)
    body = inlined(function)
    while (split := split_arrays(body)) is not body:
        body = cleaned(function, split)
    scalars = ScalarFacts(body, interface.divisors, interface.extents)
    _verify_effects(body, scalars)
    assumptions = Assumptions(body, interface.named, interface.assumes_in_range)
    if interface.checks_indices:
        kernel.signature.checks_in_loops = unprovable_loop_checks(body, assumptions)
    body = resolve_axes(lower_checks(body, interface.checks_indices, assumptions), scalars)
    return TileProgram(kernel, body, interface.tensors, scalars, assumptions)


def _allow_sroa(kernel: ir.Function) -> None:
    """The passes keep the user's structs whole, but one that has tiles must come apart."""
    for function in walk.reachable_functions([kernel]):
        declared = (stmt.local for stmt in walk.statements(function.body) if type(stmt) is ir.Let)
        for local in (*function.params, *declared):
            if local.is_user and holds_tile(local.type):
                local.is_user, local.user_named = False, True


def _verify_effects(body: Body, scalars: ScalarFacts) -> None:
    """Scalar code runs in every thread, so it must not touch memory that they share."""
    for stmt in walk.statements(body):
        if type(stmt) is ir.Call and not ops.name_of(stmt):
            if not isinstance(stmt.callee, ir.Intrinsic):
                message = "a cuTile kernel cannot recurse, or call through a pointer"
                raise Unsupported(message, stmt.span)
            shared = stmt.callee.effect > ir.Effect.READS
        else:
            nodes = walk.subnodes(*walk.evaluated(stmt))
            shared = any(type(n) is ir.Deref and scalars.origins(n.pointer) for n in nodes)
            shared |= type(stmt) is ir.Assign and type(walk.root(stmt.place)) is ir.Global
        if shared:
            raise Unsupported(
                "a cuTile kernel reaches memory only through tile operations",
                stmt.span,
                help="use `pointer_to_tile`, then `load_ptr_tko` or `store_ptr_tko`",
            )
