"""The library's table, in which labels, splits and cameras are edited one by one or in bulk."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from lap_core.datasets.annotation import TEST, TRAIN, parse_label
from lap_core.errors import LapError
from lap_core.wording import clock_time, counted
from lap_core.workflows.library import Summary
from lap_core.workflows.manage import remove_videos, rename_video
from lap_core.workspace.tables import Video
from lap_core.workspace.videos import edit_videos

from .common import go_to, plain, workspace
from .manage_menus import remove_menu, rename_menu
from .routes import thumbnail_url
from .skimmed import full_analysis_button, how_skimmed

REMOVAL_EFFECTS = "Labels, marks and analysis are deleted. The video files stay where they are."

_ROW_PIXELS, _PAGE_ROWS = 52, 50
_EDITABLE = {"label": "Label", "split": "Split", "scene": "Camera"}


def show_table(summaries: Sequence[Summary]) -> None:
    """A page at a time, since every click sends the whole table to the browser again."""
    table, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    actions = footer.container(horizontal=True, vertical_alignment="center", wrap=False)
    pages = math.ceil(len(summaries) / _PAGE_ROWS)
    page = footer.pagination(pages, key=f"library-page-{pages}") if pages > 1 else 1
    with table:
        chosen = _edit_rows(summaries[(page - 1) * _PAGE_ROWS : page * _PAGE_ROWS])
    with actions:
        _bulk_editor(chosen or [summary.video for summary in summaries], are_chosen=bool(chosen))
        if chosen:
            full_analysis_button(chosen)
            _manage(chosen)
        else:
            st.caption(
                "Click a name to review it. Double-click a label, split or camera to change it. "
                "Tick videos to rename or remove them."
            )


def _edit_rows(summaries: Sequence[Summary]) -> list[Video]:
    """Returns the ticked videos. Edits refer to rows by position, so new rows start afresh."""
    videos = [summary.video for summary in summaries]
    ids = tuple(video.id for video in videos)
    key = f"library-{hash(ids)}-{st.session_state.get('library-edition', 0)}"
    frame = pd.DataFrame([_row(summary) for summary in summaries])
    hidden = {
        name for name in ("picture", "analysis", "start", "damage") if frame[name].isna().all()
    }
    hidden |= {"dataset"} if frame["dataset"].nunique() == 1 else set()
    edited = st.container(key="library-table").data_editor(
        frame,
        key=key,
        on_change=_save_cells,
        args=(key, videos),
        column_config=_columns(summaries),
        column_order=[name for name in frame if name not in hidden],
        disabled=[name for name in frame if name not in {"chosen", *_EDITABLE}],
        hide_index=True,
        row_height=_ROW_PIXELS,
        height=min(10, len(frame)) * _ROW_PIXELS + 38,
        placeholder="",
    )
    return [videos[row] for row in edited.index[edited["chosen"]]]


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
        "analysis": how_skimmed(video),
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
        if field in _EDITABLE
    }
    earlier_key, earlier = st.session_state.get("library-saved", (None, set()))
    st.session_state["library-saved"] = key, cells
    edits: dict[Video, dict[str, str | None]] = {}
    for row, field, value in cells - (earlier if earlier_key == key else set()):
        edits.setdefault(videos[row], {})[field] = value
    _save(edits)


def _bulk_editor(videos: Sequence[Video], *, are_chosen: bool) -> None:
    scope = counted(len(videos), "chosen video" if are_chosen else "listed video")
    with st.popover(f"Edit the {scope}", icon=":material/edit:", key="bulk"):
        field = st.segmented_control(
            "Set", _EDITABLE, default="label", required=True, format_func=_EDITABLE.__getitem__
        )
        if field == "split":
            st.selectbox("To", [TRAIN, TEST], key="bulk-split")
        else:
            st.text_input("To", key=f"bulk-{field}")
        with st.container(horizontal=True):
            st.button("Apply", type="primary", on_click=_apply_in_bulk, args=(videos, field))
            if field != "split":
                st.button(
                    f"Clear the {_EDITABLE[field].lower()}",
                    on_click=_save_in_bulk,
                    args=(videos, field, None),
                )


def _manage(videos: Sequence[Video]) -> None:
    first, ids = videos[0], tuple(video.id for video in videos)
    key = f"videos-{hash(ids)}"
    if len(videos) == 1:
        rename_menu("Rename", first.name, partial(rename_video, workspace(), first.id), key)
    what = first.name if len(videos) == 1 else counted(len(videos), "video")
    remove_menu("Remove", what, REMOVAL_EFFECTS, partial(remove_videos, workspace(), ids), key)


def _apply_in_bulk(videos: Sequence[Video], field: str) -> None:
    """A field left empty by mistake must not wipe a whole library's labels."""
    if value := st.session_state[f"bulk-{field}"].strip():
        _save_in_bulk(videos, field, value)
    else:
        st.session_state["library-message"] = f"Type a {_EDITABLE[field].lower()} first."


def _save_in_bulk(videos: Sequence[Video], field: str, value: str | None) -> None:
    if _save({video: {field: value} for video in videos}):
        st.session_state["library-message"] = f"Changed {counted(len(videos), 'video')}."
    _start_afresh()


def _save(edits: Mapping[Video, Mapping[str, str | None]]) -> bool:
    """The videos are as this tab last drew them, which shows whether another has been there."""

    def clean(field: str, text: str | None) -> str | None:
        return parse_label(text or "") if field == "label" else (text or "").strip() or None

    seen = {video.id: {f: getattr(video, f) for f in values} for video, values in edits.items()}
    try:
        cleaned = {
            video.id: {field: clean(field, text) for field, text in values.items()}
            for video, values in edits.items()
        }
        edit_videos(workspace(), cleaned, seen)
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
