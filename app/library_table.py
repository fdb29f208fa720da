"""The library's table, in which labels, splits and cameras are edited one by one or in bulk."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from lap_core.datasets.annotation import TEST, TRAIN, parse_label
from lap_core.errors import LapError
from lap_core.wording import clock_time, counted
from lap_core.workflows.library import Summary
from lap_core.workspace.videos import edit_videos

from .common import go_to, plain, workspace
from .routes import thumbnail_url

_ROW_PIXELS = 52
_EDITABLE = {"label": "Label", "split": "Split", "scene": "Camera"}


def show_table(summaries: Sequence[Summary]) -> None:
    """Cell edits refer to rows by position, so the editor starts afresh when the rows change."""
    ids = tuple(summary.video.id for summary in summaries)
    key = f"library-{hash(ids)}-{st.session_state.get('library-edition', 0)}"
    frame = pd.DataFrame([_row(summary) for summary in summaries])
    hidden = {"start"} if frame["start"].isna().all() else set()
    hidden |= {"dataset"} if frame["dataset"].nunique() == 1 else set()
    hidden |= {"damage"} if frame["damage"].isna().all() else set()
    edited = st.container(key="library-table").data_editor(
        frame,
        key=key,
        on_change=_save_cells,
        args=(key, ids),
        column_config=_columns(summaries),
        column_order=[name for name in frame if name not in hidden],
        disabled=[name for name in frame if name not in {"chosen", *_EDITABLE}],
        hide_index=True,
        row_height=_ROW_PIXELS,
        height=min(11, len(frame)) * _ROW_PIXELS + 38,
        placeholder="",
    )
    _bulk_editor([ids[row] for row in edited.index[edited["chosen"]]], ids)


def _row(summary: Summary) -> dict[str, object]:
    video, peak = summary.video, summary.peak
    return {
        "chosen": False,
        "picture": thumbnail_url(video, peak.peak_frame),
        "name": video.name,
        "scores": summary.sparkline,
        "peak": peak.score if summary.sparkline else None,
        "prompt": peak.prompt,
        "events": summary.event_count,
        "length": clock_time(video.duration_s),
        **{field: getattr(video, field) for field in _EDITABLE},
        "start": video.start_time and video.start_time[:16].replace("T", " "),
        "dataset": video.dataset.name,
        "damage": video.damage,
    }


def _columns(summaries: Sequence[Summary]) -> dict[str, Any]:
    def open_review() -> None:
        summary = summaries[st.session_state["library-open"].row]
        go_to("review", video=summary.video.id, t=f"{summary.peak.start_s:.3f}")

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
        "prompt": column.TextColumn("Top prompt"),
        "events": column.NumberColumn("Events", width=60),
        "length": column.TextColumn("Length", width=65, alignment="right"),
        "label": column.TextColumn("Label", help="normal, or categories joined by +"),
        "split": column.SelectboxColumn("Split", options=[TRAIN, TEST], width=70),
        "scene": column.TextColumn("Camera"),
        "start": "Start",
        "dataset": "Dataset",
        "damage": "Damage",
    }


def _save_cells(key: str, ids: Sequence[int]) -> None:
    """The editor reports all edits so far; saving one twice could undo another tab's."""
    cells = {
        (ids[int(row)], field, value)
        for row, values in st.session_state[key]["edited_rows"].items()
        for field, value in values.items()
        if field in _EDITABLE
    }
    earlier_key, earlier = st.session_state.get("library-saved", (None, set()))
    st.session_state["library-saved"] = key, cells
    edits: dict[int, dict[str, str | None]] = {}
    for video_id, field, value in cells - (earlier if earlier_key == key else set()):
        edits.setdefault(video_id, {})[field] = value
    _save(edits)


def _bulk_editor(chosen: Sequence[int], shown: Sequence[int]) -> None:
    ids = chosen or shown
    scope = f"the {counted(len(ids), 'chosen video' if chosen else 'listed video')}"
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover(f"Edit {scope}", icon=":material/edit:", key="bulk"):
            field = st.segmented_control(
                "Set", _EDITABLE, default="label", required=True, format_func=_EDITABLE.__getitem__
            )
            if field == "split":
                st.selectbox("To", [TRAIN, TEST], key="bulk-split")
            else:
                st.text_input("To", key=f"bulk-{field}")
            with st.container(horizontal=True):
                st.button("Apply", type="primary", on_click=_apply_in_bulk, args=(ids, field))
                if field != "split":
                    st.button(
                        f"Clear the {_EDITABLE[field].lower()}",
                        on_click=_save_in_bulk,
                        args=(ids, field, None),
                    )
        st.caption("Click a name to review it. Double-click a label, split or camera to change it.")


def _apply_in_bulk(ids: Sequence[int], field: str) -> None:
    """A field left empty by mistake must not wipe a whole library's labels."""
    if value := st.session_state[f"bulk-{field}"].strip():
        _save_in_bulk(ids, field, value)
    else:
        st.session_state["library-message"] = f"Type a {_EDITABLE[field].lower()} first."


def _save_in_bulk(ids: Sequence[int], field: str, value: str | None) -> None:
    if _save({video_id: {field: value} for video_id in ids}):
        st.session_state["library-message"] = f"Changed {counted(len(ids), 'video')}."
    _start_afresh()


def _save(edits: Mapping[int, Mapping[str, str | None]]) -> bool:
    def clean(field: str, text: str | None) -> str | None:
        return parse_label(text or "") if field == "label" else (text or "").strip() or None

    try:
        cleaned = {n: {f: clean(f, v) for f, v in values.items()} for n, values in edits.items()}
        edit_videos(workspace(), cleaned)
    except LapError as error:
        st.session_state["library-message"] = f"Not saved: {error}"
        _start_afresh()
        return False
    return True


def _start_afresh() -> None:
    st.session_state["library-edition"] = st.session_state.get("library-edition", 0) + 1


def show_message() -> None:
    if message := st.session_state.pop("library-message", None):
        st.toast(plain(message))
