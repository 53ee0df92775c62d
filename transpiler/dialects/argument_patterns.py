"""The Python arguments of a generic kernel, and where their dtypes show its type parameters."""

from __future__ import annotations

from collections.abc import Mapping

from rs2cu.transpiler.base.reading import source_from_text
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.fields import adt_kind, declared_fields, field_names
from rs2cu.transpiler.check.signatures import Signatures
from rs2cu.transpiler.check.types import Ty
from rs2cu.transpiler.dialects import specialize
from rs2cu.transpiler.lower.layouts import Layouts
from rs2cu.transpiler.resolve.defs import FnDef
from rs2cu.transpiler.syntax import ast
from rs2cu.typemap.abi.signature import ArgumentPattern

_WITHOUT_ARGUMENT = ("GridPos", "PhantomData", "ThreadBlockShared")
_MAX_DEPTH = 6
"""A struct may point to itself, so the search through fields needs a limit."""


def argument_patterns(
    layouts: Layouts, function: FnDef, given: Mapping[str, str]
) -> list[ArgumentPattern]:
    """Return a pattern for each Python argument. `given` are the generic arguments known so far."""
    items, span = layouts.mono.items, function.node.span
    known: list[Ty] = []
    for param in items.generics(function).params:
        if specialize.call_bound(items, function, param):
            known.append(rs.UNIT)  # A closure that the host gives as text captures nothing.
        elif param.name in given and param.const_type is None:
            file = source_from_text(given[param.name], f"<{param.name}>")
            node = specialize.parse(items.resolver, file, is_type=True)
            known.append(specialize.written_type(items, function.module, node))
        else:
            known.append(param)

    def takes_argument(ty: Ty) -> bool:
        if rs.library_name(ty.pointee if isinstance(ty, rs.Ref) else ty) in _WITHOUT_ARGUMENT:
            return False
        is_open = bool(ty.flags & rs.HAS_PARAM)
        return is_open or not layouts.is_zero_sized(layouts.mono.normalize(ty, span), span)

    patterns = []
    params = zip(function.node.params, items.signature(function), strict=False)
    for number, (written, declared) in enumerate(params):
        if takes_argument(ty := rs.substitute(declared, tuple(known))):
            pattern = written.pattern
            name = pattern.ident.name if isinstance(pattern, ast.IdentPattern) else f"arg{number}"
            patterns.append(_pattern(items, name, ty, False, _MAX_DEPTH))
    return patterns


def _pattern(items: Signatures, name: str, ty: Ty, in_array: bool, depth: int) -> ArgumentPattern:
    if isinstance(ty, rs.Param):
        return ArgumentPattern(name, ty.name, in_array)
    if not depth or not ty.flags & rs.HAS_PARAM:
        return ArgumentPattern(name)
    library = rs.library_name(ty)
    if library or isinstance(ty, rs.Pointer | rs.Unsized | rs.Array):
        in_array |= library != "Option" and not isinstance(ty, rs.Ref)
        return _pattern(items, name, ty.args[0], in_array, depth)
    if not isinstance(ty, rs.Tuple) and adt_kind(ty) != "struct":
        return ArgumentPattern(name)
    fields = zip(field_names(ty), declared_fields(items, ty), strict=True)
    parts = tuple(
        _pattern(items, field, part, in_array, depth - 1)
        for field, part in fields
        if rs.library_name(part) not in _WITHOUT_ARGUMENT
    )
    return ArgumentPattern(name, fields=parts)
