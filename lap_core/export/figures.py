"""The paper's figures as SVG. Matplotlib draws them, since Plotly would need a browser to."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lap_core.evaluation.summary import found_against_alarms, rates_shown
from lap_core.library.explanation import Explanation
from lap_core.timeline import Timeline
from lap_core.wording import counted
from lap_core.workspace.records import Json

_TEAL, _TRUTH = "#0e7c86", "#e8590c"
_FORECASTS = ("auc", "All frames", _TEAL), ("onset_auc", "Onset", _TRUTH)
_MAX_COLUMNS, _MAX_PROMPTS = 1_500, 15
# Text stays text: it is neither drawn as outlines nor read as a formula.
_STYLE = {"svg.fonttype": "none", "text.parse_math": False, "font.size": 9, "svg.hashsalt": "lap"}
_styling = threading.Lock()  # Matplotlib's style belongs to the whole process


def video_figures(found: Explanation) -> dict[str, str]:
    """The score curve (LAP Figure 4) and Ψ (Figure 3), by name."""
    figures: dict[str, str] = {}
    with _drawing(figures, "score", 9, 2.4) as axes:
        scores = _shrunk(found.scores.timeline)
        axes.stairs(scores.values, scores.spans.seconds, baseline=None, color=_TEAL, label="Score")
        axes.axhline(found.threshold, color="grey", dashes=(4, 3), lw=0.8, label="Threshold")
        if (truth := found.truth) and truth.values.any():
            edges = truth.spans.seconds
            axes.stairs(
                truth.values * 1.0, edges, fill=True, color=_TRUTH, alpha=0.18, label="Truth"
            )
        axes.set(xlim=(0, found.clock.duration_s), ylim=(0, 1), xlabel="Seconds", ylabel="Score")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False)
    if found.psi:
        psi = _shrunk(found.psi)
        rows = np.argsort(-psi.values.max(axis=0), kind="stable")[:_MAX_PROMPTS]
        with _drawing(figures, "psi", 9, 0.9 + 0.2 * len(rows)) as axes:
            grid = psi.spans.seconds, np.arange(len(rows) + 1), psi.values.T[rows].astype(float)
            mesh = axes.pcolormesh(*grid, cmap="YlOrRd", vmin=0, vmax=1, rasterized=True)
            texts = [found.scorer.prompts.dictionary.texts[row][:60] for row in rows]
            axes.set_yticks(np.arange(len(rows)) + 0.5, texts)
            axes.set(ylim=(len(rows), 0), xlabel="Seconds")
            axes.figure.colorbar(mesh, label="Prompt match (Ψ)", pad=0.01)
    return figures


def evaluation_figures(result: Json) -> dict[str, str]:
    """Draw an evaluation's events, ROC and PR curves, classes (LAP Figure 6) and anticipation."""
    figures: dict[str, str] = {}
    if (events := result.get("events")) and events["incidents"] and events["normal_hours"]:
        with _drawing(figures, "events", 7.2, 3) as axes:
            axes.step(*found_against_alarms(events), where="post", color=_TEAL)
            in_use = events["false_alarms_per_hour"], events["found"] / events["incidents"]
            axes.plot(*in_use, "o", color=_TRUTH, label="The threshold in use")
            axes.set(xlim=rates_shown(events), ylim=(0, 1.02))
            axes.set(xlabel="False alarms an hour", ylabel="Share of incidents found")
            axes.legend(loc="lower right", frameon=False)
    curves = result["diagnosis"]
    if curves["recall"]:
        with _drawing(figures, "roc", 3.6, 3.4) as axes:
            axes.plot([0, *curves["false_positive_rate"]], [0, *curves["recall"]], color=_TEAL)
            axes.plot([0, 1], [0, 1], color="grey", dashes=(4, 3), lw=0.8)
            axes.set(xlim=(0, 1), ylim=(0, 1), title=f"ROC, over {curves['unit']}")
            axes.set(xlabel="False positive rate", ylabel="True positive rate")
        with _drawing(figures, "precision-recall", 3.6, 3.4) as axes:
            axes.plot(curves["recall"], curves["precision"], color=_TEAL)
            axes.set(xlim=(0, 1), ylim=(0, 1), title=f"Precision and recall, over {curves['unit']}")
            axes.set(xlabel="Recall", ylabel="Precision")
    per_class = result["per_class" if curves["unit"] == "frames" else "per_class_video_auc"]
    if classes := {name: value for name, value in per_class.items() if value is not None}:
        with _drawing(figures, "classes", 7.2, 0.8 + 0.24 * len(classes)) as axes:
            bars = axes.barh(range(len(classes)), list(classes.values()), color=_TEAL)
            axes.bar_label(bars, fmt="%.3f", padding=-30, color="white")
            axes.set_yticks(range(len(classes)), list(classes))
            axes.set(
                xlim=(0, 1), ylim=(len(classes) - 0.5, -0.5), xlabel="AUC against normal videos"
            )
    if horizons := [each for each in result["anticipation"] if each["auc"] is not None]:
        with _drawing(figures, "anticipation", 7.2, 3) as axes:
            seconds = [each["horizon_s"] for each in horizons]
            for key, title, colour in _FORECASTS:
                own, held = ([each[k] for each in horizons] for k in (key, f"persistence_{key}"))
                axes.plot(seconds, own, "o-", color=colour, label=title)
                axes.plot(seconds, held, ":", color=colour, label=f"{title}, persistence")
            axes.set(xlabel="Horizon in seconds", ylabel="AUC")
            axes.set_title(f"Anticipation, with {counted(horizons[0]['onsets'], 'onset')}")
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figures


@contextmanager
def _drawing(figures: dict[str, str], name: str, width: float, height: float) -> Iterator[Axes]:
    with _styling, matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((width, height), dpi=200, layout="constrained")
        yield figure.add_subplot()
        file = io.StringIO()
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    figures[name] = file.getvalue()


def _shrunk(timeline: Timeline) -> Timeline:
    spans = timeline.spans
    return timeline.align(spans.cut_at(spans.frames[:: -(-len(spans) // _MAX_COLUMNS)]), "max")
