"""The results of a benchmark as Markdown tables, with a verdict on each target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

Figures = Mapping[str, Sequence[float]]
"""For each kernel: the hand-written one's figure, ours with checks off, and with checks on."""

OFF, ON = 1, 2


@dataclass(frozen=True, slots=True)
class Target:
    """A goal and its result. If it was not measured, `is_met` is None and `found` says why."""

    measure: str
    wanted: str
    found: str
    is_met: bool | None = None

    @classmethod
    def bounded(cls, measure: str, wanted: str, ratio: float | None, detail: str = "") -> Target:
        """Judge a ratio against `wanted`, which is "at most X" or "at least X"."""
        if ratio is None:
            return cls(measure, wanted, detail)
        _, side, bound = wanted.replace(",", "").split()
        is_met = {"most": ratio <= float(bound), "least": ratio >= float(bound)}[side]
        shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.2f}"
        if not is_met and shown == f"{float(bound):.2f}":
            shown = f"{ratio:.4f}"
        return cls(measure, wanted, f"{shown} ({detail})" if detail else shown, is_met)


@dataclass(frozen=True, slots=True)
class Panel:
    """One panel of the plot: the bound that a target sets, and ratios to hand-written CUDA."""

    title: str
    bound: float
    launched: Mapping[str, float]
    general: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Section:
    """One generated section of the performance page. It has no paragraphs if nothing was run."""

    targets: Sequence[Target]
    paragraphs: Sequence[str] = ()
    panels: Sequence[Panel] = ()


def table(header: Sequence[str], rows: Sequence[Sequence[str]], align: str = "--:") -> str:
    rule = ["---", *[align] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def paragraphs(texts: Sequence[str]) -> str:
    return "\n".join(f"{text.rstrip()}\n" for text in texts)


def verdicts(targets: Sequence[Target]) -> str:
    words = {True: "met", False: "**missed**", None: "not measured"}
    rows = [[each.measure, each.wanted, each.found, words[each.is_met]] for each in targets]
    return table(["Measure", "Target", "Found", "Verdict"], rows, "---")


def ratios(figures: Figures, column: int) -> dict[str, float]:
    return {name: row[column] / row[0] for name, row in figures.items()}


def mean(figures: Figures, column: int) -> float | None:
    return geometric_mean(ratios(figures, column).values()) if figures else None


def above(figures: Figures, column: int, bound: float) -> str:
    """Name the kernels whose own ratio is over the bound, which a mean would hide."""
    names = [name for name, ratio in ratios(figures, column).items() if ratio > bound]
    return f"above {bound:.2f}: {', '.join(f'`{name}`' for name in names) or 'none'}"


def ratio_cells(figures: Figures, name: str) -> list[str]:
    """Return the ratios with checks off and on, which are empty for a kernel without figures."""
    return [f"{ratios(figures, c)[name]:.2f}" if name in figures else "" for c in (OFF, ON)]


def mean_cells(figures: Figures) -> list[str]:
    return [f"{mean(figures, column):.2f}" if figures else "" for column in (OFF, ON)]
