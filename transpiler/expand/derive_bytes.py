"""The derives of `bytemuck` and `zerocopy`, which say how a type may be treated as bytes.

Those crates reject a type with padding, an open layout or an unsuitable field. Here each such
requirement is a bound on the impl, so the error appears where a kernel relies on it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.expand.derive import Derive, Predicate
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.literals import INT_SUFFIXES
from rs2cu.transpiler.syntax.parser import Parser

PROVIDERS = {"bytemuck_derive": "bytemuck", "zerocopy_derive": "zerocopy"}
"""The library's crates of derives, each with the crate that has their traits."""

_ZEROS = ("FromZeros", "FromZeroes", "TryFromBytes")
IMPLIED = {
    "AnyBitPattern": ("AnyBitPattern", "Zeroable"),
    "AsBytes": ("AsBytes", "IntoBytes"),
    "ByteEq": ("PartialEq", "Eq"),
    "ByteHash": ("Hash",),
    "FromBytes": ("FromBytes", "FromZeros", "TryFromBytes"),
    "FromZeroes": _ZEROS,
    "FromZeros": _ZEROS,
}
"""The traits that a derive implements, unless it is only its namesake. They span all versions."""

_WITHOUT_PADDING = ("Pod", "NoUninit", "AsBytes", "IntoBytes")
_WITHOUT_FIELD_BOUNDS = (
    *("Contiguous", "KnownLayout", "SplitAt", "TransparentWrapper"),
    *("Eq", "Hash", "PartialEq"),
)
_BYTES = (
    "unsafe {{ ::core::slice::from_raw_parts("
    "{0} as *const Self as *const u8, ::core::mem::size_of::<Self>()) }}"
)


