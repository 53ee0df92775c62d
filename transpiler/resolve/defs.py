"""The identity of each item. One object stands for one definition, so `is` compares them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from rs2cu.transpiler.syntax import ast
from rs2cu.typemap.types import CudaType

Namespace = Literal["type", "value", "macro"]


@dataclass(slots=True, eq=False, repr=False)
class Crate:
    """A library crate is one that ships with rs2cu."""

    name: str
    is_library: bool
    edition: int = 2021


@dataclass(slots=True, eq=False, repr=False)
class Def:
    name: str

    def variant(self, name: str) -> VariantDef | None:
        """Return the variant of this name, if this is an enum that has one."""
        if isinstance(self, AdtDef) and self.node.kind == "enum":
            return next((variant for variant in self.variants if variant.name == name), None)
        return None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name})"


@dataclass(slots=True, eq=False, repr=False)
class Module(Def):
    """A module, or a block that declares items. A block sees the names around it."""

    crate: Crate
    parent: Module | None
    is_block: bool = False

    @property
    def path(self) -> list[str]:
        """The names from the crate's down to this module's. Blocks have none."""
        outer = self.parent.path if self.parent else []
        return outer if self.is_block else [*outer, self.name]

    def path_to(self, name: str) -> str:
        """The path of an item here, from within the crate."""
        return "::".join([*self.path[1:], name])


@dataclass(slots=True, eq=False, repr=False)
class ItemDef(Def):
    """`module` is where the names inside the item are looked up."""

    module: Module
    node: ast.Item


@dataclass(slots=True, eq=False, repr=False)
class FnDef(ItemDef):
    node: ast.Fn
    owner: TraitDef | ImplDef | None = None


@dataclass(slots=True, eq=False, repr=False)
class ConstDef(ItemDef):
    node: ast.Const
    owner: TraitDef | ImplDef | None = None


@dataclass(slots=True, eq=False, repr=False)
class AliasDef(ItemDef):
    node: ast.Alias
    owner: TraitDef | ImplDef | None = None


@dataclass(slots=True, eq=False, repr=False)
class StaticDef(ItemDef):
    node: ast.Static


@dataclass(slots=True, eq=False, repr=False)
class AdtDef(ItemDef):
    """In the value namespace, a unit or tuple struct's name gives its one `VariantDef`."""

    node: ast.Adt
    variants: list[VariantDef] = field(default_factory=list)


@dataclass(slots=True, eq=False, repr=False)
class VariantDef(Def):
    adt: AdtDef
    index: int
    node: ast.Variant


@dataclass(slots=True, eq=False, repr=False)
class TraitDef(ItemDef):
    node: ast.Trait


@dataclass(slots=True, eq=False, repr=False)
class ImplDef(ItemDef):
    """`derived` marks one that a `derive` wrote."""

    node: ast.Impl
    derived: bool = False


@dataclass(slots=True, eq=False, repr=False)
class MacroDef(ItemDef):
    node: ast.MacroRules


@dataclass(slots=True, eq=False, repr=False)
class PrimitiveDef(Def):
    """`i32`, `bool`, `char`, `str`, `f16`, `bf16` and so on."""


@dataclass(slots=True, eq=False, repr=False)
class RegisteredDef(Def):
    """A type that the source does not define, and the user's `TypeMapper` does."""

    type: CudaType


Member = FnDef | ConstDef | AliasDef
