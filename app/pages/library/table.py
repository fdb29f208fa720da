"""The library's table, in which videos are ticked, and labels, splits and cameras are edited."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from lap_core.datasets.annotation import TEST, TRAIN
from lap_core.library.catalogue import Video
from lap_core.library.ranking import Summary
from lap_core.wording import clock_time

from ...common import go_to
from ...server.routes import thumbnail_url
from ...widgets.skimmed import how_skimmed
from .edits import EDITABLE, save, show_actions, table_edition, ticked_ids

_ROW_PIXELS, _PAGE_ROWS = 52, 50


def show_table(summaries: Sequence[Summary]) -> None:
    """Draw one page of the table, since every click sends all of it to the browser again."""
    table, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    actions = footer.container(horizontal=True, vertical_alignment="center")
    pages = math.ceil(len(summaries) / _PAGE_ROWS)
    page = footer.pagination(pages, key=f"library-page-{pages}") if pages > 1 else 1
    with table:
        if summaries:
            _edit_rows(summaries[(page - 1) * _PAGE_ROWS : page * _PAGE_ROWS])
        else:
            st.info("No video fits these filters.", icon=":material/filter_alt_off:")
    with actions:
        show_actions([summary.video for summary in summaries])


def _edit_rows(summaries: Sequence[Summary]) -> None:
    """Edits refer to rows by position, so new rows start afresh."""
    videos = [summary.video for summary in summaries]
    ids = tuple(video.id for video in videos)
    key = f"library-{hash(ids)}-{table_edition()}"
    frame = pd.DataFrame([_row(summary) for summary in summaries])
    hidden = {
        name for name in ("picture", "analysis", "start", "damage") if frame[name].isna().all()
    }
    hidden |= {"dataset"} if frame["dataset"].nunique() == 1 else set()
    st.container(key="library-table").data_editor(
        frame,
        key=key,
        on_change=_save_cells,
        args=(key, videos),
        column_config=_columns(summaries),
        column_order=[name for name in frame if name not in hidden],
        disabled=[name for name in frame if name not in {"chosen", *EDITABLE}],
        hide_index=True,
        row_height=_ROW_PIXELS,
        height=min(10, len(frame)) * _ROW_PIXELS + 38,
        placeholder="",
    )


def _row(summary: Summary) -> dict[str, object]:
    video, peak = summary.video, summary.peak
    return {
        "chosen": video.id in ticked_ids(),
        "picture": thumbnail_url(video, peak.peak_frame) if peak else None,
        "name": video.name,
        "scores": list(summary.sparkline),
        "peak": peak and peak.score,
        "prompt": summary.reason,
        "events": summary.event_count,
        "length": clock_time(video.duration_s),
        "analysis": how_skimmed(video),
        **{field: getattr(video, field) for field in EDITABLE},
        "start": video.start_time and video.start_time[:16].replace("T", " "),
        "dataset": video.dataset.name,
        "damage": "its file was overwritten" if video.is_overwritten else video.damage,
    }


def _columns(summaries: Sequence[Summary]) -> dict[str, Any]:
    def open_review() -> None:
        summary = summaries[st.session_state["library-open"].row]
        go_to("review", video=summary.video.id, t=f"{summary.peak_s:.3f}")

    column = st.column_config
    return {
        "chosen": column.CheckboxColumn(
            "", width=36, pinned=True, help="Choose videos to edit together"
        ),
        "picture": column.ImageColumn("", width=92, pinned=True),
        "name": column.ButtonColumn(
            "Video",
            type="tertiary",
            alignment="left",
            pinned=True,
            on_click=open_review,
            key="library-open",
        ),
        "scores": column.AreaChartColumn("Score", width=130, y_min=0, y_max=1, color="#e8590c"),
        "peak": column.NumberColumn("Peak", format="%.2f", width=55),
        "prompt": column.TextColumn(
            "Reason", help="The top prompt, or what a model of normal footage finds unusual"
        ),
        "events": column.NumberColumn("Events", width=60),
        "length": column.TextColumn("Length", width=65, alignment="right"),
        "label": column.TextColumn("Label", help="normal, or categories joined by +"),
        "split": column.SelectboxColumn("Split", options=[TRAIN, TEST], width=70),
        "scene": column.TextColumn(
            "Camera", help="Its scene. A model of normal footage learns each one apart"
        ),
        "analysis": column.TextColumn("Analysis", help="Tick a video to analyse it in full"),
        "start": "Start",
        "dataset": "Dataset",
        "damage": "Damage",
    }


def _save_cells(key: str, videos: Sequence[Video]) -> None:
    """The editor reports all edits so far; saving one twice could undo another tab's."""
    cells = {
        (int(row), field, value)
        for row, values in st.session_state[key]["edited_rows"].items()
        for field, value in values.items()
    }
    earlier_key, earlier = st.session_state.get("library-saved", (None, set()))
    st.session_state["library-saved"] = key, cells
    edits: dict[Video, dict[str, str | None]] = {}
    for row, field, value in cells - (earlier if earlier_key == key else set()):
        if field in EDITABLE:
            edits.setdefault(videos[row], {})[field] = value
        else:
            (ticked_ids().add if value else ticked_ids().discard)(videos[row].id)
    if edits:
        save(edits)
