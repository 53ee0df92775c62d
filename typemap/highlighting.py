"""Syntax highlighting of CUDA for notebooks and terminals, if Pygments is installed."""

from __future__ import annotations

from typing import Any


class CudaText(str):
    """A `str` that IPython displays as highlighted CUDA."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        import html

        coloured = _highlighted(self, "html", noclasses=True, nobackground=True)
        return coloured or f"<pre>{html.escape(self)}</pre>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(for_terminal(self))


def for_terminal(cuda: str) -> str:
    return _highlighted(cuda, "terminal") or cuda


def _highlighted(cuda: str, formatter: str, **options: object) -> str | None:
    try:
        from pygments import formatters, highlight, lexers
    except ImportError:
        return None
    lexer = lexers.get_lexer_by_name("cuda")
    return str(highlight(cuda, lexer, formatters.get_formatter_by_name(formatter, **options)))
