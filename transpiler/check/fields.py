"""The fields of structs, variants, tuples and registered types, behind one interface."""

from __future__ import annotations

from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.lower_types import registered_type
from rs2cu.transpiler.check.signatures import Signatures
from rs2cu.transpiler.check.types import Ty, substitute
from rs2cu.typemap.types import Field, Struct


def field_names(ty: Ty, variant: int = 0) -> list[str]:
    if isinstance(ty, rs.Adt):
        return [field.name for field in ty.definition.variants[variant].node.fields]
    if isinstance(ty, rs.Tuple):
        return [str(position) for position in range(len(ty.args))]
    return [field.name for field in _registered_fields(ty)]


def declared_fields(items: Signatures, ty: Ty, variant: int = 0) -> list[Ty]:
    """The fields' types, which are not yet normalised."""
    if isinstance(ty, rs.Adt):
        return [substitute(f, ty.args) for f in items.field_types(ty.definition.variants[variant])]
    if isinstance(ty, rs.Tuple):
        return list(ty.args)
    return [registered_type(field.type) for field in _registered_fields(ty)]


def field_named(items: Signatures, ty: Ty, name: str) -> tuple[int, Ty] | None:
    """One field's position and declared type. The cost does not grow with the number of fields."""
    if not isinstance(ty, rs.Adt):
        names = field_names(ty)
        return (at := names.index(name), declared_fields(items, ty)[at]) if name in names else None

    def positions() -> dict[str, int]:
        return {each: at for at, each in reversed([*enumerate(field_names(ty))])}

    position = items.queries.get(
        ("positions", ty.definition), ty.definition.node.span, positions
    ).get(name)
    if position is None:
        return None
    return position, substitute(items.field_types(ty.definition.variants[0])[position], ty.args)


def adt_kind(ty: Ty) -> str:
    """The keyword "struct", "enum" or "union" of an algebraic data type, and otherwise ""."""
    return str(ty.definition.node.kind) if isinstance(ty, rs.Adt) else ""


def variant_count(ty: Ty) -> int:
    return len(ty.definition.variants) if isinstance(ty, rs.Adt) else 1


def _registered_fields(ty: Ty) -> list[Field]:
    machine = ty.machine if isinstance(ty, rs.Registered) else None
    return (machine.fields or []) if isinstance(machine, Struct) else []
