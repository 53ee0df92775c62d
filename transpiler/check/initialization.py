"""Definite initialization: a variable that is declared without a value must be assigned before it
is read, and only once unless it is `mut`."""

from __future__ import annotations

from dataclasses import dataclass

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check.types import NEVER, shallow

Variables = frozenset[tree.Variable]


@dataclass(frozen=True, slots=True)
class _Facts:
    """The variables that may lack a value here, and those that may have one."""

    unset: Variables = frozenset()
    set: Variables = frozenset()


State = _Facts | None
"""None where control cannot be."""


def verify_initialization(body: tree.Expr) -> None:
    _Analysis().run(body, _Facts())


def _join(*states: State) -> State:
    live = [state for state in states if state is not None]
    if not live:
        return None
    return _Facts(
        frozenset().union(*(s.unset for s in live)), frozenset().union(*(s.set for s in live))
    )


class _Analysis:
    def __init__(self) -> None:
        self._breaks: dict[tree.Target, State] = {}
        self._continues: dict[tree.Target, State] = {}

    def run(self, node: tree.Node | None, state: State) -> State:
        if node is None or state is None:
            return state
        state = self._step(node, state)
        return None if isinstance(node, tree.Expr) and shallow(node.type) == NEVER else state

    def _step(self, node: tree.Node, state: _Facts) -> State:
        match node:
            case tree.VarRef(variable=variable) if variable in state.unset:
                message = f"used binding `{variable.name}` may not be initialized"
                raise SourceError(message, node.span)
            case tree.Assign(op="", place=tree.VarRef(variable=variable)) if variable.deferred:
                return self._assign(node, variable, self.run(node.value, state))
            case tree.Let(value=None):
                declared = {binding.variable for binding in tree.bindings(node.pattern)}
                return _Facts(state.unset | declared, state.set - declared)
            case tree.Let():
                after = self.run(node.value, state)
                self.run(node.otherwise, after)
                return after
            case tree.Binary(op="&&" | "||"):
                return _join(*self._conditions([node], state))
            case tree.If():
                yes, no = self._conditions(node.conditions, state)
                return _join(self.run(node.then, yes), self.run(node.otherwise, no))
            case tree.Match():
                return self._match(node, self.run(node.scrutinee, state))
            case tree.Loop():
                return self._loop(node, node.conditions, state)
            case tree.For():
                return self._loop(node, None, self.run(node.iterable, state))
            case tree.Break():
                leaving = self.run(node.value, state)
                self._breaks[node.target] = _join(self._breaks.get(node.target), leaving)
                return None
            case tree.Continue():
                self._continues[node.target] = _join(self._continues.get(node.target), state)
                return None
            case tree.Closure():
                self.run(node.definition.body, state)
        current: State = state
        for child in tree.children(node):
            current = self.run(child, current)
        if isinstance(node, tree.Block) and node.target is not None:
            return _join(current, self._breaks.pop(node.target, None))
        return current

    def _assign(self, node: tree.Assign, variable: tree.Variable, state: State) -> State:
        if state is None:
            return None
        if variable in state.set and not variable.mutable:
            message = f"cannot assign twice to immutable variable `{variable.name}`"
            raise SourceError(message, node.span, help=f"declare it as `mut {variable.name}`")
        return _Facts(state.unset - {variable}, state.set | {variable})

    def _conditions(self, conditions: list[tree.Expr], state: State) -> tuple[State, State]:
        """The states in which all of them hold, and in which one does not."""
        failed: State = None
        for node in conditions:
            match node:
                case tree.Binary(op="&&"):
                    state, no = self._conditions([node.left, node.right], state)
                case tree.Binary(op="||"):
                    first, undecided = self._conditions([node.left], state)
                    second, no = self._conditions([node.right], undecided)
                    state = _join(first, second)
                case tree.Unary(op="!"):
                    no, state = self._conditions([node.operand], state)
                case _:
                    state = no = self.run(node, state)
            failed = _join(failed, no)
        return state, failed

    def _match(self, node: tree.Match, state: State) -> State:
        ends = []
        for arm in node.arms:
            accepted, rejected = self._conditions(arm.guard, state)
            ends.append(self.run(arm.body, accepted))
            state = _join(state, rejected)
        return _join(*ends)

    def _loop(
        self, node: tree.Loop | tree.For, conditions: list[tree.Expr] | None, state: State
    ) -> State:
        """`conditions` is None for a `for`, which may end before any round."""
        while True:
            inside, done = (
                (state, state) if conditions is None else self._conditions(conditions, state)
            )
            again = _join(
                state, self.run(node.body, inside), self._continues.pop(node.target, None)
            )
            if again == state:
                return _join(done, self._breaks.pop(node.target, None))
            state = again
