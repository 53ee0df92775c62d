"""Measurements as Markdown tables. In every row, the hand-written kernel's figure comes first."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import geometric_mean

from benchmarks.sass import Listing
from rs2cu.runtime.nvrtc import Compiled

COLUMNS = ("hand-written", "checks off", "checks on")


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def ratios(figures: Mapping[str, Sequence[float]], spec: str) -> str:
    """Each figure, its ratio to the hand-written one, and the geometric means of the ratios."""
    over = {name: [ours / row[0] for ours in row[1:]] for name, row in figures.items()}
    rows = [
        [name, *(format(figure, spec) for figure in row), *(f"{r:.2f}" for r in over[name])]
        for name, row in figures.items()
    ]
    means = [f"**{geometric_mean(column):.2f}**" for column in zip(*over.values(), strict=True)]
    header = ["kernel", *COLUMNS, "off / hand-written", "on / hand-written"]
    return table(header, [*rows, ["geometric mean", *[""] * len(COLUMNS), *means]])


def load_widths(listings: Mapping[str, Sequence[Listing]]) -> str:
    rows = [
        [name, *(", ".join(map(str, each.load_widths())) for each in row)]
        for name, row in listings.items()
    ]
    return table(["kernel", *COLUMNS], rows)


def bandwidth(rates: Mapping[str, Sequence[float]], copy: float) -> str:
    rows = [
        [name, *(f"{rate:.0f} ({rate / copy:.0%})" for rate in row)] for name, row in rates.items()
    ]
    return table(["kernel", *COLUMNS], rows)


def resources(builds: Mapping[str, Sequence[Compiled]]) -> str:
    rows = [
        [name, *(f"{each.registers} / {each.spill_bytes} / {each.stack_bytes}" for each in row)]
        for name, row in builds.items()
    ]
    return table(["kernel", *COLUMNS], rows)
