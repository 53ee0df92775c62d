"""Removes stores whose values are never read, and merges locals that are copies of each other.

What is live is a bit mask. Few of those are kept, since each is as long as the function has locals.
Locals whose address is taken are not tracked: they are always live.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
from dataclasses import replace
from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import (
    UseCounts,
    array_indices,
    inherit_name,
    loaded_local,
    written_local,
)
from rs2cu.transpiler.passes.utils.cloning import rename_locals


class _Liveness:
    """`body` lacks the dead stores. `after` holds what is live after each store to `watched`."""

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

    def _locals(self, *roots: Any) -> list[ir.Local]:
        found, pending = [], list(roots)
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ir.Local:
                found.append(node)
            elif kind is ir.Load:
                pending.append(node.place)
            elif kind is not ir.Const:
                pending += walk.operands(node)
                if kind is ir.AddressOf and type(base := walk.root(node.place)) is ir.Local:
                    self._addressed.add(base)
        return found

    def _scan(self, body: Body) -> set[ir.Local]:
        """The locals that some effect depends on. A counter that only feeds itself is not one."""
        pending: list[ir.Local] = []
        feeds: dict[ir.Local, list[ir.Local]] = defaultdict(list)
        for stmt in walk.statements(body):
            if type(stmt) is ir.Assign and (local := written_local(stmt)) is not None:
                self._uses[stmt] = self._locals(stmt.value, *array_indices(stmt.place))
                feeds[local] += self._uses[stmt]
            else:
                self._uses[stmt] = self._locals(*walk.evaluated(stmt))
                pending += self._uses[stmt]
        for local in pending:
            pending += feeds.pop(local, ())
        return set(pending)

    def _exposed(self, body: Body, live: int) -> int:
        """What is live before `body`, if no loop goes round again and no store is dead."""
        for stmt in reversed(body):
            if type(stmt) is ir.If:
                live = self._exposed(stmt.then, live) | self._exposed(stmt.otherwise, live)
            elif type(stmt) is ir.Block:
                self._at_break[stmt.label] = live
                live = self._exposed(stmt.body, live)
            elif type(stmt) is ir.Loop or type(stmt) is ir.For:
                live = self._at_head(stmt, live)
            elif type(stmt) is ir.Assign and self._is_unneeded(stmt):
                continue
            else:
                live = self._through(stmt, live)
            live = self._with_uses(stmt, live)
            if type(stmt) is ir.For:
                live &= ~self.bit(stmt.variable)
        return live

    def _is_unneeded(self, stmt: ir.Stmt) -> bool:
        local = written_local(stmt)
        return local is not None and local not in self._needed

    def _at_head(self, loop: ir.Loop | ir.For, after: int) -> int:
        self._at_break[loop.label], self._at_continue[loop.label] = after, 0
        live = self._with_uses(loop, self._exposed(loop.body, 0))
        return live | after if type(loop) is ir.For else live

    def _through(self, stmt: ir.Stmt, live: int) -> int:
        """What is live before a simple statement, apart from what it reads."""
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
            elif type(stmt) is ir.Loop or type(stmt) is ir.For:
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
                live = self._with_uses(reading, self._through(stmt, live))
                kept.append(stmt)
        kept.reverse()
        return kept, live

    def _is_dead(self, local: ir.Local, live: int) -> bool:
        return local not in self._needed or not (local in self._addressed or live & self.bit(local))


def eliminate_dead_stores(body: Body) -> Body:
    return _Liveness(body).body


def coalesce_copies(body: Body, params: list[ir.Local], usage: UseCounts) -> Body:
    """Gives both sides of a copy one variable, where their values are never needed at once.

        acc = 0; loop { t = acc + x; acc = t }; sum = acc     becomes     sum = 0; loop { sum += x }

    Two variables of the user's are merged only if they have the same name.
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
    conflicts: dict[ir.Local, int] = defaultdict(int)
    copies: list[tuple[ir.Local, ir.Local]] = []
    for param in params:
        conflicts[param] = liveness.on_entry
    for stmt in walk.statements(body):
        if type(stmt) is ir.For:
            fixed.add(stmt.variable)
        elif (local := written_local(stmt)) is not None and local in copied:
            live = liveness.after[stmt]
            source = loaded_local(stmt.value) if type(stmt) is ir.Assign else None
            if source is not None and type(stmt) is ir.Assign and stmt.place is local:
                copies.append((local, source))
                live &= ~bit(source)
            conflicts[local] |= live

    leaders: dict[ir.Local, ir.Local] = {}
    members: dict[ir.Local, int] = {}

    def leader(local: ir.Local) -> ir.Local:
        while local in leaders:
            local = leaders[local]
        return local

    def is_kept(local: ir.Local) -> bool:
        return local.is_user or local in params

    for target, source in copies:
        # `let (lo, hi) = fold(.., |(lo, hi), x| ..)` names the same variables twice.
        renames = source.name == target.name and source not in params and target not in params
        if is_kept(source) and not renames:
            continue
        kept, gone = leader(target), leader(source)
        if is_kept(gone) or (gone.user_named and not is_kept(kept)):
            kept, gone = gone, kept
        distinct = is_kept(gone) and (gone in params or gone.name != kept.name)
        if kept is gone or distinct or kept.type != gone.type or {kept, gone} & fixed:
            continue
        ours, theirs = members.get(kept, bit(kept)), members.get(gone, bit(gone))
        if not (conflicts[kept] & theirs or conflicts[gone] & ours):
            leaders[gone], members[kept] = kept, ours | theirs
            conflicts[kept] |= conflicts[gone]
            if kept not in params:
                inherit_name(kept, gone)
    return rename_locals(body, {local: leader(local) for local in leaders}) if leaders else body
