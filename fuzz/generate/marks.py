"""Program text in which the parts that the shrinker may replace are marked.

A marked part is OPEN, its plainest replacement, THEN, its text and CLOSE. Parts nest. Since the
marks are characters of the text, the generator builds programs with f-strings and needs no tree.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

_OPEN, _THEN, _CLOSE = "\x01", "\x02", "\x03"
_MARK = re.compile(f"{_OPEN}([^{_THEN}]*){_THEN}|{_CLOSE}")


@dataclass(frozen=True, slots=True)
class Part:
    start: int
    end: int
    replacement: str


def mark(text: str, replacement: str = "") -> str:
    return f"{_OPEN}{replacement}{_THEN}{text}{_CLOSE}"


def render(marked: str) -> str:
    """Takes the marks out, and indents."""
    lines, depth = [], 0
    for line in filter(None, _MARK.sub("", marked).splitlines()):
        lines.append("    " * (depth - line.startswith("}")) + line + "\n")
        depth += line.endswith("{") - line.startswith("}")
    return "".join(lines)


def parts(marked: str) -> list[Part]:
    """In order of their starts, so a part comes before those inside it."""
    found: list[Part] = []
    unclosed: list[re.Match[str]] = []
    for token in _MARK.finditer(marked):
        if token[0] == _CLOSE:
            opening = unclosed.pop()
            found.append(Part(opening.start(), token.end(), opening[1]))
        else:
            unclosed.append(token)
    return sorted(found, key=lambda part: part.start)


def simplifications(marked: str, index: int) -> Iterator[str]:
    """The text with one part replaced, or giving way to a part of the same sort inside it."""
    part, *later = parts(marked)[index:]
    before, after = marked[: part.start], marked[part.end :]
    yield before + part.replacement + after
    for inner in later:
        if inner.end < part.end and inner.replacement == part.replacement:
            yield before + marked[inner.start : inner.end] + after


def outermost(marked: str) -> list[int]:
    """The positions in `parts` of those that no other contains."""
    positions, end = [], 0
    for position, part in enumerate(parts(marked)):
        if part.start >= end:
            positions.append(position)
            end = part.end
    return positions
