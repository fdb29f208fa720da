"""The event that is being judged, its look-alikes, and those that come after it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from lap_core.datasets.annotation import TEST
from lap_core.library.catalogue import State
from lap_core.library.events import (
    EventQuery,
    LibraryEvent,
    count_events,
    decide,
    list_events,
    place_of,
)
from lap_core.library.look_alikes import look_alikes
from lap_core.wording import clock_time, counted

from ...common import plain, workspace
from ...viewer.moments import Action, Moment, open_review, show_moments
from ...widgets.verdicts import Verdicts
from .search import find_more_like

VERDICTS = Verdicts("events")

_LISTED, _ALIKE_PER_PAGE = 20, 4
_BADGES = {
    State.OPEN: "",
    State.CONFIRMED: ":green-badge[Confirmed]",
    State.DISMISSED: ":gray-badge[Dismissed]",
}


@dataclass(frozen=True)
class Queue:
    """The part of the queue that is on screen."""

    query: EventQuery
    count: int
    place: int
    current: LibraryEvent
    upcoming: Sequence[LibraryEvent]  # after the last event come those that were skipped
    previous: LibraryEvent

    @classmethod
    def of(cls, query: EventQuery) -> Queue | None:
        events, count = partial(list_events, workspace(), query), count_events(workspace(), query)
        wanted = st.session_state.get("events-current")
        place = (wanted and place_of(workspace(), query, wanted)) or 0
        if not (listed := events(place, 1 + _LISTED)):
            return None
        listed += events(0, min(place, 1 + _LISTED - len(listed))) if place else []
        previous = events(place - 1, 1) if place else listed[-1:] if count == len(listed) else []
        return cls(query, count, place, listed[0], listed[1:], (previous or listed)[0])


def move_to(event: LibraryEvent | None = None) -> None:
    """Make this the event that is being judged, or without one, go to the start."""
    st.session_state["events-current"] = event and event.peak.place


def show_queue(queue: Queue) -> None:
    alike = look_alikes(workspace(), queue.current, queue.query)
    left, right = st.columns(2, gap="medium")
    with left:
        _current_event(queue, alike)
        _other_buttons(queue)
    with right:
        with st.container():  # so that the list keeps its place, and is not built anew
            _look_alikes(queue.current, alike)
        _upcoming(queue)


def _current_event(queue: Queue, alike: Sequence[LibraryEvent]) -> None:
    each = queue.current
    video, event = each.video, each.event
    facts = [
        f"Score {event.score:.2f}",
        event.categories,
        f"lasts {clock_time(max(1, event.end_s - event.start_s))}",
        video.scene,
        f"{each.started_at:%Y-%m-%d %H:%M:%S}" if each.started_at else None,
        video.dataset.name,
        "a test video, which never trains" if video.split == TEST else None,
    ]
    with st.container(key="current-event", gap="xxsmall"):
        st.subheader(f"{plain(event.prompt)} {_BADGES[each.state]}", anchor=False)
        st.caption(plain(" · ".join(filter(None, dict.fromkeys(facts)))))
        show_moments("current", [_moment(each, "", *_verdicts(queue, alike))], "large")


def _verdicts(queue: Queue, alike: Sequence[LibraryEvent]) -> list[Action]:
    """They are drawn with the event's picture, so that a verdict can only be about that event."""
    current = queue.current
    with_alike = partial(_decide, queue, [current, *alike], False)
    return [
        Action("Confirm", partial(_decide, queue, [current], True), "chosen", "Y"),
        Action("Dismiss", partial(_decide, queue, [current], False), key="X"),
        Action(f"Dismiss with {counted(len(alike), 'look-alike')}", with_alike, key="A")
        if alike
        else Action("No look-alikes", None, key="A"),
    ]


def _other_buttons(queue: Queue) -> None:
    current = queue.current
    following = next(iter(queue.upcoming), current)
    with st.container(horizontal=True, gap="medium"):
        for label, key, event in (("Back", "B", queue.previous), ("Skip", "S", following)):
            st.button(
                label,
                f"browse-{label}",
                type="tertiary",
                shortcut=key,
                on_click=move_to,
                args=(event,),
            )
        for label, key, do, moment in (
            ("Watch", "O", open_review, (current.video, current.event.start_s)),
            ("More like this", "M", find_more_like, (current.peak.video, current.peak.time_s)),
        ):
            st.button(label, type="tertiary", shortcut=key, on_click=do, args=moment)
        VERDICTS.undo_button("tertiary")


def _look_alikes(current: LibraryEvent, alike: Sequence[LibraryEvent]) -> None:
    if not alike:
        return
    pages, page = -(-len(alike) // _ALIKE_PER_PAGE), 1
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Look-alikes:** the same view and reason", width="stretch")
        if pages > 1:
            page = st.pagination(
                pages, max_visible_pages=3, key=f"alike-{current.peak.place}-{pages}"
            )
    shown = alike[(page - 1) * _ALIKE_PER_PAGE : page * _ALIKE_PER_PAGE]
    show_moments("look-alikes", [_moment(each) for each in shown], columns=_ALIKE_PER_PAGE)


def _upcoming(queue: Queue) -> None:
    listed = queue.upcoming
    st.caption(f"Event {queue.place + 1:,} of {queue.count:,}." + " Up next:" * bool(listed))
    show_moments("upcoming-events", [_row(each) for each in listed], "list")


def _row(each: LibraryEvent) -> Moment:
    state = each.state
    verdict = "" if state == State.OPEN else f"{state.value.capitalize()} · "
    note = f"{verdict}{each.event.score:.2f} · {each.event.prompt}"
    return _moment(each, note, Action("Judge", partial(move_to, each)))


def _moment(each: LibraryEvent, note: str = "", *actions: Action) -> Moment:
    """The picture is the peak's. If that lies in a later file, Review opens on that one."""
    video, frame, _ = each.peak
    return Moment(video, frame, each.event.start_s if video is each.video else 0, note, actions)


def _decide(queue: Queue, events: Sequence[LibraryEvent], confirmed: bool) -> None:
    if VERDICTS.give(
        lambda: decide(workspace(), events, confirmed=confirmed), lambda: move_to(events[0])
    ):
        decided = {each.peak.place for each in events}
        move_to(next((each for each in queue.upcoming if each.peak.place not in decided), None))
