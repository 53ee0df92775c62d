"""Writes the figures of a run into docs/reference/performance.md, and draws its plot.

The page holds each section between `<!-- NAME figures -->` and `<!-- end -->`. A section that the
run did not measure stays as it is, and so does all the prose.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks import ROOT, tables
from benchmarks.tables import Panel, Section

PAGE = ROOT / "docs" / "reference" / "performance.md"

_END = "<!-- end -->"
_TICKS = (0.25, 0.5, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10)


def write(sections: Mapping[str, Section]) -> None:
    text = PAGE.read_text(encoding="utf-8")
    for name, section in sections.items():
        if section.paragraphs:
            start = f"<!-- {name} figures -->\n"
            first = text.index(start) + len(start)
            body = tables.paragraphs([*section.paragraphs, tables.verdicts(section.targets)])
            text = f"{text[:first]}\n{body}\n{text[text.index(_END, first) :]}"
    PAGE.write_text(text, encoding="utf-8")
    if panels := [panel for section in sections.values() for panel in section.panels]:
        draw(panels, PAGE.with_suffix(".svg"))


def draw(panels: Sequence[Panel], path: Path) -> None:
    """Plot the ratios on a logarithmic axis, so that double and half look alike."""
    import matplotlib
    from matplotlib.figure import Figure

    names = list(dict.fromkeys(name for panel in panels for name in panel.launched))
    ratios = [x for panel in panels for x in (*panel.launched.values(), *panel.general.values())]
    # Text stays text, which keeps the file small, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rs2cu", "font.size": 9}):
        figure = Figure((1.2 + 3.2 * len(panels), 1.3 + 0.22 * len(names)), layout="constrained")
        row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
        for axes, panel in zip(row, panels, strict=True):
            axes.axvline(1, color="black", linewidth=0.8)
            axes.axvline(panel.bound, color="grey", linewidth=0.8, linestyle="--", label="target")
            for label, series, style in (
                ("general build", panel.general, {"s": 55, "fc": "white", "ec": "#d9822b"}),
                ("as launched", panel.launched, {"s": 22, "fc": "#1f5fa8"}),
            ):
                places = [names.index(name) for name in series]
                axes.scatter([*series.values()], places, label=label, zorder=3, **style)
            axes.set(title=panel.title, xscale="log", xlabel="over hand-written CUDA")
            axes.set_xticks(_TICKS, [f"{tick:g}" for tick in _TICKS])
            axes.set_xlim(min(*ratios, 0.8) / 1.08, max(*ratios, 1.25) * 1.08)
            axes.set_yticks(range(len(names)), names)
            axes.set_ylim(len(names) - 0.5, -0.5)
            axes.minorticks_off()
            axes.tick_params(length=0)
            axes.grid(axis="y", color="#e4e4e4")
            axes.set_frame_on(False)
        key = row[0].get_legend_handles_labels()
        figure.legend(*key, loc="outside lower center", ncols=3, frameon=False, reverse=True)
        figure.savefig(path, metadata={"Date": None, "Creator": None})
