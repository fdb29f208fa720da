"""The event that is being judged, its look-alikes, and those that come after it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import streamlit as st

from lap_core.datasets.annotation import TEST
from lap_core.wording import clock_time, counted
from lap_core.workflows.events import LibraryEvent, State, decide, look_alikes

from .common import plain, workspace
from .event_search import more_like_button
from .moments import cells, open_review, show_moment
from .routes import thumbnail_url
from .verdicts import Verdicts

VERDICTS = Verdicts("events")

_LISTED, _ROW_PIXELS, _ALIKE_PER_PAGE = 50, 52, 4
_BADGES = {
    State.OPEN: "",
    State.CONFIRMED: ":green-badge[Confirmed]",
    State.DISMISSED: ":gray-badge[Dismissed]",
}


@dataclass(frozen=True)
class Queue:
    events: Sequence[LibraryEvent]

    @cached_property
    def place(self) -> int:
        """An event is known by its peak, which a change of threshold leaves where it is."""
        wanted = st.session_state.get("events-current")
        return next((n for n, each in enumerate(self.events) if _peak(each) == wanted), 0)

    @property
    def current(self) -> LibraryEvent:
        return self.events[self.place]

    def upcoming(self) -> list[LibraryEvent]:
        """After the last event come those that were skipped."""
        return [*self.events[self.place + 1 :], *self.events[: self.place]]


def move_to(event: LibraryEvent | None = None) -> None:
    """Without an event, to the start."""
    st.session_state["events-current"] = event and _peak(event)


def show_queue(queue: Queue) -> None:
    alike = look_alikes(workspace(), queue.current, queue.events)
    left, right = st.columns(2, gap="medium")
    with left:
        _current_event(queue)
        _verdict_buttons(queue, alike)
    with right:
        with st.container():  # so that the table keeps its place, and is not built anew
            _look_alikes(queue.current, alike)
        _upcoming(queue)


def _current_event(queue: Queue) -> None:
    each = queue.current
    video, event = each.video, each.event
    facts = [
        f"Score {event.score:.2f}",
        event.category,
        f"lasts {clock_time(max(1, event.end_s - event.start_s))}",
        video.scene,
        f"{each.started_at:%Y-%m-%d %H:%M:%S}" if each.started_at else None,
        video.dataset.name,
        "a test video, which never trains" if video.split == TEST else None,
    ]
    with st.container(key="current-event", gap="xxsmall"):
        st.subheader(f"{plain(event.prompt)} {_BADGES[each.state]}", anchor=False)
        st.caption(plain(" · ".join(filter(None, facts))))
        show_moment("current", video, event.peak_frame, event.start_s, large=True)


def _verdict_buttons(queue: Queue, alike: Sequence[LibraryEvent]) -> None:
    current = queue.current
    with st.container(horizontal=True, gap="xsmall"):
        st.button(
            "Confirm",
            key="events-confirm",
            type="primary",
            shortcut="Y",
            on_click=_decide,
            args=(queue, [current], True),
        )
        st.button(
            "Dismiss",
            key="events-dismiss",
            shortcut="X",
            on_click=_decide,
            args=(queue, [current], False),
        )
        st.button(
            f"Dismiss with {counted(len(alike), 'look-alike')}" if alike else "No look-alikes",
            key="events-dismiss-alike",
            shortcut="A",
            disabled=not alike,
            on_click=_decide,
            args=(queue, [current, *alike], False),
        )
        VERDICTS.undo_button()
    upcoming = queue.upcoming() or [current]
    with st.container(horizontal=True, gap="medium"):
        for label, key, event in (("Back", "B", upcoming[-1]), ("Skip", "S", upcoming[0])):
            st.button(label, type="tertiary", shortcut=key, on_click=move_to, args=(event,))
        more_like_button("current", current.video, current.peak_s, shortcut="M")


def _look_alikes(current: LibraryEvent, alike: Sequence[LibraryEvent]) -> None:
    if not alike:
        return
    pages, page = -(-len(alike) // _ALIKE_PER_PAGE), 1
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Look-alikes:** the same view and prompt", width="stretch")
        if pages > 1:
            page = st.pagination(pages, max_visible_pages=3, key=f"alike-{_peak(current)}-{pages}")
    shown = alike[(page - 1) * _ALIKE_PER_PAGE : page * _ALIKE_PER_PAGE]
    for key, each in cells(shown, "look-alikes", columns=_ALIKE_PER_PAGE, min_width=90):
        show_moment(key, each.video, each.event.peak_frame, each.event.start_s)


def _upcoming(queue: Queue) -> None:
    listed = queue.upcoming()[:_LISTED]

    def bring_up() -> None:
        move_to(listed[st.session_state["events-bring-up"].row])

    def review() -> None:
        each = listed[st.session_state["events-review"].row]
        open_review(each.video, each.event.start_s)

    st.caption(
        f"Event {queue.place + 1:,} of {len(queue.events):,}."
        + (" Click a reason to judge it here, or a video to watch it." if listed else "")
    )
    if not listed:
        return
    column, frame = st.column_config, pd.DataFrame([_row(each) for each in listed])
    st.container(key="upcoming-events").dataframe(
        frame.dropna(axis="columns", how="all"),
        key="events-upcoming",
        hide_index=True,
        row_height=_ROW_PIXELS,
        height=min(10, len(listed)) * _ROW_PIXELS + 38,
        placeholder="",
        column_config={
            "picture": column.ImageColumn("", width=84),
            "score": column.NumberColumn("Score", format="%.2f", width=50),
            "state": column.TextColumn("State", width=80),
            "reason": column.ButtonColumn(
                "Up next",
                width=180,
                type="tertiary",
                alignment="left",
                on_click=bring_up,
                key="events-bring-up",
            ),
            "video": column.ButtonColumn(
                "Video",
                width=110,
                type="tertiary",
                alignment="left",
                on_click=review,
                key="events-review",
            ),
        },
    )


def _row(each: LibraryEvent) -> dict[str, object]:
    return {
        "picture": thumbnail_url(each.video, each.event.peak_frame),
        "score": each.event.score,
        "state": None if each.state == State.OPEN else each.state.value,
        "reason": each.event.prompt,
        "video": f"{clock_time(each.event.start_s)} · {each.video.name}",
    }


def _decide(queue: Queue, events: Sequence[LibraryEvent], confirmed: bool) -> None:
    if VERDICTS.give(
        lambda: decide(workspace(), events, confirmed=confirmed), lambda: move_to(events[0])
    ):
        decided = set(map(_peak, events))
        move_to(next((each for each in queue.upcoming() if _peak(each) not in decided), None))


def _peak(each: LibraryEvent) -> tuple[int, int]:
    return each.video.id, each.event.peak_frame
