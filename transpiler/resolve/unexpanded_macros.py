"""Checks that an unexpanded macro or an unparsed item cannot change a kernel's meaning.

Most missing impls are harmless or cause an error. Two kinds would silently change a result: a
`Drop` impl, and an inherent member that takes priority over a trait's. These are refused if the
unread text names both the type and the member, so unrelated host code fails no kernel.

An attribute macro can rewrite a function arbitrarily, so only those known to be inert are allowed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from rs2cu.transpiler.base.diagnostics import Diagnostic, Note, Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.resolve.defs import AdtDef, FnDef, ImplDef
from rs2cu.transpiler.resolve.failures import Failure, NotInScope, UnreadableCrate, root_cause
from rs2cu.transpiler.resolve.macros import attribute_idents
from rs2cu.transpiler.resolve.modules import Invocation, SymbolTable
from rs2cu.transpiler.resolve.names import NameResolver
from rs2cu.transpiler.syntax.kernel_marks import has_kernel_mark
from rs2cu.transpiler.syntax.tokens import Token, TokenTree

_HELP = "write the impl out, or give it a `cfg` that keeps it from the device"
_TOOLS = ("rustfmt", "clippy", "diagnostic", "rust_analyzer", "miri", "cuda_tile")
_INERT_ATTRIBUTES = (
    # The dialects' attributes, whichever crate re-exports them.
    *("kernel", "entry", "device", "gpu_only", "gpu_kernel", "stencil_kernel", "ring_kernel"),
    *("launch_bounds", "launch_contract", "cooperative_launch", "cluster_launch", "spirv"),
    # Optimization hints, and checks that a release build or a device leaves out.
    *("unroll", "unroll_for_loops", "multiversion", "instrument", "no_panic"),
    *("contract_trait", "debug_requires", "debug_ensures", "debug_invariant"),
    # Bindings for the host.
    *("pyfunction", "pymethods", "wasm_bindgen"),
)


class UnexpandedMacros:
    """Searches unread code, as a string of identifiers that each have a space on both sides."""

    def __init__(self, names: NameResolver) -> None:
        self._names = names
        self._texts: dict[Invocation, str] = {}

    def check_attributes(self, item: FnDef | ImplDef) -> None:
        for attribute in item.node.attrs:
            first = attribute.path.segments[0].ident.name
            if attribute.name in _INERT_ATTRIBUTES or first in _TOOLS:
                continue
            try:
                self._names.path(attribute.path, item.module, "macro")
            except Failure as failure:
                cause = root_cause(failure)
                is_unknown = isinstance(cause, NotInScope) and cause.role != "name"
                if is_unknown or isinstance(cause, UnreadableCrate):
                    raise Unsupported(
                        f"`#[{attribute.name}]` is a procedural macro, which rs2cu never runs",
                        attribute.span,
                        help="write out what it does, or keep it from the device with `cfg_attr`",
                    ) from None

    def check_destructor(self, adt: AdtDef) -> None:
        what = f"whether `{adt.name}` has a destructor"
        derives = {w: a for a in adt.node.attrs if a.name == "derive" for w in attribute_idents(a)}
        if "Copy" in derives:
            return
        for name, attribute in derives.items():
            if name.endswith("Drop"):
                raise _refusal(what, attribute.span, adt)
        for span, text in self._mentioning(adt):
            is_in_name = "drop" in text.split()[0].split("_")
            if is_in_name or any(" Drop for " in header for header, _ in _impls(text, adt)):
                raise _refusal(what, span, adt)

    def check_member(self, adt: AdtDef, member: str) -> None:
        for span, text in self._mentioning(adt):
            for header, impl in _impls(text, adt):
                if " for " not in header and re.search(f" (fn|const) {member} ", impl):
                    raise _refusal(f"which `{member}` is meant for `{adt.name}`", span, adt)

    def holds_kernel(self, call: Invocation, table: SymbolTable) -> bool:
        return has_kernel_mark(self._tokens(call, table))

    def _mentioning(self, adt: AdtDef) -> Iterator[tuple[Span, str]]:
        """Yield the unread code that names the type. Only its own crate can hold such impls."""
        for table in list(self._names.modules.loaded):
            if table.module.crate is adt.module.crate and (table.failed_calls or table.errors):
                lost = [(call.node.span, self._text(call, table)) for call in table.failed_calls]
                for error in table.errors:
                    line = error.span.file.line_text(error.line)
                    lost.append((error.span, _spaced(re.findall(r"\w+|\{", line))))
                yield from ((span, text) for span, text in lost if f" {adt.name} " in text)

    def _text(self, call: Invocation, table: SymbolTable) -> str:
        """Return the identifiers of a macro's name, its input and, if it resolves, its rules."""
        if call not in self._texts:
            name = call.node.path.segments[-1].ident.name
            self._texts[call] = _spaced([name, *_identifiers(self._tokens(call, table))])
        return self._texts[call]

    def _tokens(self, call: Invocation, table: SymbolTable) -> list[TokenTree]:
        try:
            macro = self._names.macros.find(call.node.path, table.module, call.position)
        except (Failure, Diagnostic):
            return [call.node.input]
        return [call.node.input, macro.node.rules]


def _impls(text: str, adt: AdtDef) -> Iterator[tuple[str, str]]:
    """Yield the header and text of each impl for `adt` or for a macro's metavariable."""
    for rest in text.split(" impl ")[1:]:
        impl = f" {rest} "
        header = re.split(r"(?<= )(?:\{|where) ", impl)[0]
        if f" {adt.name} " in header or " $ " in header:
            yield header, impl


def _identifiers(tokens: Sequence[TokenTree]) -> Iterator[str]:
    pending = list(reversed(tokens))
    while pending:
        token = pending.pop()
        if not isinstance(token, Token):
            yield from token.delimiter
            pending += reversed(token.tokens)
        elif token.kind == "ident" or token.text == "$":
            yield token.text


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "


def _refusal(what: str, span: Span, adt: AdtDef) -> Unsupported:
    notes = [Note(f"`{adt.name}` is defined here", adt.node.span)]
    message = f"cannot tell {what}, since this could not be expanded or read"
    return Unsupported(message, span.in_user_code(), notes=notes, help=_HELP)
