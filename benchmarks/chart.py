"""Draws the headline ratios of the recorded results as one SVG.

A benchmark names its headline figures in two optional dictionaries from a figure to its label:
`SPEED_UPS` for a baseline's time over ours, and `COSTS` for ours over a baseline's.
"""

import io
from collections.abc import Mapping
from importlib import import_module

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.common import Figures

_PANELS = {
    "SPEED_UPS": ("Times faster than the baseline: more is better", "#1a9ba6"),
    "COSTS": ("Times the baseline's cost: less is better", "#e8590c"),
}
_INK = "#1f2328"
# Outlines need no font, a fixed salt gives fixed ids, and its own white suits a dark page too.
_STYLE = {"svg.hashsalt": "lap", "font.size": 9, "text.parse_math": False, "text.color": _INK}


def draw(results: Mapping[str, Figures]) -> str:
    """`results` holds each benchmark's figures, by its name."""
    panels = {kind: _headlines(results, kind) for kind in _PANELS}
    sizes = [max(1, len(bars)) for bars in panels.values()]
    ratios = [1, *(ratio for bars in panels.values() for _, ratio in bars)]
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((8, 1 + 0.26 * sum(sizes)), layout="constrained")
        grid = figure.add_gridspec(len(sizes), height_ratios=sizes)
        for place, (kind, bars) in enumerate(panels.items()):
            axes = figure.add_subplot(grid[place])
            axes.set(xscale="log", xlim=(min(ratios) / 1.6, max(ratios) * 1.8))
            _draw_bars(axes, bars, *_PANELS[kind])
        file = io.StringIO()
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


def _headlines(results: Mapping[str, Figures], kind: str) -> list[tuple[str, float]]:
    return [
        (label, figures[key])
        for name, figures in results.items()
        for key, label in getattr(import_module(f"benchmarks.{name}"), kind, {}).items()
        if key in figures
    ]


def _draw_bars(axes: Axes, bars: list[tuple[str, float]], title: str, colour: str) -> None:
    """Bars start at the baseline, which is 1."""
    rows, ratios = range(len(bars)), [ratio for _, ratio in bars]
    drawn = axes.barh(rows, [ratio - 1 for ratio in ratios], 0.7, left=1, color=colour)
    axes.bar_label(drawn, [f"{ratio:.{0 if ratio >= 20 else 1}f}×" for ratio in ratios], padding=3)
    axes.axvline(1, color=_INK, lw=0.8)
    axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
    axes.set_yticks(rows, [label for label, _ in bars])
    axes.set_ylim(len(bars) - 0.4, -0.6)
    axes.tick_params(length=0, labelcolor=_INK)
    axes.xaxis.set_visible(False)
    axes.spines[:].set_visible(False)
