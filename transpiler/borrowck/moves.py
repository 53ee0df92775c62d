"""Move and initialization checking.

A forward dataflow analysis finds the events that may be in force at each statement: a move out of
a place, a declaration without a value, and the assignment of an immutable variable so declared.
An assignment ends the events inside its place.
"""

from __future__ import annotations

from functools import partial

from rs2cu.transpiler.base.diagnostics import Note, SourceError
from rs2cu.transpiler.borrowck.environment import Environment
from rs2cu.transpiler.borrowck.mir import (
    DEREFS,
    Block,
    Local,
    Statement,
    Step,
    is_prefix,
    overlap,
    set_bits,
    solve,
)
from rs2cu.transpiler.check.types import show

Path = tuple[Step, ...]


def check_moves(env: Environment, blocks: list[Block]) -> None:
    events: list[Statement] = []
    generated: dict[Statement, int] = {}
    emptied: dict[Local, dict[Path, int]] = {}
    assigned: dict[Local, int] = {}
    for statement in (statement for block in blocks for statement in block.statements):
        local, bit = statement.place.local, 0
        if statement.access == "declare" or (statement.access == "move" and env.checks_borrows):
            paths, path = emptied.setdefault(local, {}), _moved_path(statement.place.path)
            paths[path] = paths.get(path, 0) | (bit := 1 << len(events))
        elif statement.access == "assign" and _is_set_once(statement):
            assigned[local] = assigned.get(local, 0) | (bit := 1 << len(events))
        if bit:
            generated[statement] = bit
            events.append(statement)
    if not events:
        return

    def transfer(block: Block, state: int, reports: bool = False) -> int:
        for statement in block.statements:
            place, access = statement.place, statement.access
            paths = emptied.get(place.local)
            if paths is None or access in ("use", "drop", "dead", "activate"):
                continue
            ended = conflicts = 0
            if access == "declare":
                ended = sum(paths.values()) | assigned.get(place.local, 0)
            elif access == "assign":
                is_union = bool(place.path) and place.path[-1][0] == "union"
                written = place.path[:-1] if is_union else place.path
                ended = sum(bits for path, bits in paths.items() if is_prefix(written, path))
                conflicts = 0 if place.path else assigned.get(place.local, 0)
            state &= ~ended
            if reports and access != "declare":
                touches = is_prefix if access == "length" else overlap
                conflicts |= sum(bits for path, bits in paths.items() if touches(path, place.path))
                if conflicts & state:
                    event = events[next(set_bits(conflicts & state))]
                    env.errors.append((statement.span, partial(_error, statement, event)))
            state |= generated.get(statement, 0)
        return state

    for block, state in solve(blocks, transfer).items():
        transfer(block, state, reports=True)


def _moved_path(path: Path) -> Path:
    """A move out of a union's field moves all of the union."""
    return next((path[:n] for n, step in enumerate(path) if step[0] == "union"), path)


def _is_set_once(assignment: Statement) -> bool:
    local = assignment.place.local
    variable = local.variable if local.kind == "variable" and not assignment.place.path else None
    return variable is not None and variable.deferred and not variable.mutable


def _error(use: Statement, event: Statement) -> SourceError:
    moved, name = event.place, event.place.local.name
    if event.access == "assign":
        notes = [Note(f"first assignment to `{name}`", event.span)]
        message = f"cannot assign twice to immutable variable `{name}`"
        return SourceError(message, use.span, notes=notes, help=f"declare it as `mut {name}`")
    if event.access == "declare":
        verb = "partially assigned" if use.access == "assign" else "used"
        notes = [Note("it is declared here without a value", event.span)]
        return SourceError(f"{verb} binding `{name}` may not be initialized", use.span, notes=notes)
    is_partial = len(moved.path) > len(use.place.path)
    verb = "borrow of" if use.access in ("borrow", "borrow_mut", "reserve") else "use of"
    if use.access == "assign" and all(step[0] not in DEREFS for step in use.place.path):
        verb = "assign to part of"
    message = f"{verb} {'partially ' * is_partial}moved value"
    message += f": `{use.place if is_partial else moved}`" if name else ""
    earlier = ", in an earlier iteration of the loop" * (event.number >= use.number)
    notes = [Note(f"value {'partially ' * is_partial}moved here{earlier}", event.span)]
    help = f"`{show(moved.type)}` is not `Copy`: borrow it with `&` there, or clone it"
    return SourceError(message, use.span, notes=notes, help=help)
