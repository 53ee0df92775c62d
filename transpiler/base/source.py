"""Source files, and spans of their bytes."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate


@dataclass(slots=True, eq=False, repr=False)
class SourceFile:
    """A source file, in UTF-8 with `\\n` line ends. A library file is bundled with rs2cu.

    `edition` is that of the crate that parsed it, and 0 until then.
    """

    path: str
    data: bytes
    is_library: bool = False
    edition: int = 0
    _line_starts: list[int] = field(default_factory=list)

    def position(self, offset: int) -> tuple[int, int]:
        """Return the line and character column of a byte offset, both counted from 1."""
        if not self._line_starts:
            lengths = (len(line) + 1 for line in self.data.split(b"\n")[:-1])
            self._line_starts = list(accumulate(lengths, initial=0))
        number = bisect_right(self._line_starts, offset)
        before = self.data[self._line_starts[number - 1] : offset]
        return number, len(before.decode(errors="replace")) + 1

    def line_text(self, number: int) -> str:
        return self.data.split(b"\n")[number - 1].decode(errors="replace")

    def __repr__(self) -> str:
        return f"SourceFile({self.path!r})"


@dataclass(slots=True, eq=False, repr=False)
class Span:
    """A range of bytes. For text from a macro's body, `expansion` is the span of the call."""

    file: SourceFile
    start: int
    end: int
    expansion: Span | None = None

    @property
    def line(self) -> int:
        return self.file.position(self.start)[0]

    @property
    def text(self) -> str:
        return self.file.data[self.start : self.end].decode(errors="replace")

    def outermost(self) -> Span:
        """Return the outermost macro call, which is where Rust locates a panic."""
        span = self
        while span.expansion is not None:
            span = span.expansion
        return span

    def in_user_code(self) -> Span:
        """Return the nearest span outside the library's macros, where an error is shown."""
        span = self
        while span.file.is_library and span.expansion is not None:
            span = span.expansion
        return span

    def edition(self, of_crate: int) -> int:
        """Return the edition of this code. What a macro wrote keeps the edition of its crate."""
        span = self.in_user_code()
        return (span.file.edition or of_crate) if span.expansion else of_crate

    def __repr__(self) -> str:
        return f"{self.file.path}:{self.line}"
