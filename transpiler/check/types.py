"""Rust types as the checker sees them: with generics, projections and inference variables.

Every type is a `Ty(kind, head, args)`. Constants and predicates are too, so one substitution and
one unification serve all three.

kind                head                 args
int, float          its name
bool char str never
tuple                                    the elements
ref refmut ptr ptrmut                    the pointee
array, slice                             the element, and an array's length
adt                 AdtDef               generic arguments
fndef               FnDef or VariantDef  generic arguments, the owner's first
fnptr                                    the parameters, then the result
closure             tree.ClosureDef      the enclosing item's generic arguments
registered          CudaType
param               Param
projection          AliasDef of a trait  the trait's arguments, `Self` first, then its own
opaque              Opaque               the function's generic arguments
var                 Var
const               its value
shape                                    the elements of a const array
extent              its index            the parameter that is a const array
unevaluated         AnonConst            the generic arguments that it uses
trait               TraitDef             `Self`, then the trait's arguments
equals                                   a projection and what it must be
hint                                     a type to lean towards, with no demand to be it
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rs2cu.errors import CompileError
from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.resolve.defs import (
    AdtDef,
    AliasDef,
    ConstDef,
    FnDef,
    ImplDef,
    Module,
    StaticDef,
    TraitDef,
)
from rs2cu.transpiler.syntax import ast

HAS_VAR, HAS_PARAM, HAS_PROJECTION, HAS_OPAQUE = 1, 2, 4, 8
_OWN_FLAGS = {
    "var": HAS_VAR,
    "param": HAS_PARAM,
    "projection": HAS_PROJECTION,
    "unevaluated": HAS_PROJECTION,
    "opaque": HAS_OPAQUE,
}

Owner = FnDef | ConstDef | StaticDef | AliasDef | AdtDef | TraitDef | ImplDef
"""An item that generic parameters can be in scope in."""


MAX_TYPE_PARTS = 4_000
MAX_TYPE_DEPTH = 128


class TypeTooLarge(CompileError):
    """Stops whatever makes types grow without end. The first caller with a span locates it."""

    def __init__(self) -> None:
        limits = f"{MAX_TYPE_PARTS:,} parts or {MAX_TYPE_DEPTH} levels"
        super().__init__(f"a type here grows past the limit of {limits}")

    def at(self, span: Span) -> SourceError:
        return SourceError(self.message, span, help="does something generic recurse for ever?")


class Ty(NamedTuple):
    kind: str
    head: Any
    args: tuple[Ty, ...]
    flags: int
    size: int = 1
    depth: int = 1

    def __repr__(self) -> str:
        return show(self)


Args = tuple[Ty, ...]


@dataclass(slots=True, eq=False)
class Param:
    """A generic parameter. `number_class` is its bound among `NUMBER_CLASSES`, in the library."""

    name: str
    index: int
    node: ast.GenericParam | ast.ImplType | None
    number_class: str = ""

    @property
    def is_sized(self) -> bool:
        return isinstance(self.node, ast.GenericParam) and not self.node.maybe_unsized

    @property
    def const_type(self) -> ast.Type | None:
        return self.node.const_type if isinstance(self.node, ast.GenericParam) else None


@dataclass(slots=True, eq=False)
class Var:
    """An inference variable. `kind` is "any", "int" or "float"; `waiting` belongs to the solver."""

    number: int
    kind: str
    value: Ty | None = None
    waiting: list[Any] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Opaque:
    """An `impl Trait` in the result of `function`."""

    function: FnDef
    node: ast.ImplType


@dataclass(slots=True, eq=False)
class AnonConst:
    """A constant expression without a name. `used` are the parameters of `owner` that it needs."""

    expr: ast.Expr
    type: Ty
    module: Module
    owner: Owner | None
    used: Args = ()

    @property
    def span(self) -> Span:
        return self.expr.span


def make(kind: str, head: Any = None, args: Args = ()) -> Ty:
    flags, size, depth = _OWN_FLAGS.get(kind, 0), 1, 0
    for arg in args:
        flags |= arg.flags
        size += arg.size
        if arg.depth > depth:
            depth = arg.depth
    if size > MAX_TYPE_PARTS or depth >= MAX_TYPE_DEPTH:
        raise TypeTooLarge
    return Ty(kind, head, args, flags, size, depth + 1)


INT_NAMES = tuple(f"{sign}{width}" for sign in "iu" for width in (8, 16, 32, 64, 128, "size"))
PRIMITIVES = {
    **{name: make("int", name) for name in INT_NAMES},
    **{name: make("float", name) for name in ("f16", "bf16", "f32", "f64")},
    **{name: make(name) for name in ("bool", "char", "str")},
}
BOOL, CHAR, STR = PRIMITIVES["bool"], PRIMITIVES["char"], PRIMITIVES["str"]
U8, I32, F64 = PRIMITIVES["u8"], PRIMITIVES["i32"], PRIMITIVES["f64"]
USIZE, ISIZE = PRIMITIVES["usize"], PRIMITIVES["isize"]
UNIT, NEVER = make("tuple"), make("never")

REFERENCES = ("ref", "refmut")
RAW_POINTERS = ("ptr", "ptrmut")
POINTERS = REFERENCES + RAW_POINTERS
UNSIZED = ("slice", "str")

NUMBER_CLASSES = {
    "Number": ("Number", "Int", "Signed", "Unsigned", "Float"),
    "Int": ("Int", "Signed", "Unsigned"),
    "Signed": ("Signed",),
    "Unsigned": ("Unsigned",),
    "Float": ("Float",),
}
"""The traits of `core::builtin`, each with the classes that it includes."""
_PROJECTED_CLASSES = {"Unsigned": "Unsigned", "Signed": "Signed", "Bits": "Unsigned"}


def reference(inner: Ty, mutable: bool = False) -> Ty:
    return make("refmut" if mutable else "ref", None, (inner,))


def pointer(inner: Ty, mutable: bool, raw: bool) -> Ty:
    """A reference or a raw pointer."""
    return (
        make("ptrmut" if mutable else "ptr", None, (inner,)) if raw else reference(inner, mutable)
    )


def tuple_of(elements: Sequence[Ty]) -> Ty:
    return make("tuple", None, tuple(elements))


def array_of(element: Ty, length: int) -> Ty:
    return make("array", None, (element, make("const", length)))


def shallow(ty: Ty) -> Ty:
    """Follows bound variables until the type's head is known, or is an unbound variable."""
    while ty.kind == "var" and (value := ty.head.value) is not None:
        ty = value
    return ty


