"""Loop recovery: rebuild `for` and `while` from the bare loops that inlined iterators leave.

    i = 0; loop { if i >= n { break }; x = i; i = i + 1; body }

becomes

    for x = 0; x < n; x + 1 { body }

A loop in which the user steps their own counter becomes a `while`.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import literal, mirrored, negate, substitute
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.control_flow import (
    ExitTest,
    blocks_ending_in_break,
    breaks_from_inner_loop,
    continues,
    find_exit_test,
    same_statements,
)
from rs2cu.transpiler.passes.analysis.use_def import (
    UseCounts,
    inherit_name,
    load,
    loaded_local,
    locals_in,
    reads_memory,
)
from rs2cu.transpiler.passes.utils import jumps
from rs2cu.transpiler.passes.utils.cloning import rename_locals
from rs2cu.typemap import types as cu


def _with_exit_code(loop: ir.For, on_exit: Body) -> Body:
    """Return `loop`, then the code to run when its condition fails, which its breaks skip."""
    if type(on_exit[0]) is ir.Break and on_exit[0].label is loop.label:
        return [loop]
    if not walk.breaks_to([loop, *on_exit], loop.label):
        return [loop, *on_exit]
    after = ir.Label()
    body = jumps.retarget([loop, *on_exit], loop.label, after)
    return [ir.Block(loop.span, after, body)]


def sink_exit_stores(body: Body) -> Body:
    """Code sinking: move a store that precedes every break of a loop to after the loop.

        loop { if a { x = v; break }; if b { x = v; break } }

    becomes

        loop { if a { break }; if b { break } }; x = v
    """

    out: Body = []
    for stmt in body:
        stmt = walk.map_blocks(stmt, sink_exit_stores)
        after: Body = []
        # A store inside an inner loop may read that loop's variable.
        while type(stmt) is ir.Loop and not breaks_from_inner_loop(stmt.body, stmt.label):
            ends = [inner[-2:-1] for inner in blocks_ending_in_break(stmt.body, stmt.label)]
            if not ends or not ends[0] or type(ends[0][0]) is not ir.Assign:
                break
            if not all(same_statements(ends[0], end) for end in ends):
                break
            after[:0] = ends[0]
            stmt = replace(stmt, body=walk.without(stmt.body, [end[0] for end in ends]))
        out += [stmt, *after]
    return out


def recover_while(body: Body) -> Body:
    """Turn `loop { if c { break }; body }` into `while !c { body }`.

    This runs late, because the other passes expect loops without conditions.
    """
    out: Body = []
    for stmt in body:
        stmt = walk.map_blocks(stmt, recover_while)
        head = find_exit_test(stmt) if type(stmt) is ir.Loop else None
        if type(stmt) is ir.Loop and head is not None:
            last = head.on_exit[-1]
            breaks = type(last) is ir.Break and last.label is stmt.label
            after = head.on_exit[:-1] if breaks else head.on_exit
            if not after or not walk.breaks_to(head.rest + after, stmt.label):
                out += [replace(stmt, condition=negate(head.condition), body=head.rest), *after]
                continue
        out.append(stmt)
    return out


def recover_for(body: Body, usage: UseCounts) -> Body:
    """Turn each loop that an iterator's counter controls into a `For`."""
    return _ForRecovery(body, usage).block(body, None)


