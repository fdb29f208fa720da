"""Pseudo labels: what will training be told?"""

from functools import lru_cache, partial

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from lap_core.datasets.annotation import TRAIN
from lap_core.learning.pseudo_labels import (
    FIXED_THRESHOLD,
    PseudoLabels,
    Row,
    override,
    pseudo_labels,
)
from lap_core.library.catalogue import current_dictionary
from lap_core.library.snapshot import Snapshot
from lap_core.semantics.dictionary import Dictionary
from lap_core.timeline import Array
from lap_core.wording import counted

from ...common import workspace
from ...viewer.moments import Action, Moment, show_moments
from ...widgets.charts import GREY, ORANGE, show_chart
from ...widgets.live_library import ask_for_footage, choose_dataset, library
from ...widgets.verdicts import Verdicts

_VERDICTS = Verdicts("pseudo")
_CALIBRATED, _PAPER = "Calibrated (Ψ)", "Raw, as in the paper"
_DYNAMIC, _FIXED = "Dynamic", "Fixed"
_BINS, _PER_PAGE, _PAGES = 50, 6, 10


def show() -> None:
    snapshot = library()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.header("Pseudo labels", width="content")
        st.caption(
            "A video's label does not say when something happens. With PAL on, training takes "
            "the moments that match a prompt well for abnormal. Your verdict always teaches.",
            width="stretch",
        )
    if not snapshot.videos:
        ask_for_footage("see which of its moments training would take for abnormal")
        return
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        labels = _choose_labels(snapshot)
        if labels is None:
            return
        threshold = _choose_threshold(labels)
    if threshold >= labels.anomaly_vector.max():
        st.warning(
            "No moment passes this threshold, so training would take none for abnormal. That "
            "happens when most moments match well, as in short clips. Try a fixed one."
        )
    marks = labels.marks(workspace())
    chart, figures = st.columns([3, 2], gap="medium")
    with chart:
        show_chart(_histogram(labels, threshold), key="pseudo-histogram")
    with figures:
        _figures(labels, marks, threshold)
    _either_side(labels, marks, threshold)
    _VERDICTS.show_problem()


def _choose_labels(snapshot: Snapshot) -> PseudoLabels | None:
    dataset = choose_dataset(snapshot, "pseudo-dataset", splits={TRAIN})
    as_in_paper = dataset is not None and _choose_match() == _PAPER
    with st.spinner("Matching…"):
        dictionary = current_dictionary(workspace())
        labels = _labels(snapshot, dataset, dictionary, as_in_paper) if dataset else None
    if labels is None:
        st.info(
            "The paper matches prompts with captions, and no abnormal training video has any yet."
            if as_in_paper
            else "Only training videos that are labelled abnormal, and have footage or captions, "
            "get pseudo labels. Label some in the library, or confirm events instead."
        )
    return labels


def _choose_match() -> str:
    return st.segmented_control(
        "Prompt match",
        [_CALIBRATED, _PAPER],
        default=_CALIBRATED,
        required=True,
        help="The default recipe uses the first, and the paper's recipe the second.",
        key="pseudo-match",
        persist_state="session",
    )


@lru_cache(maxsize=4)
def _labels(
    snapshot: Snapshot, dataset: str, dictionary: Dictionary, as_in_paper: bool
) -> PseudoLabels | None:
    videos = snapshot.of_dataset(dataset)
    return pseudo_labels(workspace(), videos, dictionary, as_in_paper=as_in_paper)


def _choose_threshold(labels: PseudoLabels) -> float:
    kind = st.segmented_control(
        "Threshold",
        [_DYNAMIC, _FIXED],
        default=_DYNAMIC,
        required=True,
        help="Dynamic is the mean plus one standard deviation. This is a preview: a run takes its "
        "threshold from its recipe's `pal_threshold`.",
        key="pseudo-threshold",
        persist_state="session",
    )
    if kind == _DYNAMIC:
        return labels.dynamic_threshold
    return st.slider(
        "Fixed at",
        0.0,
        1.0,
        FIXED_THRESHOLD,
        width=220,
        key="pseudo-fixed",
        persist_state="session",
    )


