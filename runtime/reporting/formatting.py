"""Rust's `format!`, on the host, for the values that a kernel panicked or printed with.

A struct or an enum is shown as `derive(Debug)` would show it. As in Rust, a spec's width and
precision apply to each number inside an aggregate, not to the whole.
"""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from rs2cu.runtime.reporting import float_digits
from rs2cu.runtime.reporting.decoding import Elements, Value, element_type
from rs2cu.typemap.abi.signature import Placeholder, Template
from rs2cu.typemap.types import CHAR, Array, Bool, Enum, Float, Int, Struct, Void

_RADIX_PREFIXES = {"x": "0x", "X": "0x", "b": "0b", "o": "0o"}
_ESCAPES = {"\0": "\\0", "\t": "\\t", "\n": "\\n", "\r": "\\r", "\\": "\\\\"}
_MAX_COUNT = 0xFFFF
"""The largest width or precision that Rust allows."""


def render(template: Template, values: Sequence[Value]) -> str:
    parts = []
    for part in template:
        if isinstance(part, str):
            parts.append(part)
            continue
        if part.width_argument is not None:
            part = replace(part, width=min(values[part.width_argument].bits(), _MAX_COUNT))
        if part.precision_argument is not None:
            part = replace(part, precision=min(values[part.precision_argument].bits(), _MAX_COUNT))
        parts.append(_show(values[part.argument], part))
    return "".join(parts)


def _show(value: Value, spec: Placeholder) -> str:
    type = value.type
    is_debug = spec.style.endswith("?")
    if spec.style.startswith("%"):
        return _printf(value, spec)
    if isinstance(value, Elements):
        if not (isinstance(type, Struct) and type.kind == "str"):
            return _list(value, spec, ["..."] * value.is_truncated)
        text = value.data.decode(errors="replace") + "..." * value.is_truncated
        return _quoted(text, '"') if is_debug else _text(text, spec)
    match type:
        case Int() if type is CHAR:
            code = value.bits()
            text = chr(code) if code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\ufffd"
            return _quoted(text, "'") if is_debug else _text(text, spec)
        case Int():
            return _integer(value, spec)
        case Float():
            return _float(value.real(), type, spec)
        case Bool():
            return _text("true" if value.bits() else "false", spec)
        case Void():
            return _text("()", spec)
        case Array():
            return _list(value, spec, [])
        case Struct(kind="union"):
            return f"{type.name} {{ .. }}"
        case Struct() | Enum() if element_type(type) is None:
            return _aggregate(value, spec)
    # The memory behind a pointer inside a value was not recorded, so only its address is shown.
    return _address(int.from_bytes(value.data[:8], "little"), spec)


def _printf(value: Value, spec: Placeholder) -> str:
    letter = spec.style[-1]
    number = value.real() if isinstance(value.type, Float) else value.integer()
    precision, alternate = spec.precision, spec.alternate and (number != 0 or letter in "fFeEgG")
    if alternate and letter == "o":
        precision, alternate = max(precision or 0, len(f"0{number:o}")), False
    flags = (
        "#" * alternate + "-" * (spec.align == "<") + "0" * (spec.zero and math.isfinite(number))
    )
    signs = "" if letter in "uxXo" else "+" * spec.plus + " " * (" " in spec.style)
    digits = "" if precision is None else f".{precision}"
    return f"%{flags}{signs}{spec.width or ''}{digits}{letter}" % number


def _integer(value: Value, spec: Placeholder) -> str:
    style = spec.style.removesuffix("?")
    if style == "p":
        return _address(value.bits(), spec)
    if style in _RADIX_PREFIXES:
        prefix = _RADIX_PREFIXES[style] if spec.alternate else ""
        return _number("+" * spec.plus + prefix, format(value.bits(), style), spec)
    number = value.integer()
    digits = _exponential(abs(number), style, spec.precision) if style else str(abs(number))
    return _number("-" if number < 0 else "+" * spec.plus, digits, spec)


def _exponential(number: int, letter: str, precision: int | None) -> str:
    if precision is None:
        digits = str(number).rstrip("0") or "0"
    else:
        number = round(number, precision + 1 - len(str(number)))
        digits = str(number).ljust(precision + 1, "0")[: precision + 1]
    return float_digits.scientific(digits, len(str(number)) - 1, letter)


def _float(number: float, type: Float, spec: Placeholder) -> str:
    style = "?" if spec.style.endswith("?") else spec.style
    sign = "-" if math.copysign(1, number) < 0 else "+" * spec.plus
    digits = float_digits.magnitude(abs(number), type, style, spec.precision)
    return _number("" if math.isnan(number) else sign, digits, spec)


def _address(address: int, spec: Placeholder) -> str:
    if spec.alternate:
        spec = replace(spec, zero=True, width=spec.width or 18)
    return _number("+" * spec.plus + "0x", f"{address:x}", spec)


def _number(lead: str, digits: str, spec: Placeholder) -> str:
    if spec.zero:
        return lead + digits.rjust((spec.width or 0) - len(lead), "0")
    return _padded(lead + digits, spec, ">")


def _text(text: str, spec: Placeholder) -> str:
    return _padded(text[: spec.precision], spec, "<")


def _padded(text: str, spec: Placeholder, default: str) -> str:
    room = max(0, (spec.width or 0) - len(text))
    before = {"<": 0, "^": room // 2, ">": room}[spec.align or default]
    return spec.fill * before + text + spec.fill * (room - before)


def _quoted(text: str, quote: str) -> str:
    def escaped(char: str) -> str:
        if char == quote:
            return "\\" + char
        is_visible = char.isprintable() and unicodedata.category(char) not in ("Mn", "Me")
        return _ESCAPES.get(char, char if is_visible else f"\\u{{{ord(char):x}}}")

    return quote + "".join(map(escaped, text)) + quote


def _list(value: Value, spec: Placeholder, ending: list[str]) -> str:
    return _group("[", [_show(item, spec) for item in value.items()] + ending, "]", spec)


def _aggregate(value: Value, spec: Placeholder) -> str:
    name, members = value.members()
    if not members:
        return name
    if not members[0][0].isdigit():
        fields = [f"{field}: {_show(member, spec)}" for field, member in members]
        return _group(f"{name} {{", fields, "}", spec, margin=" ")
    items = [_show(member, spec) for _, member in members]
    if isinstance(value.type, Struct) and value.type.kind == "tuple":
        return _group("(", items, ",)" if len(items) == 1 and not spec.alternate else ")", spec)
    return _group(f"{name}(", items, ")", spec)


def _group(
    opening: str, items: list[str], closing: str, spec: Placeholder, margin: str = ""
) -> str:
    if not (spec.alternate and items):
        return f"{opening}{margin}{', '.join(items)}{margin}{closing}"
    lines = "".join("\n    " + item.replace("\n", "\n    ") + "," for item in items)
    return f"{opening}{lines}\n{closing}"
