"""Parsing of literal tokens into their values."""

from __future__ import annotations

import re

from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.syntax import ast

INT_SUFFIXES = frozenset(
    sign + width for sign in "iu" for width in ("8", "16", "32", "64", "128", "size")
)
FLOAT_SUFFIXES = frozenset(("f16", "f32", "f64", "f128"))

NUMBER_TYPES = INT_SUFFIXES | FLOAT_SUFFIXES

_MAX_DIGITS = 128
_RADIXES = {"0x": 16, "0o": 8, "0b": 2}
_PREFIXED = re.compile(r"0x([0-9a-fA-F_]*)(.*)|0[ob]([0-9_]*)(.*)")
_DECIMAL = re.compile(r"([0-9_]+)((?:\.[0-9_]*)?(?:[eE][+-]?_*[0-9][0-9_]*)?)(.*)")
_QUOTED = re.compile(r"([bc]?)(r?)(#*)([\"'])(.*)\4\3(.*)", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u\{([0-9a-fA-F][0-9a-fA-F_]*)\}|(\n[ \t\n\r]*)|(.))")
_SIMPLE_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "\\": "\\", "'": "'", '"': '"'}


def quote(text: str) -> str:
    """Return the string literal whose value is `text`."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def parse_literal(text: str, span: Span) -> ast.Lit:
    if text[0].isdigit():
        return _number(text, span)
    match = _QUOTED.fullmatch(text)
    assert match is not None, text
    prefix, raw, _, mark, body, suffix = match.groups()
    if suffix:
        raise SourceError(f"invalid suffix `{suffix}` on a string or character literal", span)
    if prefix == "c":
        return _c_string(body, bool(raw), span)
    is_bytes = prefix == "b"
    if is_bytes and not body.isascii():
        raise SourceError("non-ASCII character in a byte literal", span)
    value = body if raw else _ESCAPE.sub(lambda escape: _unescape(escape, is_bytes, span), body)
    if mark == '"':
        if is_bytes:
            return ast.Lit(span, "bytes", value.encode("latin-1"))
        return ast.Lit(span, "str", value.encode())
    if len(value) != 1:
        raise SourceError("a character literal must hold one character", span)
    return ast.Lit(span, "int", ord(value), "u8") if is_bytes else ast.Lit(span, "char", ord(value))


def refused(span: Span, what: str, workaround: str) -> ast.Refused:
    return ast.Refused(
        span, Unsupported(f"{what} cannot be used in a kernel", span, help=workaround)
    )


def _number(text: str, span: Span) -> ast.Lit:
    if len(text) < 20 and text.isascii() and text.isdigit():
        return ast.Lit(span, "int", int(text))
    radix = _RADIXES.get(text[:2], 10)
    if match := _PREFIXED.fullmatch(text):
        digits, suffix = match.group(1, 2) if radix == 16 else match.group(3, 4)
    else:
        match = _DECIMAL.fullmatch(text)
        assert match is not None, text
        digits, fraction, suffix = match.groups()
        if suffix in FLOAT_SUFFIXES or (fraction and not suffix):
            return ast.Lit(span, "float", (digits + fraction).replace("_", ""), suffix)
        if fraction:
            raise SourceError(f"invalid suffix `{suffix}` for float literal", span)
    if suffix and suffix not in INT_SUFFIXES:
        raise SourceError(f"invalid suffix `{suffix}` for number literal", span)
    digits = digits.replace("_", "")
    if not digits or any(int(digit, 16) >= radix for digit in set(digits)):
        raise SourceError(f"invalid digits for a base {radix} literal", span)
    digits = digits.lstrip("0") or "0"
    if len(digits) > _MAX_DIGITS or (value := int(digits, radix)) >> 128:
        raise SourceError("integer literal is too large", span)
    return ast.Lit(span, "int", value, suffix)


def _c_string(body: str, is_raw: bool, span: Span) -> ast.Lit:
    """Parse a C string, in which a hex escape is one byte and any other character is UTF-8."""

    def unescape(escape: re.Match[str]) -> str:
        if escape[1]:
            return bytes.fromhex(escape[1]).decode(errors="surrogateescape")
        return _unescape(escape, False, span)

    value = (body if is_raw else _ESCAPE.sub(unescape, body)).encode(errors="surrogateescape")
    if 0 in value:
        raise SourceError("null characters in C string literals are not supported", span)
    return ast.Lit(span, "c_str", value + b"\0")


def _unescape(escape: re.Match[str], is_bytes: bool, span: Span) -> str:
    byte, code_point, line_break, letter = escape.groups()
    if byte and (is_bytes or int(byte, 16) < 0x80):
        return chr(int(byte, 16))
    if code_point and not is_bytes:
        code = int(code_point.replace("_", ""), 16)
        if code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
            return chr(code)
    if line_break:
        return ""
    if letter in _SIMPLE_ESCAPES:
        return _SIMPLE_ESCAPES[letter]
    raise SourceError(f"invalid character escape `{escape[0]}`", span)
