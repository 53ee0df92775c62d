"""Unification that can be undone."""

from __future__ import annotations

from typing import Any

from rs2cu.transpiler.check.types import (
    HAS_VAR,
    Ty,
    Var,
    is_integer,
    number_class,
    resolve,
    shallow,
)


class Unifier:
    """Binds variables, and keeps a trail of each change so that a trial can be taken back."""

    def __init__(self) -> None:
        self.trail: list[Var | tuple[dict[Ty, Any], Ty]] = []
        self.variables: list[Var] = []

    def fresh(self, kind: str = "any") -> Ty:
        var = Var(len(self.variables), kind)
        self.variables.append(var)
        return Ty("var", var, (), HAS_VAR)

    def remember(self, table: dict[Ty, Any], key: Ty, value: Any) -> None:
        """Caches a fact that holds only as long as the bindings made so far do."""
        if key not in table:
            table[key] = value
            self.trail.append((table, key))

    def undo(self, position: int) -> None:
        while len(self.trail) > position:
            change = self.trail.pop()
            if isinstance(change, Var):
                change.value = None
            else:
                del change[0][change[1]]

    def unify(self, a: Ty, b: Ty) -> bool:
        """Makes the two equal, or changes nothing and returns False."""
        position = len(self.trail)
        if self._unify(a, b):
            return True
        self.undo(position)
        return False

    def can_unify(self, a: Ty, b: Ty) -> bool:
        position = len(self.trail)
        possible = self._unify(a, b)
        self.undo(position)
        return possible

    def _unify(self, a: Ty, b: Ty) -> bool:
        if a is b:
            return True
        a, b = shallow(a), shallow(b)
        if a.kind == "var":
            return self._join(a, b) if b.kind == "var" else self._bind(a.head, b)
        if b.kind == "var":
            return self._bind(b.head, a)
        if a.kind != b.kind or len(a.args) != len(b.args):
            return False
        if a.head != b.head and not _same_expression(a, b):
            return False
        return all(self._unify(x, y) for x, y in zip(a.args, b.args, strict=True))

    def _join(self, a: Ty, b: Ty) -> bool:
        if a.head is b.head:
            return True
        # The more specific variable survives, or else the older, which keeps chains short.
        if (a.head.kind == "any", a.head.number) < (b.head.kind == "any", b.head.number):
            a, b = b, a
        if a.head.kind not in ("any", b.head.kind):
            return False
        a.head.value = b
        self.trail.append(a.head)
        return True

    def _bind(self, var: Var, ty: Ty) -> bool:
        if var.kind == "int":
            if not (is_integer(ty) or number_class(ty) == "Number"):
                return False
        elif var.kind == "float":
            if number_class(ty) != "Float":
                return False
        elif _occurs(var, ty := resolve(ty)):
            return False
        var.value = ty
        self.trail.append(var)
        return True


def _same_expression(a: Ty, b: Ty) -> bool:
    """Generic constants such as `N * 2` cannot be evaluated, so they are compared as written."""
    return a.kind == "unevaluated" and a.head.span.text.split() == b.head.span.text.split()


def _occurs(var: Var, ty: Ty) -> bool:
    if not ty.flags & HAS_VAR:
        return False
    ty = shallow(ty)
    return ty.head is var or any(_occurs(var, arg) for arg in ty.args)
