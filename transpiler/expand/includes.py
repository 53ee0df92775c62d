"""File access for `include!`, `include_str!` and `include_bytes!`.

A path is relative to the file that holds the outermost macro call, as in rustc.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from rs2cu.errors import CompileError
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.reading import read_bytes, read_source
from rs2cu.transpiler.base.source import SourceFile, Span
from rs2cu.transpiler.syntax.lexer import tokenize
from rs2cu.transpiler.syntax.tokens import TokenTree

_CALL = re.compile(rb'\binclude(?:_str|_bytes)?!\s*[(\[{]\s*r?#*"([^"\n]+)"')


def included_paths(file: Path, text: bytes) -> list[Path]:
    """Return the files that the text of `file` seems to include by a literal name."""
    return [file.parent / os.fsdecode(name) for name in _CALL.findall(text)]


class Includes:
    def __init__(self, edition: int) -> None:
        self._edition = edition
        self.files: list[SourceFile] = []
        self._included_by: dict[SourceFile, SourceFile] = {}

    def _record(self, file: SourceFile) -> None:
        if all(known.path != file.path for known in self.files):
            self.files.append(file)

    def tokens(self, name: str, call: Span) -> list[TokenTree]:
        path = _beside(call, name)
        try:
            file = read_source(path)
        except CompileError as error:
            raise SourceError(error.message, call) from None
        includer: SourceFile | None = call.outermost().file
        self._included_by[file] = call.outermost().file
        while includer is not None:
            if disk.real(includer.path) == disk.real(path):
                raise SourceError(f"{path} includes itself", call)
            includer = self._included_by.get(includer)
        self._record(file)
        file.edition = self._edition
        return tokenize(file)

    def data(self, name: str, call: Span) -> bytes:
        path = _beside(call, name)
        try:
            data = read_bytes(path)
        except CompileError as error:
            raise SourceError(error.message, call) from None
        self._record(SourceFile(str(path), data))
        return data

    def text(self, name: str, call: Span) -> str:
        try:
            return self.data(name, call).decode()
        except UnicodeDecodeError:
            help = "read it with `include_bytes!`"
            raise SourceError(f"{_beside(call, name)} is not UTF-8", call, help=help) from None


def _beside(call: Span, name: str) -> Path:
    return Path(call.outermost().file.path).parent / name
