"""Inline PTX that refers to memory which a `global_asm!` declares.

That macro is never expanded. Its one common use, to reach dynamic shared memory, is recognised
instead, so that the launch knows of the memory and the CPU can run the kernel.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from rs2cu.transpiler.base.diagnostics import Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.lower.builder import Builder

_CALL = re.compile(
    rb"^(?:[^\n/]*[;{}\]])?\s*[\w:]*global_asm!\s*[({\[](.*?)\"#*,?\s*[)}\]]",
    re.MULTILINE | re.DOTALL,
)
_DECLARATION = re.compile(
    r"(?P<extern>\.extern\s+)?\.(?P<space>shared|global|const)\s+(?:\.align\s+(?P<align>\d+)\s+)?"
    r"\.\w+\s+(?P<name>\w+)\s*(?P<unsized>\[\s*\])?"
)


def dynamic_shared_address(b: Builder, template: str, operands: str, span: Span) -> ir.Expr | None:
    """The address that the statement gives, or None if it names no such memory."""
    words = set(re.findall(r"(?<![.%\w])\w+", template))
    named = [each for each in _declarations(b) if each["name"] in words]
    if not named:
        return None
    name = named[0]["name"]
    is_dynamic = all(d["extern"] and d["space"] == "shared" and d["unsized"] for d in named)
    takes_address = re.fullmatch(rf"\s*cvta\.shared\.u64\s+%0\s*,\s*{name}\s*;\s*", template)
    if not (is_dynamic and takes_address and operands == "=reg64"):
        raise Unsupported(
            f"this use of `{name}`, which `global_asm!` declares, is not supported",
            span,
            help="only `cvta.shared.u64` of an `.extern .shared` array works; "
            "declare other memory in Rust",
        )
    return b.unit.dynamic_shared(max(int(each["align"] or 1) for each in named))


def _declarations(b: Builder) -> Iterator[re.Match[str]]:
    for file in b.items.resolver.files:
        if b"global_asm!" in file.data:
            for text in _CALL.findall(file.data):
                yield from _DECLARATION.finditer(text.decode(errors="replace"))
