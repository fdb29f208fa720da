"""The ticked videos, the menu that edits them together, and the undo of any edit in the Library."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import streamlit as st

from lap_core.datasets.annotation import TEST, TRAIN, parse_label
from lap_core.errors import LapError
from lap_core.library.catalogue import Video, get_videos
from lap_core.library.editing import Edited, edit_videos, undo_edit
from lap_core.library.manage import remove_videos, rename_video
from lap_core.wording import counted

from ...common import plain, workspace
from ...widgets.manage_menus import remove_menu, rename_menu
from ...widgets.skimmed import full_analysis_button

EDITABLE = {"label": "Label", "split": "Split", "scene": "Camera"}
REMOVAL_EFFECTS = "Labels, marks and analysis are deleted. The video files stay where they are."

_NAMES_SHOWN = 8


def ticked_ids() -> set[int]:
    """Give the ticked videos' ids.

    They stay ticked through pages, sorting and edits, even if an edit hides them.
    """
    ids: set[int] = st.session_state.setdefault("library-ticked", set())
    return ids


def untick_if_changed(filters: object) -> None:
    """Other filters start another job, which must not hit videos that were ticked for the last."""
    if st.session_state.setdefault("library-filters", filters) != filters:
        st.session_state["library-filters"] = filters
        _tick_only([])


def table_edition() -> int:
    """A number that rises whenever the table has to forget what was typed into it."""
    return int(st.session_state.get("library-edition", 0))


def show_actions(listed: Sequence[Video]) -> None:
    chosen = sorted(get_videos(workspace(), ticked_ids()).values(), key=lambda video: video.name)
    if chosen:
        _bulk_editor(chosen)
        full_analysis_button(chosen)
        _manage(chosen)
        st.button("Untick all", type="tertiary", on_click=_tick_only, args=([],))
    if not ticked_ids().issuperset(video.id for video in listed):
        label = f"Tick all {len(listed):,} listed"
        st.button(label, type="tertiary", on_click=_tick_only, args=(listed,))
    if steps := _steps():
        st.button(
            f"Undo {steps[-1][0]}",
            key=f"library-undo-{len(steps)}",
            icon=":material/undo:",
            on_click=_undo,
        )
    elif listed and not chosen:
        st.caption("Click a name to review it. Double-click a label, split or camera to change it.")


def save(edits: Mapping[Video, Mapping[str, str | None]]) -> Edited | None:
    """The videos are as this tab last drew them, which shows whether another has been there."""

    def clean(field: str, text: str | None) -> str | None:
        return parse_label(text or "") if field == "label" else (text or "").strip() or None

    seen = {video.id: {f: getattr(video, f) for f in values} for video, values in edits.items()}
    try:
        cleaned = {
            video.id: {field: clean(field, text) for field, text in values.items()}
            for video, values in edits.items()
        }
        edited = edit_videos(workspace(), cleaned, seen)
    except LapError as error:
        say(f"Not saved: {error}")
        _start_afresh()
        return None
    fields = dict.fromkeys(EDITABLE[f].lower() for values in edits.values() for f in values)
    if edited.after:
        _steps().append(
            (f"the {' and '.join(fields)} of {counted(len(edited.after), 'video')}", edited)
        )
    if edited.sent_to_test and "split" not in fields:
        say(f"The test split got {counted(edited.sent_to_test, 'video')}.")
    if edited.lapsed:
        say("The dataset's calibration was made on that footage, so it has lapsed.")
    return edited


def say(message: str) -> None:
    st.session_state.setdefault("library-messages", []).append(message)


def show_messages() -> None:
    if messages := st.session_state.pop("library-messages", None):
        st.toast(plain(" ".join(messages)), duration="long" if messages[1:] else "short")


def _bulk_editor(videos: Sequence[Video]) -> None:
    scope = counted(len(videos), "chosen video")
    with st.popover(f"Edit the {scope}", icon=":material/edit:", key="bulk"):
        st.caption(plain(_named(videos)), width=340)
        field = st.segmented_control(
            "Set", EDITABLE, default="label", required=True, format_func=EDITABLE.__getitem__
        )
        if field == "split":
            st.selectbox("To", [TRAIN, TEST], key="bulk-split")
        else:
            st.text_input("To", key=f"bulk-{field}")
        with st.container(horizontal=True):
            st.button("Apply", type="primary", on_click=_apply_in_bulk, args=(videos, field))
            if field != "split":
                label = f"Clear the {EDITABLE[field].lower()}"
                st.button(label, on_click=_save_in_bulk, args=(videos, field, None))


def _manage(videos: Sequence[Video]) -> None:
    first, ids = videos[0], tuple(video.id for video in videos)
    key = f"videos-{hash(ids)}"
    if len(videos) == 1:
        rename_menu("Rename", first.name, partial(rename_video, workspace(), first.id), key)
    remove = partial(remove_videos, workspace(), ids)
    remove_menu("Remove", _named(videos), REMOVAL_EFFECTS, remove, key)


def _named(videos: Sequence[Video]) -> str:
    names, others = ", ".join(video.name for video in videos[:_NAMES_SHOWN]), videos[_NAMES_SHOWN:]
    return f"{names} and {len(others):,} more" if others else names


def _apply_in_bulk(videos: Sequence[Video], field: str) -> None:
    """A field left empty by mistake must not wipe a whole library's labels."""
    if value := st.session_state[f"bulk-{field}"].strip():
        _save_in_bulk(videos, field, value)
    else:
        say(f"Type a {EDITABLE[field].lower()} first.")


def _save_in_bulk(videos: Sequence[Video], field: str, value: str | None) -> None:
    if edited := save({video: {field: value} for video in videos}):
        say(f"Changed {counted(len(edited.after), 'video')}.")
    _start_afresh()


def _steps() -> list[tuple[str, Edited]]:
    steps: list[tuple[str, Edited]] = st.session_state.setdefault("library-steps", [])
    return steps


def _undo() -> None:
    what, edited = _steps().pop()
    try:
        undo_edit(workspace(), edited)
        say(f"Put back {what}.")
    except LapError as error:
        say(f"Not undone: {error}")
    _start_afresh()


def _tick_only(videos: Iterable[Video]) -> None:
    st.session_state["library-ticked"] = {video.id for video in videos}
    _start_afresh()


def _start_afresh() -> None:
    st.session_state["library-edition"] = table_edition() + 1
