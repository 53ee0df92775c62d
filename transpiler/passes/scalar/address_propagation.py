"""Address propagation: replace a pointer that always holds one variable's address by that address.

    p = &x; *p = *p + 1        becomes        x = x + 1

Once no pointer to `x` is left, the other passes can treat it as a value.
"""

from __future__ import annotations

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import substitute
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, is_fixed_address, loaded_local


def propagate_addresses(body: Body, usage: UseCounts) -> Body:
    """Return the rewritten body, or `body` itself if there is nothing to do."""
    stores: dict[ir.Local, list[ir.Assign]] = {}
    for stmt in walk.statements(body):
        if type(stmt) is ir.Assign and type(stmt.place) is ir.Local:
            stores.setdefault(stmt.place, []).append(stmt)
    addresses: dict[ir.Local, ir.Expr] = {}
    for local, assigns in stores.items():
        if local in usage.addressed or len(assigns) != usage.writes[local]:
            continue
        values = [stmt.value for stmt in assigns if type(stmt.value) is not ir.Undefined]
        if len(values) == 1 and (type(values[0]) is ir.AddressOf or loaded_local(values[0])):
            value = substitute(values[0], addresses)
            if type(value) is ir.AddressOf and is_fixed_address(value):
                addresses[local] = value
                _name_storage(value.place, local)
    if not addresses:
        return body
    dropped = {store for local in addresses for store in stores[local]}
    return walk.map_body(walk.without(body, dropped), lambda node: substitute(node, addresses))


def _name_storage(place: ir.Place, pointer: ir.Local) -> None:
    """Name the shared memory that a library call allocates after the user's pointer to it."""
    base = walk.root(place)
    if type(base) is ir.Global and base.per_call_site and (pointer.is_user or pointer.user_named):
        base.name = pointer.name
