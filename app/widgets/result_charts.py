"""Charts of training runs, evaluations and experiments."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go
import streamlit as st

from lap_core.evaluation.summary import found_against_alarms, rates_shown
from lap_core.evaluation.tables import Table
from lap_core.library.catalogue import Json

from ..common import plain
from .charts import GREY, ORANGE, TEAL, chart_text, show_chart

Curves = Mapping[str, Sequence[float]]

_LOSSES = {
    "MIL": "Loss on video labels (MIL)",
    "MPL": "Multi-prompt loss (MPL)",
    "PAL": "Loss on pseudo labels (PAL)",
    "Marks": "Loss on your marks",
}
_FORECASTS = {
    "auc": ("All frames", TEAL, "solid"),
    "persistence_auc": ("All frames, persistence", TEAL, "dot"),
    "onset_auc": ("Onset", ORANGE, "solid"),
    "persistence_onset_auc": ("Onset, persistence", ORANGE, "dot"),
}
_AROUND_CHANCE = [[0, "#f59f6c"], [0.5, "#eef2f5"], [1, "#4cc3cd"]]  # all light, for dark text
_PERCENT = {"tickformat": ".0%", "range": [-0.01, 1.02]}


def show_curves(runs: Mapping[str, Curves], key: str) -> None:
    """A chart for each loss and for validation, since their scales differ; a line for each run."""
    names = dict.fromkeys(name for curves in runs.values() for name in curves if name != "step")
    for column, name in zip(st.columns(max(len(names), 2)), names, strict=False):
        figure = go.Figure(layout={"height": 230, "showlegend": True})
        for run, curves in runs.items():  # an empty line too, so that a run keeps its colour
            values = curves.get(name, [])
            figure.add_scatter(x=curves["step"], y=values, name=chart_text(run), mode="lines")
        figure.update_xaxes(title="Step")
        with column:
            st.caption(plain(_LOSSES.get(name, name)))
            show_chart(figure, key=f"{key}-{name}")


def show_found_against_alarms(events: Json) -> None:
    """What each threshold would find and cost, with a dot for the one in use."""
    rates, shares = found_against_alarms(events)
    figure = go.Figure(layout={"height": 270, "legend": {"x": 1, "xanchor": "right", "y": 0}})
    figure.add_scatter(
        x=rates,
        y=shares,
        customdata=events["curve"]["threshold"],
        name="Every threshold",
        mode="lines",
        line={"color": TEAL, "shape": "hv"},
        hovertemplate="Above %{customdata:.2f}: %{y:.0%} at %{x:.1f} an hour<extra></extra>",
    )
    figure.add_scatter(
        x=[events["false_alarms_per_hour"]],
        y=[events["found"] / events["incidents"]],
        name="In use",
        mode="markers",
        marker={"color": ORANGE, "size": 10},
        hoverinfo="skip",
    )
    figure.update_xaxes(title="False alarms an hour", range=rates_shown(events))
    figure.update_yaxes(title="Incidents found", **_PERCENT)
    show_chart(figure, key="found-against-alarms")


def show_roc(diagnosis: Json) -> None:
    figure = _against_threshold(diagnosis, "false_positive_rate", "recall")
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"color": GREY, "dash": "dot"})
    figure.update_xaxes(title=f"Normal {diagnosis['unit']} flagged")
    figure.update_yaxes(title=f"Abnormal {diagnosis['unit']} found")
    show_chart(figure, key="roc")


def show_precision_recall(diagnosis: Json) -> None:
    figure = _against_threshold(diagnosis, "recall", "precision")
    figure.update_xaxes(title=f"Abnormal {diagnosis['unit']} found")
    figure.update_yaxes(title="Flags that are right")
    show_chart(figure, key="precision-recall")


def show_classes(auc_by_class: Mapping[str, float]) -> None:
    names = sorted(auc_by_class, key=auc_by_class.__getitem__)
    bars = go.Bar(
        x=[auc_by_class[name] for name in names],
        y=[chart_text(name) for name in names],
        orientation="h",
        marker_color=TEAL,
        texttemplate="%{x:.1%}",
        hoverinfo="skip",
    )
    figure = go.Figure(bars, {"height": min(max(300, 20 * len(names)), 80 + 44 * len(names))})
    figure.update_xaxes(title="AUC against normal videos", **_PERCENT)
    figure.update_yaxes(type="category")
    show_chart(figure, key="classes")


def show_horizons(horizons: Sequence[Json]) -> None:
    figure = go.Figure(layout={"height": 280, "hovermode": "x unified"})
    for key, (name, colour, dash) in _FORECASTS.items():
        figure.add_scatter(
            x=[each["horizon_s"] for each in horizons],
            y=[each[key] for each in horizons],
            name=name,
            mode="lines+markers",
            marker={"symbol": "circle-open", "size": 11} if dash == "dot" else {"size": 5},
            line={"color": colour, "dash": dash},
        )
    figure.update_xaxes(title="Horizon", ticksuffix=" s", dtick=0.5)
    figure.update_yaxes(title="AUC", tickformat=".0%", hoverformat=".1%")
    show_chart(figure, key="horizons")


def show_matrix(table: Table, metric: str) -> None:
    """Cross-dataset's rows, with a line for each source and a column for each target."""
    cells = {(r.labels["Source"], r.labels["Target"]): r.figures[metric] for r in table.rows}
    sources, targets = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    matrix = go.Heatmap(
        z=[[cells[source, target].mean for target in targets] for source in sources],
        text=[[str(cells[source, target]) for target in targets] for source in sources],
        x=[chart_text(name) for name in targets],
        y=[chart_text(name) for name in sources],
        texttemplate="%{text}",
        textfont={"size": 16, "color": "#17212b"},
        colorscale=_AROUND_CHANCE,
        zmin=0,
        zmax=1,
        xgap=3,
        ygap=3,
        showscale=False,
        hoverinfo="skip",
    )
    figure = go.Figure(matrix, {"height": 70 + 70 * len(sources)})
    figure.update_xaxes(title="Tested on", type="category", side="top", showgrid=False)
    figure.update_yaxes(title="Trained on", type="category", autorange="reversed", showgrid=False)
    with st.container(width=220 + 170 * len(targets)):
        show_chart(figure, key="matrix")


def _against_threshold(diagnosis: Json, x: str, y: str) -> go.Figure:
    line = go.Scatter(
        x=diagnosis[x],
        y=diagnosis[y],
        customdata=diagnosis["threshold"],
        mode="lines",
        line_color=TEAL,
        hovertemplate="Above %{customdata:.2f}: %{x:.1%}, %{y:.1%}<extra></extra>",
    )
    margin = {"l": 0, "r": 20, "t": 8, "b": 0}  # room for the last tick
    return go.Figure(line, {"xaxis": _PERCENT, "yaxis": _PERCENT, "margin": margin})
