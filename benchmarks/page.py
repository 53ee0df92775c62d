"""Puts the figures of a run into docs/performance.md, and draws its plot.

The page holds each part between `<!-- NAME figures -->` and `<!-- end -->`. A part that the run did
not measure stays as it is, and so does all the prose.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks import report
from benchmarks.report import Panel, Part
from benchmarks.workloads import ROOT

PAGE = ROOT / "docs" / "performance.md"

_END = "<!-- end -->"
_WITHIN, _ABOVE = "#3b6ea5", "#d9822b"


def write(parts: Mapping[str, Part]) -> None:
    text = PAGE.read_text(encoding="utf-8")
    for name, part in parts.items():
        if part.paragraphs:
            start = f"<!-- {name} figures -->\n"
            first = text.index(start) + len(start)
            body = report.paragraphs([*part.paragraphs, report.verdicts(part.targets)])
            text = f"{text[:first]}\n{body}\n{text[text.index(_END, first) :]}"
    PAGE.write_text(text, encoding="utf-8")
    if panels := [panel for part in parts.values() for panel in part.panels]:
        draw(panels, PAGE.with_suffix(".svg"))


def draw(panels: Sequence[Panel], path: Path) -> None:
    """Bars grow from 1 on a logarithmic axis, so that twice as much and half as much look alike."""
    import matplotlib
    from matplotlib.figure import Figure

    names = list(dict.fromkeys(name for panel in panels for name in panel.ratios))
    ratios = [ratio for panel in panels for ratio in panel.ratios.values()]
    # Text stays text, which keeps the file small, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rs2cu", "font.size": 9}):
        figure = Figure((1.2 + 3 * len(panels), 1 + 0.24 * len(names)), layout="constrained")
        row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
        for axes, panel in zip(row, panels, strict=True):
            for name, ratio in panel.ratios.items():
                place, colour = names.index(name), _ABOVE if ratio > panel.bound else _WITHIN
                axes.barh(place, ratio - 1, 0.65, left=1, color=colour)
                where = (max(ratio, panel.bound), place)
                axes.annotate(
                    f"{ratio:.2f}", where, (4, 0), textcoords="offset points", va="center"
                )
            axes.axvline(1, color="black", linewidth=0.8)
            axes.axvline(panel.bound, color="grey", linewidth=0.8, linestyle="--")
            axes.set_title(panel.title)
            axes.set_xscale("log")
            axes.set_xticks([])
            axes.minorticks_off()
            axes.set_xlim(min(*ratios, 0.9) / 1.05, max(*ratios, 1.2) ** 1.3)
            axes.set_xlabel(f"over hand-written CUDA (dashes: {panel.bound:.2f})")
            axes.set_yticks(range(len(names)), names)
            axes.set_ylim(len(names) - 0.5, -0.5)
            axes.tick_params(length=0)
            axes.set_frame_on(False)
        figure.savefig(path, metadata={"Date": None, "Creator": None})
