"""Hypothesis strategies for Rust types, for property tests of a mapping. Needs `hypothesis`.

Types are drawn as Rust text. `names` adds the caller's own registered names to the scalars.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from hypothesis import strategies as st

from rs2cu.typemap import types as cu
from rs2cu.typemap.mapper import TypeMapper
from rs2cu.typemap.types import SCALARS, Array, CudaType, Enum, Field, Pointer, Struct, Variant

__all__ = [
    "Definition",
    "pointer_types",
    "reference_types",
    "repr_c_types",
    "respelled",
    "rust_types",
    "scalar_types",
    "slice_types",
    "value_types",
]

_TOKEN = re.compile(r"::|->|<<|>>|'?(?:r#)?\w+|\"[^\"]*\"|\S")

# This loads the parser, NumPy and ml_dtypes. Loading them later would miss Hypothesis's deadline.
_ = TypeMapper().map_type("bf16").dtype


def scalar_types() -> st.SearchStrategy[str]:
    """Integers, floats, `bool` and `char`."""
    return st.sampled_from(list(SCALARS))


def value_types(names: Iterable[str] = ()) -> st.SearchStrategy[str]:
    """Scalars, and arrays, tuples and `Option`s of them, nested."""

    def around(inner: st.SearchStrategy[str]) -> st.SearchStrategy[str]:
        return st.one_of(
            st.builds("[{}; {}]".format, inner, st.integers(1, 8)),
            st.lists(inner, min_size=1, max_size=4).map(lambda parts: f"({', '.join(parts)},)"),
            inner.map("Option<{}>".format),
        )

    return st.recursive(st.sampled_from([*SCALARS, *names]), around, max_leaves=5)


def slice_types(names: Iterable[str] = ()) -> st.SearchStrategy[str]:
    """`&[T]` and `&mut [T]`."""
    return _each_form(["&[{}]", "&mut [{}]"], names)


def reference_types(names: Iterable[str] = ()) -> st.SearchStrategy[str]:
    """`&T` and `&mut T`, where `T` is not a slice."""
    return _each_form(["&{}", "&mut {}"], names)


def pointer_types(names: Iterable[str] = ()) -> st.SearchStrategy[str]:
    """`*const T` and `*mut T`."""
    return _each_form(["*const {}", "*mut {}"], names)


def rust_types(names: Iterable[str] = ()) -> st.SearchStrategy[str]:
    """Values, slices, references and raw pointers: what a kernel's parameter may be."""
    own = tuple(names)
    return value_types(own) | slice_types(own) | reference_types(own) | pointer_types(own)


def _each_form(forms: list[str], names: Iterable[str]) -> st.SearchStrategy[str]:
    return st.builds(str.format, st.sampled_from(forms), value_types(names))


@st.composite
def respelled(draw: st.DrawFn, rust_type: str) -> str:
    """The same type, with other spacing, comments and lifetimes."""
    gaps = st.sampled_from([" ", "", "  ", "\n", "\t", " /* note */ "])
    tokens = _TOKEN.findall(rust_type)
    text = draw(gaps)
    for token, following in zip(tokens, [*tokens[1:], " "], strict=True):
        text += token
        if token == "&" and not following.startswith("'"):
            text += draw(st.sampled_from(["", "'a ", "'static ", "'_ "]))
        words_meet = re.fullmatch(r"\w\w", token[-1] + following[0])
        text += draw(gaps) or (" " if words_meet else "")
    return text


@dataclass(frozen=True, slots=True)
class Definition:
    """A generated type. `source` holds the Rust items that define `name`, which maps to `type`."""

    name: str
    source: str
    type: CudaType


@st.composite
def repr_c_types(draw: st.DrawFn) -> Definition:
    """Structs, unions and enums whose layout Rust guarantees, with `align` and `packed` too.

    Stable rustc compiles the source, so it has no 16-bit floats.
    """
    items: list[str] = []
    numbers = count()
    scalars = st.sampled_from([name for name in SCALARS if name not in ("f16", "bf16")])

    def member(depth: int, may_align: bool) -> tuple[str, CudaType]:
        kinds = ["scalar", "scalar", "pointer", *(["array", "item"] if depth else [])]
        kind = draw(st.sampled_from(kinds))
        if kind == "item":
            return item(depth - 1, may_align)
        if kind == "array":
            (text, element), length = member(depth - 1, may_align), draw(st.integers(1, 5))
            return f"[{text}; {length}]", Array(element, length)
        name = draw(scalars)
        if kind == "pointer":
            return f"*mut {name}", Pointer(SCALARS[name])
        return name, SCALARS[name]

    def fields(fewest: int, depth: int, may_align: bool) -> tuple[str, list[Field]]:
        members = [member(depth, may_align) for _ in range(draw(st.integers(fewest, 4)))]
        text = ", ".join(f"m{index}: {text}" for index, (text, _) in enumerate(members))
        return f"{{ {text} }}", [Field(f"m{n}", type) for n, (_, type) in enumerate(members)]

    def item(depth: int, may_align: bool) -> tuple[str, CudaType]:
        """Rust allows no `repr(align)` inside a packed type."""
        name = f"T{next(numbers)}"
        kind = draw(st.sampled_from(["struct", "packed", "union", "enum"]))
        align = draw(st.sampled_from([1, 1, 2, 16, 64])) if may_align and kind != "packed" else 1
        reprs = ["C"]
        type: CudaType
        if kind == "enum":
            rows = [fields(0, depth, may_align) for _ in range(draw(st.integers(1, 3)))]
            tag = SCALARS[draw(st.sampled_from(["u32", "u8", "i16", "u64"]))]
            assert isinstance(tag, cu.Int)
            if tag is not cu.U32:  # `repr(C)` alone gives this, if no discriminant is negative.
                has_fields = any(row for _, row in rows)
                reprs = ["C", tag.name] if has_fields and draw(st.booleans()) else [tag.name]
            texts = [f"V{n} {text}" if row else f"V{n}" for n, (text, row) in enumerate(rows)]
            body = f"{{ {', '.join(texts)} }}"
            variants = [Variant(f"V{n}", n, row) for n, (_, row) in enumerate(rows)]
            type = Enum(name, tag, variants, tag_in_variants="C" not in reprs, min_align=align)
        else:
            pack = draw(st.sampled_from([1, 2, 4, 8])) if kind == "packed" else None
            reprs += [f"packed({pack})"] if pack else []
            body, row = fields(1, depth, may_align and not pack)
            type = Struct(name, row, "union" if kind == "union" else "struct", (), align, pack)
        reprs += [f"align({align})"] if align > 1 else []
        keyword = "struct" if kind == "packed" else kind
        items.append(f"#[derive(Clone, Copy)] #[repr({', '.join(reprs)})] {keyword} {name} {body}")
        return name, type

    name, type = item(2, may_align=True)
    return Definition(name, "\n".join(items), type)