class ByteDerive(Derive):
    """One impl of the trait at `path`. In its members, `$crate` is the crate of that trait."""

    def __init__(self, adt: ast.Adt, path: ast.Path, place: Span, parser: Parser) -> None:
        super().__init__(adt, path, place, parser)
        self.fields = [field for variant in adt.variants for field in variant.fields]
        if self.trait == "TransparentWrapper" and self.fields:
            marked = next((attr for attr in adt.attrs if attr.name == "transparent"), None)
            inner = parser.type(marked.args, marked.span) if marked else self.fields[0].type
            path.segments[-1].args = [inner]

    def bounds(self) -> Iterator[Predicate]:
        may_skip_fields = self.adt.kind != "struct" and self.trait in ("Zeroable", *_ZEROS)
        is_packed = self.trait == "Unaligned" and "packed" in self.reprs
        if self.trait not in _WITHOUT_FIELD_BOUNDS and not may_skip_fields and not is_packed:
            yield from ((field.type, [self.path]) for field in self.fields)
        if self.trait not in _WITHOUT_PADDING:
            return
        if self.reprs.isdisjoint({"C", "transparent", "packed", *INT_SUFFIXES}):
            yield self.named("Self"), [self._marker("HasSuitableRepr")]
        elif self.adt.kind == "struct" and not self.adt.generics.params:
            padding = self._size(self.named(self.adt.name))
            for field in self.fields:
                padding = ast.Binary(self.span, "-", padding, self._size(field.type), self.span)
            count = self._marker("PaddingBytes")
            count.segments[-1].args = [padding]
            yield ast.PathType(self.span, count), [self._marker("IsZero")]

    def _marker(self, name: str) -> ast.Path:
        return ast.Path.of(self.span, "bytemuck_derive", name)

    def _size(self, type: ast.Type) -> ast.Expr:
        function = ast.Path.of(self.span, "core", "mem", "size_of")
        function.segments[-1].args = [type]
        return ast.Call(self.span, ast.PathExpr(self.span, function), [])

    def members(self) -> str:
        write = _WRITERS.get(self.trait)
        return write(self) if write else ""

    def _discriminants(self) -> list[str]:
        if self.adt.kind != "enum" or self.reprs.isdisjoint({"C", *INT_SUFFIXES}):
            message = f"to derive `{self.trait}`, give the enum a `repr` such as `u8`"
            raise SourceError(message, self.place)
        if self.fields:
            message = f"deriving `{self.trait}` for an enum with fields is not supported"
            raise Unsupported(message, self.place, help="write the impl out")
        return [f"(Self::r#{variant.name} as {self._tag()})" for variant in self.adt.variants]

    def _tag(self) -> str:
        return min(self.reprs & INT_SUFFIXES, default="i32")

    def _validity(self, check_field: str) -> str:
        """Write the test of the bytes at `__this`. `check_field` defines `__is_valid(pointer)`."""
        if self.adt.kind == "enum":
            tests = " || ".join(f"__tag == {each}" for each in self._discriminants()) or "false"
            tag = f"(__this as *const {self._tag()}).read_unaligned()"
            return f"let __tag = unsafe {{ {tag} }}; {tests}"
        calls = (f"__is_valid(&raw const (*__this).{self.field_name(f)})" for f in self.fields)
        joined = (" || " if self.adt.kind == "union" else " && ").join(calls)
        return f"{check_field} unsafe {{ {joined or 'true'} }}"

    def checked_bit_pattern(self) -> str:
        bits = self._tag() if self.adt.kind == "enum" else "::core::mem::MaybeUninit<Self>"
        test = self._validity(
            "unsafe fn __is_valid<T: $crate::CheckedBitPattern>(field: *const T) -> bool {"
            "T::is_valid_bit_pattern(&(field as *const T::Bits).read_unaligned()) }"
        )
        return (
            f"type Bits = {bits}; fn is_valid_bit_pattern(bits: &Self::Bits) -> bool {{"
            f"let __this = bits as *const Self::Bits as *const Self; {test} }}"
        )

    def contiguous(self) -> str:
        values, tag = self._discriminants(), self._tag()

        def extreme(name: str, operator: str) -> str:
            steps = "".join(f"if {x} {operator} __best {{ __best = {x} }}" for x in values[1:])
            return f"const {name}: {tag} = {{ let mut __best = {values[0]}; {steps} __best }};"

        return f"type Int = {tag}; {extreme('MIN_VALUE', '<')} {extreme('MAX_VALUE', '>')}"

    def try_from_bytes(self) -> str:
        test = self._validity(
            "unsafe fn __is_valid<T: $crate::TryFromBytes>(field: *const T) -> bool {"
            "let bytes = ::core::slice::from_raw_parts(field as *const u8, size_of::<T>());"
            "T::try_read_from_bytes(bytes).map(::core::mem::forget).is_ok() }"
        )
        return (
            "fn is_bit_valid<__A>(candidate: $crate::Maybe<'_, Self, __A>) -> bool {"
            f"let __this: *const Self = unsafe {{ ::core::mem::transmute(candidate) }}; {test} }}"
        )

    def known_layout(self) -> str:
        return (
            "type PointerMetadata = (); type MaybeUninit = ::core::mem::MaybeUninit<Self>;"
            "const LAYOUT: $crate::DstLayout = $crate::DstLayout::for_type::<Self>();"
            "fn raw_from_ptr_len(bytes: ::core::ptr::NonNull<u8>, _: ())"
            "-> ::core::ptr::NonNull<Self> { bytes.cast() }"
            "fn pointer_to_metadata(_: *mut Self) {}"
        )

    def eq(self) -> str:
        mine, theirs = _BYTES.format("self"), _BYTES.format("other")
        return f"fn eq(&self, other: &Self) -> bool {{ ({mine}) == ({theirs}) }}"

    def hash(self) -> str:
        """Only the bytes are written, with no length, and a slice's all at once."""
        return (
            "fn hash<__H: ::core::hash::Hasher>(&self, state: &mut __H) {"
            "Self::hash_slice(::core::slice::from_ref(self), state) }"
            "fn hash_slice<__H: ::core::hash::Hasher>(all: &[Self], state: &mut __H) {"
            "let (start, len) = (all.as_ptr() as *const u8, ::core::mem::size_of_val(all));"
            "state.write(unsafe { ::core::slice::from_raw_parts(start, len) }) }"
        )


_WRITERS: dict[str, Callable[[ByteDerive], str]] = {
    "CheckedBitPattern": ByteDerive.checked_bit_pattern,
    "Contiguous": ByteDerive.contiguous,
    "Hash": ByteDerive.hash,
    "KnownLayout": ByteDerive.known_layout,
    "PartialEq": ByteDerive.eq,
    "TryFromBytes": ByteDerive.try_from_bytes,
}
