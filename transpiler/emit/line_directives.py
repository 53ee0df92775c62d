"""`#line` directives, which let profilers and debuggers show Rust lines."""

from __future__ import annotations

import os
from collections.abc import Iterable

from rs2cu.transpiler.base import disk
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.emit.text import string_literal

_DIRECTIVE = "#line "


def directive(span: Span) -> str:
    """Return the directive for `span`. Its path is absolute, as a profiler may run anywhere."""
    span = span.in_user_code()
    path = span.file.path if span.file.path.startswith("<") else disk.absolute(span.file.path)
    # NVRTC copies the name into PTX, where a quote or a control character would end it.
    plain = "".join(
        c if c.isprintable() and c not in '"\\' else "_" for c in path.replace(os.sep, "/")
    )
    return f"{_DIRECTIVE}{span.line} {string_literal(plain.encode())}"


def before_each_line(lines: Iterable[str]) -> list[str]:
    """Repeat each directive, so that all lines of a wrapped statement map to one Rust line."""
    marked: list[str] = []
    current = None
    for line in lines:
        code = line.lstrip()
        if code.startswith(_DIRECTIVE):
            current = code
        elif current is None or code.startswith(("//", "#")):
            marked.append(line)
        else:
            marked += [current, line]
    return marked
