"""The parser of format strings: `{name:fill<+#0width$.precision$x?}`."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import count

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.typemap.abi.signature import Placeholder

_MAX_COUNT = 0xFFFF
_ARGUMENT = r"(?:[0-9]+|[^\W\d]\w*)"
_PIECE = re.compile(
    rf"""(?P<text> [^{{}}]+ ) | (?P<escaped> \{{\{{ | \}}\}} )
    | \{{ \s* (?P<argument> {_ARGUMENT} )? \s*
      (?: : (?: (?P<fill> . )? (?P<align> [<^>] ) | \s* )
          (?P<sign> [-+] )? (?P<alternate> \# )? (?P<zero> 0 (?!\$) )?
          (?: (?P<width_argument> {_ARGUMENT} ) \$ | (?P<width> [0-9]+ ) )?
          (?: \. (?: (?P<precision_argument> {_ARGUMENT} ) \$ | (?P<precision> [0-9]+ | \* ) )? )?
          (?P<style> [xX]? \? | \w* )
      )? \s* \}}""",
    re.VERBOSE | re.DOTALL,
)
_STYLES = ("", "?", "x", "X", "b", "o", "e", "E", "p", "x?", "X?")


def parse_format(
    text: str, span: Span, number: Callable[[int | str], int]
) -> list[str | Placeholder]:
    """Split into text and placeholders. `number` maps a position or name to an argument index."""
    pieces: list[str | Placeholder] = []
    positions = count()

    def argument(written: str | None) -> int:
        if written is None:
            return number(next(positions))
        return number(amount(written) if written.isascii() and written.isdigit() else written)

    def amount(digits: str) -> int:
        if len(digits) > 20 or int(digits) > _MAX_COUNT:
            raise SourceError(f"invalid format string: {digits} is more than {_MAX_COUNT}", span)
        return int(digits)

    at = 0
    while at < len(text):
        match = _PIECE.match(text, at)
        if match is None:
            raise _malformed(text[at:], span)
        at = match.end()
        if match["text"] or match["escaped"]:
            pieces.append(match["text"] or match["escaped"][0])
            continue
        if (style := match["style"] or "") not in _STYLES:
            raise SourceError(f"unknown format trait `{style}`", span)
        # `.*` takes the next argument before the value does.
        precision, by_argument = match["precision"], match["precision_argument"]
        precision_argument = argument(None) if precision == "*" else None
        pieces.append(
            Placeholder(
                argument=argument(match["argument"]),
                style=style,
                fill=match["fill"] or " ",
                align=match["align"] or "",
                plus=match["sign"] == "+",
                alternate=bool(match["alternate"]),
                zero=bool(match["zero"]),
                width=amount(match["width"]) if match["width"] else None,
                precision=amount(precision) if precision and precision != "*" else None,
                precision_argument=argument(by_argument) if by_argument else precision_argument,
                width_argument=argument(name) if (name := match["width_argument"]) else None,
            )
        )
    return pieces


def _malformed(rest: str, span: Span) -> SourceError:
    help = f"to print `{rest[0]}`, write `{rest[0] * 2}`"
    if rest[0] == "}":
        return SourceError("invalid format string: unmatched `}` found", span, help=help)
    if "}" not in rest:
        return SourceError("invalid format string: expected `}`, but it ended", span, help=help)
    placeholder = rest[: rest.index("}") + 1]
    help = "a placeholder holds a position or a plain name; pass anything else as an argument"
    return SourceError(f"invalid format string: cannot read `{placeholder}`", span, help=help)