@lru_cache(maxsize=8)
def _histogram(labels: PseudoLabels, threshold: float) -> go.Figure:
    vector = labels.anomaly_vector
    edges = np.histogram_bin_edges(vector, _BINS)
    middles, figure = (edges[:-1] + edges[1:]) / 2, go.Figure()
    for name, colour, values in (
        ("Taken for normal", GREY, vector[vector <= threshold]),
        ("Taken for abnormal", ORANGE, vector[vector > threshold]),
    ):
        figure.add_bar(x=middles, y=np.histogram(values, edges)[0], name=name, marker_color=colour)
    line = {"x0": threshold, "x1": threshold, "y0": 0, "y1": 1, "yref": "paper"}
    figure.update_layout(
        barmode="stack",
        bargap=0.05,
        height=220,
        xaxis={"title": "Best prompt match of a moment (anomaly vector c)", "hoverformat": ".2f"},
        yaxis={"title": "Moments"},
        shapes=[{"type": "line", "line": {"color": ORANGE, "dash": "dash"}, **line}],
    )
    return figure


def _figures(labels: PseudoLabels, marks: Array, threshold: float) -> None:
    precision, recall = labels.agreement(marks, threshold)
    figures = {
        "Threshold": f"{threshold:.2f}",
        "Taken for abnormal": f"{(labels.anomaly_vector > threshold).mean():.0%}",
        "Precision": "–" if precision is None else f"{precision:.0%}",
        "Recall": "–" if recall is None else f"{recall:.0%}",
    }
    with st.grid(2, min_column_width=120, gap="xsmall", key="pseudo-figures"):
        for title, value in figures.items():
            st.metric(title, value)
    st.caption(
        f"{counted(len(marks), 'moment')} in {counted(len(labels.videos), 'abnormal video')}. "
        + (
            f"Precision and recall are from the {marked:,} that you have marked."
            if (marked := np.isfinite(marks).sum())
            else "Mark some to see precision and recall."
        )
    )


def _either_side(labels: PseudoLabels, marks: Array, threshold: float) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        prompt = st.selectbox(
            "Prompt",
            labels.winning_prompts,
            index=None,
            placeholder="Any prompt",
            label_visibility="collapsed",
            width=360,
        )
        sides = {
            above: labels.nearest(
                marks, threshold, above=above, prompt=prompt, limit=_PER_PAGE * _PAGES
            )
            for above in (False, True)
        }
        pages = -(-max(map(len, sides.values())) // _PER_PAGE)
        page = st.pagination(pages, max_visible_pages=5, key=f"pseudo-page-{pages}")
        _VERDICTS.undo_button()
    for column, (above, rows) in zip(st.columns(2, gap="large"), sides.items(), strict=True):
        with column:
            _side(rows[(page - 1) * _PER_PAGE : page * _PER_PAGE], above)


def _side(rows: list[Row], above: bool) -> None:
    st.subheader("Just above: taken for abnormal" if above else "Just below: taken for normal")
    if not rows:
        st.caption("No more moments lie on this side of the threshold.")
    show_moments("above" if above else "below", [_moment(row, above) for row in rows], columns=3)


def _moment(row: Row, above: bool) -> Moment:
    def action(label: str, is_abnormal: bool) -> Action:
        do = partial(_override, row, is_abnormal)
        is_given = row.marked_abnormal == is_abnormal
        return Action(f"{label}ed", do, "chosen") if is_given else Action(label, do)

    frame, note = (row.start_frame + row.end_frame) // 2, f"{row.match:.2f} · {row.prompt}"
    actions = [action("Accept", above), action("Reject", not above)]
    return Moment(row.video, frame, row.start_s, note, actions)


def _override(row: Row, is_abnormal: bool) -> None:
    _VERDICTS.give(lambda: override(workspace(), row, is_abnormal=is_abnormal))