def resolve(ty: Ty) -> Ty:
    """Replaces every bound variable by its value."""
    if not ty.flags & HAS_VAR:
        return ty
    if ty.kind == "var":
        ty = shallow(ty)
        return ty if ty.kind == "var" else resolve(ty)
    return make(ty.kind, ty.head, tuple([resolve(arg) for arg in ty.args]))


def substitute(ty: Ty, args: Args) -> Ty:
    if not ty.flags & HAS_PARAM:
        return ty
    if ty.kind == "param":
        found: Ty = args[ty.head.index]
        return found
    if ty.kind == "extent" and (whole := shallow(substitute(ty.args[0], args))).kind == "shape":
        return whole.args[int(ty.head)]
    return make(ty.kind, ty.head, tuple([substitute(arg, args) for arg in ty.args]))


def parts(ty: Ty, flag: int) -> Iterator[Ty]:
    """Every part of a resolved type that has `flag`, outermost first."""
    if ty.flags & flag:
        yield ty
        for arg in ty.args:
            yield from parts(arg, flag)


def is_unknown(ty: Ty) -> bool:
    """Whether a shallow type is a variable that could still be anything."""
    return ty.kind == "var" and ty.head.kind == "any"


def number_class(ty: Ty) -> str:
    """The narrowest of `NUMBER_CLASSES` that a shallow type is known to be in, or ""."""
    kind = ty.kind
    if kind == "int":
        return "Signed" if ty.head[0] == "i" else "Unsigned"
    if kind == "float":
        return "Float"
    if kind == "var":
        return {"int": "Int", "float": "Float", "any": ""}[ty.head.kind]
    if kind == "param":
        return str(ty.head.number_class)
    if kind == "projection" and is_number_trait(ty.head.owner):
        return _PROJECTED_CLASSES[ty.head.name]
    return ""


def library_name(ty: Ty) -> str:
    """The name of a struct, enum or union that the library defines, and "" for any other type."""
    return str(ty.head.name) if ty.kind == "adt" and ty.head.module.crate.is_library else ""


def has_attribute(ty: Ty, name: str) -> bool:
    """Whether the type is one of the library's, marked `#[name]`."""
    return bool(library_name(ty)) and ty.head.node.attribute(name) is not None


def is_number_trait(trait: TraitDef) -> bool:
    return (
        trait.name in NUMBER_CLASSES
        and trait.module.name == "builtin"
        and trait.module.crate.is_library
    )


def is_integer(ty: Ty) -> bool:
    return number_class(ty) in NUMBER_CLASSES["Int"]


def show(ty: Ty) -> str:
    """The type as Rust text, without module paths."""
    ty = shallow(ty)
    kind, head = ty.kind, ty.head
    args = [show(arg) for arg in ty.args]
    match kind:
        case "int" | "float":
            return str(head)
        case "never":
            return "!"
        case "tuple":
            return f"({', '.join(args)}{',' if len(args) == 1 else ''})"
        case "ref" | "refmut" | "ptr" | "ptrmut":
            sigils = {"ref": "&", "refmut": "&mut ", "ptr": "*const ", "ptrmut": "*mut "}
            return sigils[kind] + args[0]
        case "array" | "slice":
            return f"[{'; '.join(args)}]"
        case "adt" | "fndef":
            return _applied(head.name, args)
        case "trait":
            return _applied(head.name, args[1:])
        case "fnptr":
            return f"fn({', '.join(args[:-1])})" + ("" if args[-1] == "()" else f" -> {args[-1]}")
        case "closure":
            return "{closure}"
        case "param" | "registered":
            return str(getattr(head, "name", "{registered type}"))
        case "projection":
            return f"<{args[0]} as {head.owner.name}>::{head.name}"
        case "opaque":
            return str(head.node.span.text)
        case "var":
            return {"int": "{integer}", "float": "{float}", "any": "_"}[head.kind]
        case "const":
            return str(head).lower()
        case "shape":
            return f"[{', '.join(args)}]"
        case "extent":
            return f"{args[0]}[{head}]"
        case "unevaluated":
            return str(head.span.text)
        case "equals":
            return " == ".join(args)
    return kind


def _applied(name: str, args: Sequence[str]) -> str:
    return f"{name}<{', '.join(args)}>" if args else name
