"""Unification, with rollback."""

from __future__ import annotations

from typing import Any

from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.types import Ty, resolve, shallow


class Unifier:
    """Binds inference variables, and logs each change in `trail` so that it can be undone."""

    def __init__(self) -> None:
        self.trail: list[rs.Var | tuple[dict[Ty, Any], Ty]] = []
        self.variables: list[rs.Var] = []

    def fresh(self, kind: rs.VarKind = "any") -> rs.Var:
        self.variables.append(rs.Var(len(self.variables), kind))
        return self.variables[-1]

    def cache(self, table: dict[Ty, Any], key: Ty, value: Any) -> None:
        """Caches a result that is valid only until the current bindings are undone."""
        if key not in table:
            table[key] = value
            self.trail.append((table, key))

    def undo(self, position: int) -> None:
        while len(self.trail) > position:
            change = self.trail.pop()
            if isinstance(change, rs.Var):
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
        if isinstance(a, rs.Var):
            return self._join(a, b) if isinstance(b, rs.Var) else self._bind(a, b)
        if isinstance(b, rs.Var):
            return self._bind(b, a)
        if not a.same_constructor(b) and not _same_expression(a, b):
            return False
        return all(map(self._unify, a.args, b.args))

    def _join(self, a: rs.Var, b: rs.Var) -> bool:
        if a is b:
            return True
        # The more specific variable survives, or else the older, which keeps chains short.
        if (a.kind == "any", a.number) < (b.kind == "any", b.number):
            a, b = b, a
        if a.kind not in ("any", b.kind):
            return False
        a.value = b
        self.trail.append(a)
        return True

    def _bind(self, var: rs.Var, ty: Ty) -> bool:
        if var.kind == "int":
            if not (rs.is_integer(ty) or rs.number_class(ty) == "Number"):
                return False
        elif var.kind == "float":
            if rs.number_class(ty) != "Float":
                return False
        elif _occurs(var, ty := resolve(ty)):
            return False
        var.value = ty
        self.trail.append(var)
        return True


def _same_expression(a: Ty, b: Ty) -> bool:
    """Generic constants such as `N * 2` cannot be evaluated, so their text is compared."""
    if not (isinstance(a, rs.Unevaluated) and isinstance(b, rs.Unevaluated)):
        return False
    is_same_text = a.definition.span.text.split() == b.definition.span.text.split()
    return is_same_text and len(a.args) == len(b.args)


def _occurs(var: rs.Var, ty: Ty) -> bool:
    if not ty.flags & rs.HAS_VAR:
        return False
    ty = shallow(ty)
    return ty is var or any(_occurs(var, arg) for arg in ty.args)
