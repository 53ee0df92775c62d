"""Dead store elimination and copy coalescing, which share one liveness analysis.

A live set is a bit mask. Each is as long as the function has locals, so few of them are stored.
Locals whose address is taken are not tracked, and count as always live.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
from dataclasses import replace

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import (
    UseCounts,
    array_indices,
    inherit_name,
    loaded_local,
    scan_uses,
    written_local,
)
from rs2cu.transpiler.passes.utils.cloning import rename_locals


class _Liveness:
    """Backward liveness analysis, which removes dead stores as it goes.

    `body` is the body without them. `after` holds the live set after each store to a `watched`
    local, and `on_entry` the live set at the start of the function.
    """

    def __init__(self, body: Body, watched: Container[ir.Local] = ()) -> None:
        self._numbers: dict[ir.Local, int] = defaultdict(lambda: len(self._numbers))
        self.after: dict[ir.Stmt, int] = {}
        self._watched = watched
        self._addressed: set[ir.Local] = set()
        self._uses: dict[ir.Stmt, list[ir.Local]] = {}
        self._at_break: dict[ir.Label, int] = {}
        self._at_continue: dict[ir.Label, int] = {}
        self._needed = self._scan(body)
        self.body, self.on_entry = self._block(body, 0)

    def bit(self, local: ir.Local) -> int:
        return 1 << self._numbers[local]

    def _with_uses(self, stmt: ir.Stmt, live: int) -> int:
        for local in self._uses[stmt]:
            live |= 1 << self._numbers[local]
        return live

    def _scan(self, body: Body) -> set[ir.Local]:
        """Return the locals that effects depend on. A local that only feeds itself is not one."""
        pending: list[ir.Local] = []
        feeds: dict[ir.Local, list[ir.Local]] = defaultdict(list)
        for stmt in walk.statements(body):
            if type(stmt) is ir.Assign and (local := written_local(stmt)) is not None:
                nodes = [stmt.value, *array_indices(stmt.place)]
                self._uses[stmt], _ = scan_uses(nodes, self._addressed)
                feeds[local] += self._uses[stmt]
            else:
                self._uses[stmt], _ = scan_uses([*walk.evaluated(stmt)], self._addressed)
                pending += self._uses[stmt]
        for local in pending:
            pending += feeds.pop(local, ())
        return set(pending)

    def _upward_exposed(self, body: Body, live: int) -> int:
        """Return the live set before `body`, ignoring back edges and keeping overwritten stores."""
        for stmt in reversed(body):
            if type(stmt) is ir.If:
                live = self._upward_exposed(stmt.then, live) | self._upward_exposed(
                    stmt.otherwise, live
                )
            elif type(stmt) is ir.Block:
                self._at_break[stmt.label] = live
                live = self._upward_exposed(stmt.body, live)
            elif isinstance(stmt, ir.AnyLoop):
                live = self._at_head(stmt, live)
            elif type(stmt) is ir.Assign and self._is_unneeded(stmt):
                continue
            else:
                live = self._transfer(stmt, live)
            live = self._with_uses(stmt, live)
            if type(stmt) is ir.For:
                live &= ~self.bit(stmt.variable)
        return live

    def _is_unneeded(self, stmt: ir.Stmt) -> bool:
        local = written_local(stmt)
        return local is not None and local not in self._needed

    def _at_head(self, loop: ir.AnyLoop, after: int) -> int:
        self._at_break[loop.label], self._at_continue[loop.label] = after, 0
        live = self._with_uses(loop, self._upward_exposed(loop.body, 0))
        return live | after if type(loop) is ir.For else live

    def _transfer(self, stmt: ir.Stmt, live: int) -> int:
        """Return the live set before a simple statement, apart from the locals that it reads."""
        if type(stmt) is ir.Assign:
            return live & ~self.bit(stmt.place) if type(stmt.place) is ir.Local else live
        if type(stmt) is ir.Call and stmt.target is not None:
            return live & ~self.bit(stmt.target)
        if type(stmt) is ir.Break:
            return self._at_break[stmt.label]
        if type(stmt) is ir.Continue:
            return self._at_continue[stmt.label]
        return 0 if walk.is_exit(stmt) else live

    def _block(self, body: Body, live: int) -> tuple[Body, int]:
        kept: Body = []
        for stmt in reversed(body):
            if type(stmt) is ir.If:
                then, first = self._block(stmt.then, live)
                otherwise, second = self._block(stmt.otherwise, live)
                if then or otherwise:
                    kept.append(ir.If(stmt.span, stmt.condition, then, otherwise))
                    live = self._with_uses(stmt, first | second)
            elif type(stmt) is ir.Block:
                self._at_break[stmt.label] = live
                inner, live = self._block(stmt.body, live)
                kept.append(ir.Block(stmt.span, stmt.label, inner))
            elif isinstance(stmt, ir.AnyLoop):
                head = self._at_continue[stmt.label] = self._at_head(stmt, live)
                kept.append(replace(stmt, body=self._block(stmt.body, head)[0]))
                live = head & ~self.bit(stmt.variable) if type(stmt) is ir.For else head
            else:
                local, reading = written_local(stmt), stmt
                if local is not None and self._is_dead(local, live):
                    if type(stmt) is not ir.Call:
                        continue
                    if type(stmt.callee) is ir.Intrinsic and stmt.callee.effect <= ir.Effect.READS:
                        continue
                    stmt = ir.Call(stmt.span, None, stmt.callee, stmt.args)
                elif local in self._watched:
                    self.after[stmt] = live
                live = self._with_uses(reading, self._transfer(stmt, live))
                kept.append(stmt)
        kept.reverse()
        return kept, live

    def _is_dead(self, local: ir.Local, live: int) -> bool:
        return local not in self._needed or not (local in self._addressed or live & self.bit(local))


def eliminate_dead_stores(body: Body) -> Body:
    """Remove stores whose values are never read: `x = a; x = b` becomes `x = b`."""
    return _Liveness(body).body


def coalesce_copies(body: Body, params: list[ir.Local], usage: UseCounts) -> Body:
    """Merge the two sides of a copy into one variable, if their live ranges do not interfere.

        acc = 0; loop { t = acc + x; acc = t }; sum = acc     becomes     sum = 0; loop { sum += x }

    Two of the user's variables are merged only if they have the same name.
    """
    copied = {
        local
        for stmt in walk.statements(body)
        if type(stmt) is ir.Assign and type(stmt.place) is ir.Local
        if (source := loaded_local(stmt.value)) is not None
        for local in (stmt.place, source)
    }
    liveness = _Liveness(body, copied)
    bit, body = liveness.bit, liveness.body
    fixed = set(usage.addressed)
    interference: dict[ir.Local, int] = defaultdict(int)
    copies: list[tuple[ir.Local, ir.Local]] = []
    for param in params:
        interference[param] = liveness.on_entry
    for stmt in walk.statements(body):
        if type(stmt) is ir.For:
            fixed.add(stmt.variable)
        elif (local := written_local(stmt)) is not None and local in copied:
            live = liveness.after[stmt]
            source = loaded_local(stmt.value) if type(stmt) is ir.Assign else None
            if source is not None and type(stmt) is ir.Assign and stmt.place is local:
                copies.append((local, source))
                live &= ~bit(source)
            interference[local] |= live

    leaders: dict[ir.Local, ir.Local] = {}
    members: dict[ir.Local, int] = {}

    def leader(local: ir.Local) -> ir.Local:
        while local in leaders:
            local = leaders[local]
        return local

    def is_named(local: ir.Local) -> bool:
        return local.is_user or local in params

    for target, source in copies:
        # `let (lo, hi) = fold(.., |(lo, hi), x| ..)` declares each name twice.
        renames = source.name == target.name and source not in params and target not in params
        if is_named(source) and not renames:
            continue
        kept, merged = leader(target), leader(source)
        if is_named(merged) or (merged.user_named and not is_named(kept)):
            kept, merged = merged, kept
        distinct = is_named(merged) and (merged in params or merged.name != kept.name)
        if kept is merged or distinct or kept.type != merged.type or {kept, merged} & fixed:
            continue
        ours, theirs = members.get(kept, bit(kept)), members.get(merged, bit(merged))
        if not (interference[kept] & theirs or interference[merged] & ours):
            leaders[merged], members[kept] = kept, ours | theirs
            interference[kept] |= interference[merged]
            if kept not in params:
                inherit_name(kept, merged)
    return rename_locals(body, {local: leader(local) for local in leaders}) if leaders else body
