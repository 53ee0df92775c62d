"""Machine types: closed, without generics, and each with one CUDA spelling.

The IR, the generator and the launcher all speak in these. Scalars are singletons. `Pointer`,
`Array` and `FunctionPointer` compare by structure. `Struct` and `Enum` compare by identity, and
get their fields after they are made, so that a type can point to itself.

A zero-sized Rust type is `VOID`. The compiler leaves such fields, locals and parameters out.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import numpy as np


class CudaType:
    """A Rust type as CUDA sees it.

    `size`, `align` and `dtype` raise `CompileError` if they need a struct known only by name.
    """

    # The modules that do the work import this one, so each method imports what it needs.
    __slots__ = ()

    @staticmethod
    def struct(
        name: str,
        fields: Mapping[str, CudaType] | None = None,
        *,
        align: int = 1,
        pack: int | None = None,
    ) -> CudaType:
        """A `repr(C)` struct, known only by name unless `fields` are given.

        The same arguments give the same type.
        """
        from rs2cu.typemap.constructors import struct_named

        return struct_named(name, fields, align, pack)

    @staticmethod
    def pointer(inner: CudaType, const: bool = False, restrict: bool = False) -> CudaType:
        from rs2cu.typemap.constructors import in_memory

        return Pointer(in_memory(inner), const, restrict)

    def to_cuda_string(self) -> str:
        from rs2cu.typemap.mapper import TypeMapper

        return TypeMapper().spell(self)

    @property
    def size(self) -> int:
        from rs2cu.typemap.layout import size_of

        return size_of(self)

    @property
    def align(self) -> int:
        from rs2cu.typemap.layout import align_of

        return align_of(self)

    alignment = align

    @property
    def dtype(self) -> np.dtype[Any]:
        from rs2cu.typemap.dtypes import numpy_dtype

        return numpy_dtype(self)


@dataclass(slots=True, eq=False)
class Void(CudaType):
    """No value: `()`, `!` and every other zero-sized type."""

    def __reduce__(self) -> str:
        return "VOID"  # a name, so that copying and pickling keep a singleton


@dataclass(slots=True, eq=False)
class Bool(CudaType):
    """One byte that holds 0 or 1."""

    def __reduce__(self) -> str:
        return "BOOL"


@dataclass(slots=True, eq=False)
class Int(CudaType):
    """`usize` is `U64` and `isize` is `I64`. `CHAR` is an unsigned 32-bit integer of its own."""

    name: str
    bits: int
    signed: bool

    @property
    def min(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def max(self) -> int:
        return (1 << self.bits - self.signed) - 1

    def wrap(self, value: int) -> int:
        """The value of this type that has the same low bits."""
        return (value - self.min & (1 << self.bits) - 1) + self.min

    def __reduce__(self) -> str:
        return self.name.upper()


@dataclass(slots=True, eq=False)
class Float(CudaType):
    name: str
    bits: int

    def __reduce__(self) -> str:
        return self.name.upper()


@dataclass(frozen=True, slots=True)
class Pointer(CudaType):
    """A thin reference or raw pointer."""

    inner: CudaType
    const: bool = False
    restrict: bool = False


@dataclass(frozen=True, slots=True)
class Array(CudaType):
    """A value, as in Rust: assigning one copies its elements."""

    element: CudaType
    length: int


@dataclass(frozen=True, slots=True)
class FunctionPointer(CudaType):
    params: tuple[CudaType, ...]
    result: CudaType


@dataclass(slots=True, eq=False)
class Field:
    """`name` is Rust's, so a positional field's is its number. `align` raises its alignment."""

    name: str
    type: CudaType
    align: int = 1


StructKind = Literal["struct", "union", "tuple", "slice", "str", "closure"]


@dataclass(slots=True, eq=False, repr=False)
class Struct(CudaType):
    """Fields in declared order, laid out as C does. `fields` is None if only the name is known.

    `name` is Rust's, without its module, and `arguments` are its generic arguments as Rust text;
    the generator makes unique C++ names from them. A `slice` or `str` is a wide pointer, with the
    fields `ptr` and `len`. `min_align` and `pack` are those of `repr`. `from_library` says that
    rs2cu's own Rust library defines it, so variables of this type need not be kept whole.
    """

    name: str
    fields: list[Field] | None = None
    kind: StructKind = "struct"
    arguments: tuple[str, ...] = ()
    min_align: int = 1
    pack: int | None = None
    doc: str = ""
    from_library: bool = False

    def __repr__(self) -> str:
        return f"Struct({self.name!r})"


@dataclass(slots=True, eq=False)
class Variant:
    name: str
    discriminant: int
    fields: list[Field] = field(default_factory=list)


@dataclass(slots=True, eq=False, repr=False)
class Enum(CudaType):
    """A tag, then a union of one struct for each variant, as `repr(C)` has it.

    With `tag_in_variants`, the layout is that of `repr(u8)` and its like: a union of structs that
    each start with the tag. With `niche`, there is no tag in memory. One of the two variants is
    then empty, and the other has one field, whose first scalar (a pointer or an integer, at offset
    0) is never zero; zero there means the empty variant.
    """

    name: str
    tag: Int
    variants: list[Variant] = field(default_factory=list)
    arguments: tuple[str, ...] = ()
    niche: bool = False
    tag_in_variants: bool = False
    min_align: int = 1
    doc: str = ""
    from_library: bool = False

    def __repr__(self) -> str:
        return f"Enum({self.name!r})"


def is_wide(type: CudaType) -> bool:
    """Whether it is a pointer with a length: to a slice or to a `str`."""
    return isinstance(type, Struct) and type.kind in ("slice", "str")


VOID = Void()
BOOL = Bool()
CHAR = Int("char", 32, False)
I8, I16, I32, I64, I128 = (Int(f"i{bits}", bits, True) for bits in (8, 16, 32, 64, 128))
U8, U16, U32, U64, U128 = (Int(f"u{bits}", bits, False) for bits in (8, 16, 32, 64, 128))
F16, BF16, F32, F64 = Float("f16", 16), Float("bf16", 16), Float("f32", 32), Float("f64", 64)
BOOL_PARAMETER = Int("bool_parameter", 32, True)
"""What `map_type("bool")` gives: the `int` that carries a `bool` by value. The IR never has it."""

SCALARS: dict[str, CudaType] = {
    **{t.name: t for t in (I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, CHAR)},
    **{t.name: t for t in (F16, BF16, F32, F64)},
    "isize": I64,
    "usize": U64,
    "bool": BOOL,
}
"""Every primitive scalar, by its Rust name."""
