"""Parameter flattening for rust-cuda.

Upstream passes a pointer to a struct of pointers. Here such a value is flattened into CUDA
parameters, so that each array is a `__restrict__` pointer, and every thread rebuilds it.
`Signature.arguments` tells the host how to flatten its one Python argument in the same way.
"""

from __future__ import annotations

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.fields import adt_kind, field_names
from rs2cu.transpiler.check.types import Ty, show
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.lower import access
from rs2cu.transpiler.lower import values as v
from rs2cu.transpiler.lower.builder import Place
from rs2cu.transpiler.lower.entry import Entry
from rs2cu.transpiler.lower.invoke import invoke
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.signature import Argument


class ParameterFlattener:
    """Makes the parameters of one kernel, in order."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self._builder = entry.builder
        self._shared_used: ir.Expr | None = None

    def parameter(self, name: str, ty: Ty, span: Span) -> ir.Expr:
        b, arguments = self._builder, self.entry.signature.arguments
        target = ty.pointee if isinstance(ty, rs.Ref) else ty
        if rs.library_name(target) == "ThreadBlockShared":
            value = self._call("utils::shared::fixed", target.args, [], span)
        elif rs.library_name(target) == "ThreadBlockSharedSlice":
            value = self._shared_slice(name, target, span)
        elif target is not ty and (isinstance(target, rs.Ref) or self._is_flattened(target, span)):
            value = self._receive(name, target, span, arguments)
        elif b.layouts.is_zero_sized(target, span):
            value = v.NOTHING
        else:
            return self._receive(name, ty, span, arguments)
        return value if target is ty else self._borrowed(value, ty, span)

    def _borrowed(self, value: ir.Expr, reference: Ty, span: Span) -> ir.Expr:
        b = self._builder
        at = None if value.type is cu.VOID else b.declare(value.type, span, value)
        return access.borrow(b, Place(reference.args[0], at), reference, span)

    def _shared_slice(self, name: str, ty: Ty, span: Span) -> ir.Expr:
        b, usize = self._builder, rs.PRIMITIVES["usize"]
        if self._shared_used is None:
            self._shared_used = self._borrowed(v.usize(0), rs.Ref(usize, True), span)
        element = b.layouts.size(ty.args[0], span), b.layouts.align(ty.args[0], span)
        self.entry.signature.arguments.append(Argument(name, show(ty), "shared", element=element))
        length = self.entry.receive(name, usize, span)
        return self._call("utils::shared::carve", ty.args, [self._shared_used, length], span)

    def _is_flattened(self, ty: Ty, span: Span) -> bool:
        """Whether the type holds references. An `Option` always counts, so the host can pass
        `None`."""
        if rs.library_name(ty) == "Option":
            return True
        parts = self._builder.mono.all_contents(ty, span)
        is_record = isinstance(ty, rs.Tuple) or adt_kind(ty) == "struct"
        return is_record and any(isinstance(part, rs.Ref) for part in parts)

    def _receive(
        self, name: str, ty: Ty, span: Span, arguments: list[Argument], label: str = ""
    ) -> ir.Expr:
        """`name` is for the CUDA parameter, and `label` is the field that the host names."""
        b, label = self._builder, label or name
        if not self._is_flattened(ty, span):
            value = self.entry.receive(name, ty, span)
            if value.type is not cu.VOID:
                arguments.append(Argument(label, show(ty), "plain"))
            return value
        parts: list[Argument] = []
        if rs.library_name(ty) == "Option":
            payload = self._receive(name, ty.args[0], span, parts)
            is_some = self.entry.receive(f"{name}_is_some", rs.PRIMITIVES["bool"], span)
            arguments.append(Argument(label, show(ty), "option", parts))
            return self._call("kernel::param::lent_option", ty.args, [payload, is_some], span)
        fields = b.mono.fields(ty, 0, span)
        is_wrapper = bool(rs.library_name(ty)) and len(fields) == 1
        values = [
            self._receive(name if is_wrapper else f"{name}_{field}", part, span, parts, field)
            for field, part in zip(field_names(ty, 0), fields, strict=True)
        ]
        if is_wrapper:
            parts[0].name = label
        arguments.append(parts[0] if is_wrapper else Argument(label, show(ty), "struct", parts))
        return access.aggregate(b, ty, 0, values, span)

    def _call(self, path: str, types: tuple[Ty, ...], args: list[ir.Expr], span: Span) -> ir.Expr:
        function = self._builder.items.function(f"rust_cuda::{path}", *types)
        return invoke(self._builder, function, args, span)