class _ForRecovery:
    def __init__(self, body: Body, usage: UseCounts) -> None:
        self._usage = usage
        self._starts: dict[ir.Place, ir.Expr] = {}
        for stmt in walk.statements(body):
            if type(stmt) is ir.Assign and literal(stmt.value) is not None:
                self._starts.setdefault(stmt.place, stmt.value)

    def block(self, body: Body, enclosing: UseCounts | None) -> Body:
        """Rewrite the loops in `body`. `enclosing` counts the uses in the nearest outer loop."""
        out: Body = []
        for stmt in body:
            if not isinstance(stmt, ir.AnyLoop):
                out.append(walk.map_blocks(stmt, lambda inner: self.block(inner, enclosing)))
                continue
            inside = UseCounts(stmt.body)
            stmt = replace(stmt, body=self.block(stmt.body, inside))
            if type(stmt) is ir.For:
                out.append(self._adopt_user_counter(stmt, inside))
            else:
                assert type(stmt) is ir.Loop
                stmt = self._hoist_exit_test(stmt, inside)
                stmt = self._remove_done_flag(stmt, inside, enclosing) or stmt
                out += self._as_for(stmt, inside, enclosing) or [stmt]
        return out

    def _adopt_user_counter(self, loop: ir.For, inside: UseCounts) -> ir.Stmt:
        """If a user's variable is only a copy of the loop's counter, make it the counter."""
        usage, counter = self._usage, loop.variable
        if counter.is_user or counter in usage.addressed:
            return loop
        for stmt in walk.statements(loop.body):
            if type(stmt) is ir.Assign and loaded_local(stmt.value) is counter:
                copy = stmt.place
                if type(copy) is not ir.Local or not copy.is_user or copy in usage.addressed:
                    continue
                if usage.writes[copy] == 1 and usage.reads[copy] == inside.reads[copy]:
                    return rename_locals([replace(loop, variable=copy)], {counter: copy})[0]
        return loop

    def _is_private(self, local: ir.Local, inside: UseCounts, enclosing: UseCounts | None) -> bool:
        """Whether the loop has one store to `local`, which only this run of the loop reads."""
        usage = self._usage
        return (
            not (local.is_user or local in usage.addressed)
            and inside.writes[local] == 1
            and inside.reads[local] == usage.reads[local]
            # Otherwise an outer loop may resume this one from where it stopped.
            and (enclosing is None or enclosing.writes[local] == usage.writes[local])
        )

    def _hoist_exit_test(self, loop: ir.Loop, inside: UseCounts) -> ir.Loop:
        """Move the exit test above the loop's leading assignments, if it does not read them."""
        copies = list(takewhile(lambda stmt: type(stmt) is ir.Assign, loop.body))
        test = loop.body[len(copies) : len(copies) + 1]
        if not copies or not test or type(test[0]) is not ir.If or test[0].otherwise:
            return loop
        tested, usage = UseCounts(test), self._usage
        for stmt in copies:
            assert type(stmt) is ir.Assign
            local = stmt.place
            if type(local) is not ir.Local or local in usage.addressed or tested.reads[local]:
                return loop
            if inside.reads[local] != usage.reads[local] or usage.writes[local] != 1:
                return loop
        if walk.falls_through(test[0].then):
            return loop
        return replace(loop, body=test + copies + loop.body[len(copies) + 1 :])

    def _remove_done_flag(
        self, loop: ir.Loop, inside: UseCounts, enclosing: UseCounts | None
    ) -> ir.Loop | None:
        """Remove the flag that an inclusive range sets when it cannot step past its last value.

            loop { if done || c { break }; if room { i = i + 1 } else { done = true }; body }

        becomes

            loop { if c { break }; body; if !room { break }; i = i + 1 }
        """
        head = find_exit_test(loop)
        if head is None or not jumps.is_duplicable(head.on_exit):
            return None
        # In `(0..=n).rev()`, the flag is the only exit condition.
        is_flag_alone = loaded_local(head.condition) is not None
        never = ir.Const(cu.BOOL, False)
        ends = ir.Binary(cu.BOOL, "||", head.condition, never) if is_flag_alone else head.condition
        for index, stmt in enumerate(head.rest):
            match stmt, ends:
                case (
                    ir.If(
                        then=[ir.Assign(place=ir.Local() as counter) as step],
                        otherwise=[ir.Assign(place=ir.Local() as done, value=ir.Const(value=True))],
                    ) as choice,
                    ir.Binary(op="||", left=ir.Load(place=tested), right=leaves),
                ) if tested is done:
                    start = self._starts.get(done)
                    starts_clear = start and not literal(start) and self._usage.writes[done] == 2
                    later = UseCounts(head.rest[index + 1 :])
                    inputs = choice.condition, step.value
                    if not (
                        starts_clear
                        and inside.reads[done] == 1
                        and self._is_private(done, inside, enclosing)
                        and self._is_private(counter, inside, enclosing)
                        and not (later.reads[counter] or UseCounts(head.on_exit).reads[counter])
                        and not any(later.writes[local] for local in locals_in(*inputs))
                        and not any(reads_memory(expr, self._usage.addressed) for expr in inputs)
                    ):
                        return None
                    iteration = ir.Label()
                    rest = jumps.retarget(
                        head.rest[index + 1 :], loop.label, iteration, ir.Continue
                    )
                    body = [
                        ir.If(loop.span, leaves, head.on_exit, []),
                        *head.rest[:index],
                        ir.Block(loop.span, iteration, rest),
                        ir.If(
                            loop.span, negate(choice.condition), jumps.duplicate(head.on_exit), []
                        ),
                        step,
                    ]
                    return replace(loop, body=body)
        return None

    def _private_steps(
        self, loop: ir.Loop, head: ExitTest, inside: UseCounts, enclosing: UseCounts | None
    ) -> dict[ir.Local, ir.Assign]:
        """Find the counters that step once per iteration and are not read after the loop."""
        usage, on_exit = self._usage, UseCounts(head.on_exit)
        steps = {}
        for stmt in head.rest:
            if type(stmt) is ir.Assign and type(local := stmt.place) is ir.Local:
                reads = locals_in(stmt.value)
                if (
                    local in reads
                    and isinstance(local.type, cu.Int | cu.Pointer)
                    and self._is_private(local, inside, enclosing)
                    and not on_exit.reads[local]
                    and not any(inside.writes[other] for other in reads if other is not local)
                    and not reads_memory(stmt.value, usage.addressed)
                ):
                    steps[local] = stmt
            elif continues([stmt], loop.label):
                break
        return steps

    def _as_for(self, loop: ir.Loop, inside: UseCounts, enclosing: UseCounts | None) -> Body | None:
        """Build the `For`, merging counters that stay a constant distance apart into one."""
        head = find_exit_test(loop)
        if head is None:
            return None
        steps = self._private_steps(loop, head, inside, enclosing)
        main = next((local for local in locals_in(head.condition) if local in steps), None)
        if main is None:
            return None
        increases = getattr(steps[main].value, "op", None) != "-" and isinstance(main.type, cu.Int)
        counter = ir.Local(main.type, "i" if increases else main.name)
        values: dict[ir.Local, ir.Expr] = {}
        for local, step in steps.items():
            distance = 0 if local is main else self._distance(steps[main], step)
            if distance is not None:
                inherit_name(counter, local)
                values[local] = _offset_by(counter, distance)
        condition = substitute(negate(head.condition), values)
        if type(condition) is ir.Binary and loaded_local(condition.right) is counter:
            condition = mirrored(condition)
        step_value = substitute(steps[main].value, values)
        body: Body = []
        for stmt in head.rest:
            [changed] = walk.map_body([stmt], lambda node: substitute(node, values))
            if type(stmt) is ir.Assign and type(stmt.place) is ir.Local and stmt.place in values:
                assert type(changed) is ir.Assign
                stepped = ir.Local(stmt.place.type, stmt.place.name)
                changed = ir.Assign(stmt.span, stepped, changed.value)
                values[stmt.place] = load(stepped)
            body.append(changed)
        header = counter, load(main), condition, step_value
        return _with_exit_code(
            ir.For(loop.span, loop.label, *header, body, loop.unroll), head.on_exit
        )

    def _distance(self, main: ir.Assign, other: ir.Assign) -> int | None:
        """Return `other` minus `main`, if they take equal steps from constant starts."""
        described = []
        for step in (main, other):
            local, start = step.place, self._starts.get(step.place)
            assert type(local) is ir.Local
            match step.value, start:
                case ir.Binary(op="+" | "-", right=ir.Const()) as value, ir.Const(value=int(first)):
                    if loaded_local(value.left) is local and self._usage.writes[local] == 2:
                        described.append((first, (local.type, value.op, literal(value.right))))
        if len(described) < 2 or described[0][1] != described[1][1] or None in described[0][1]:
            return None
        return described[1][0] - described[0][0]


def _offset_by(counter: ir.Local, distance: int) -> ir.Expr:
    if distance == 0:
        return load(counter)
    assert isinstance(counter.type, cu.Int)
    amount = ir.Const(counter.type, counter.type.wrap(abs(distance)))
    return ir.Binary(counter.type, "+" if distance > 0 else "-", load(counter), amount)
