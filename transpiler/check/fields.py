"""The fields of every type that has some, under one interface."""

from __future__ import annotations

from rs2cu.transpiler.check.lower_types import registered_type
from rs2cu.transpiler.check.signatures import Signatures
from rs2cu.transpiler.check.types import Ty, substitute
from rs2cu.typemap.types import Field, Struct


def field_names(ty: Ty, variant: int = 0) -> list[str]:
    if ty.kind == "adt":
        return [field.name for field in ty.head.variants[variant].node.fields]
    if ty.kind == "tuple":
        return [str(position) for position in range(len(ty.args))]
    return [field.name for field in _registered_fields(ty)]


def declared_fields(items: Signatures, ty: Ty, variant: int = 0) -> list[Ty]:
    """The fields' types, which are not yet normalised."""
    if ty.kind == "adt":
        return [substitute(f, ty.args) for f in items.field_types(ty.head.variants[variant])]
    if ty.kind == "tuple":
        return list(ty.args)
    return [registered_type(field.type) for field in _registered_fields(ty)]


def field_named(items: Signatures, ty: Ty, name: str) -> tuple[int, Ty] | None:
    """A field's position and declared type. A struct's other fields are not gone through."""
    if ty.kind != "adt":
        names = field_names(ty)
        return (at := names.index(name), declared_fields(items, ty)[at]) if name in names else None

    def positions() -> dict[str, int]:
        return {each: at for at, each in reversed([*enumerate(field_names(ty))])}

    position = items.memo.get(("positions", ty.head), ty.head.node.span, positions).get(name)
    if position is None:
        return None
    return position, substitute(items.field_types(ty.head.variants[0])[position], ty.args)


def adt_kind(ty: Ty) -> str:
    """Its keyword, which is "struct", "enum" or "union", and "" for any other type."""
    return str(ty.head.node.kind) if ty.kind == "adt" else ""


def variant_count(ty: Ty) -> int:
    return len(ty.head.variants) if ty.kind == "adt" else 1


def _registered_fields(ty: Ty) -> list[Field]:
    return (ty.head.fields or []) if isinstance(ty.head, Struct) else []
