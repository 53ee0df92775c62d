"""Source decoding: from files and strings to `SourceFile`s, in any locale.

As in rustc, a byte-order mark is dropped, CRLF becomes LF and a shebang line is blanked. Input that
is not UTF-8 text raises a `CompileError` that names the path and the cause.
"""

from __future__ import annotations

import codecs
import re
from pathlib import Path

from rs2cu.errors import CompileError
from rs2cu.transpiler.base.disk import MAX_FILE_BYTES, contents
from rs2cu.transpiler.base.source import SourceFile

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_WIDE_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32"),
    (codecs.BOM_UTF32_BE, "UTF-32"),
    (codecs.BOM_UTF16_LE, "UTF-16"),
    (codecs.BOM_UTF16_BE, "UTF-16"),
)
_SHEBANG = re.compile(rb"#!(?!(?:\s|//[^\n]*\n|/\*(?s:.*?)\*/)*\[)[^\n]*")
_SAMPLE_BYTES = 4096


def read_bytes(path: Path) -> bytes:
    data = contents(path)
    if isinstance(data, str):
        raise CompileError(data, path=str(path))
    if len(data) > MAX_FILE_BYTES:
        raise CompileError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes", path=str(path))
    return data


def read_source(path: Path, *, is_library: bool = False) -> SourceFile:
    return SourceFile(str(path), _normalize(read_bytes(path), str(path)), is_library)


def read_text(path: Path) -> str:
    """Read a text file that is not Rust, such as a manifest."""
    data = read_bytes(path)
    _require_utf8(data, str(path))
    return data.decode("utf-8-sig")


def source_from_text(text: str, path: str = "<source>") -> SourceFile:
    return SourceFile(path, _normalize(text.encode(errors="surrogatepass"), path))


def _normalize(data: bytes, path: str) -> bytes:
    _require_utf8(data, path)
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    if b"\n" not in data and re.search(rb"//[^\r]*\r", data):
        message = f"{path} ends its lines with CR alone, so its comments never end; use LF or CRLF"
        raise CompileError(message, path=path, line=1, column=1)
    shebang = _SHEBANG.match(data)
    return data[shebang.end() :] if shebang else data


def _require_utf8(data: bytes, path: str) -> None:
    if encoding := _wide_encoding(data):
        message = f"{path} is encoded as {encoding}, but must be UTF-8"
        raise CompileError(message, path=path, line=1, column=1)
    try:
        data.decode()
    except UnicodeDecodeError as error:
        line, column = SourceFile(path, data).position(error.start)
        if b"\0" in data:
            message = f"{path} is a binary file, not Rust source in UTF-8"
        else:
            message = (
                f"{path}:{line}:{column}: byte 0x{data[error.start]:02X} is not valid UTF-8; "
                "if the file is in Latin-1 or another legacy encoding, save it as UTF-8"
            )
        raise CompileError(message, path=path, line=line, column=column) from None
    # A NUL is legal only in a comment or a literal, which one of these bytes must have opened.
    if b"\0" in data and not re.search(rb"[\"/']", data[: data.index(b"\0")]):
        message = f"{path} is a binary file, not Rust source in UTF-8"
        raise CompileError(message, path=path, line=1, column=1)


def _wide_encoding(data: bytes) -> str:
    for mark, name in _WIDE_MARKS:
        if data.startswith(mark):
            return name
    # Without a mark, mostly-ASCII UTF-16 has a NUL in every other byte.
    even, odd = data[0:_SAMPLE_BYTES:2], data[1:_SAMPLE_BYTES:2]
    for high, low in ((even, odd), (odd, even)):
        if high and high.count(0) > 0.7 * len(high) and 0 not in low:
            return "UTF-16"
    return ""
