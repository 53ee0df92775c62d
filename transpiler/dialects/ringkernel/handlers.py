"""Classifies the parameters of a ring kernel's handler by their names and written types."""

from __future__ import annotations

from collections.abc import Collection
from enum import Enum, auto

from rs2cu.transpiler.syntax import ast
from rs2cu.typemap.params import RingKernelParamKind as Kind


class Role(Enum):
    """`STATE` and `BOUND` both travel behind `shared_state`, but only `STATE` has a default."""

    CONTEXT = auto()
    MESSAGE = auto()
    CONTROL = auto()
    ROUTES = auto()
    INPUT = auto()
    OUTPUT = auto()
    STATE = auto()
    BOUND = auto()


def type_name(ty: ast.Type) -> str:
    """The last name of a path, behind any references."""
    while isinstance(ty, ast.RefType):
        ty = ty.inner
    return ty.path.segments[-1].ident.name if isinstance(ty, ast.PathType) else ""


def parameter_name(param: ast.Param, number: int) -> str:
    pattern = param.pattern
    return pattern.ident.name if isinstance(pattern, ast.IdentPattern) else f"arg{number}"


def is_slice(ty: ast.Type) -> bool:
    inner = ty.inner if isinstance(ty, ast.RefType) else None
    return isinstance(inner, ast.ArrayType) and inner.length is None


def roles_of(params: list[ast.Param], bound: Collection[str]) -> list[Role]:
    """The role of each parameter.

    At most one is the message. If none has a message's name or type, the message is the first
    parameter without a role, provided that it is a shared reference before any slice, or a value in
    a handler without slices.
    """
    names = [parameter_name(param, number) for number, param in enumerate(params)]
    roles = [
        Role.BOUND if name in bound else _role(name, param.type)
        for name, param in zip(names, params, strict=True)
    ]
    free = [
        number
        for number, role in enumerate(roles)
        if role in (Role.BOUND, Role.STATE)
        and names[number] not in bound
        and not is_slice(params[number].type)
    ]
    messages = [number for number in free if _is_message_name(names[number])]
    messages += [n for n in free if type_name(params[n].type).endswith(("Message", "Request"))]
    slices = [number for number, param in enumerate(params) if is_slice(param.type)]
    first = next((number for number in free if roles[number] is Role.BOUND), None)
    if first is not None and not any(number < first for number in slices):
        ty = params[first].type
        if isinstance(ty, ast.RefType):
            messages += [first] * (not ty.mutable and not ty.raw)
        else:
            messages += [first] * (not slices)
    if messages:
        roles[messages[0]] = Role.MESSAGE
    return roles


def _is_message_name(name: str) -> bool:
    name = name.lstrip("_")
    return name in ("msg", "message") or name.startswith("msg_")


def _role(name: str, ty: ast.Type) -> Role:
    """A role needs both its name and a fitting type, so `control_gain: f32` has none."""
    last = type_name(ty)
    if last == "RingContext":
        return Role.CONTEXT
    if not isinstance(ty, ast.RefType):
        return Role.BOUND
    if last == "K2KRoutingTable":
        return Role.ROUTES
    kind = Kind.from_param(name, "ControlBlock" if last == "ControlBlock" else "()")
    element = ty.inner.element if isinstance(ty.inner, ast.ArrayType) else ty.inner
    is_bytes = type_name(element) == "u8" and (is_slice(ty) or (ty.raw and last == "u8"))
    match kind:
        case Kind.CONTROL_BLOCK if last == "ControlBlock":
            return Role.CONTROL
        case Kind.INPUT_BUFFER if is_bytes:
            return Role.INPUT
        case Kind.OUTPUT_BUFFER if is_bytes:
            return Role.OUTPUT
        case Kind.SHARED_STATE if ty.mutable and not is_slice(ty):
            return Role.STATE
    return Role.BOUND
