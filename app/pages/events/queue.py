"""The event that is being judged, its look-alikes, and those that come after it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import streamlit as st

from lap_core.datasets.annotation import TEST
from lap_core.library.events import LibraryEvent, State, decide, look_alikes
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
        event.category,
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
    upcoming = queue.upcoming() or [current]
    with st.container(horizontal=True, gap="medium"):
        for label, key, event in (("Back", "B", upcoming[-1]), ("Skip", "S", upcoming[0])):
            st.button(
                label,
                f"browse-{label}",
                type="tertiary",
                shortcut=key,
                on_click=move_to,
                args=(event,),
            )
        for label, key, do, time_s in (
            ("Watch", "O", open_review, current.event.start_s),
            ("More like this", "M", find_more_like, current.peak_s),
        ):
            st.button(
                label, type="tertiary", shortcut=key, on_click=do, args=(current.video, time_s)
            )
        VERDICTS.undo_button("tertiary")


def _look_alikes(current: LibraryEvent, alike: Sequence[LibraryEvent]) -> None:
    if not alike:
        return
    pages, page = -(-len(alike) // _ALIKE_PER_PAGE), 1
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Look-alikes:** the same view and reason", width="stretch")
        if pages > 1:
            page = st.pagination(pages, max_visible_pages=3, key=f"alike-{_peak(current)}-{pages}")
    shown = alike[(page - 1) * _ALIKE_PER_PAGE : page * _ALIKE_PER_PAGE]
    show_moments("look-alikes", [_moment(each) for each in shown], columns=_ALIKE_PER_PAGE)


def _upcoming(queue: Queue) -> None:
    listed = queue.upcoming()[:_LISTED]
    st.caption(f"Event {queue.place + 1:,} of {len(queue.events):,}." + " Up next:" * bool(listed))
    show_moments("upcoming-events", [_row(each) for each in listed], "list")


def _row(each: LibraryEvent) -> Moment:
    state = each.state
    verdict = "" if state == State.OPEN else f"{state.value.capitalize()} · "
    note = f"{verdict}{each.event.score:.2f} · {each.event.prompt}"
    return _moment(each, note, Action("Judge", partial(move_to, each)))


def _moment(each: LibraryEvent, note: str = "", *actions: Action) -> Moment:
    return Moment(each.video, each.event.peak_frame, each.event.start_s, note, actions)


def _decide(queue: Queue, events: Sequence[LibraryEvent], confirmed: bool) -> None:
    if VERDICTS.give(
        lambda: decide(workspace(), events, confirmed=confirmed), lambda: move_to(events[0])
    ):
        decided = set(map(_peak, events))
        move_to(next((each for each in queue.upcoming() if _peak(each) not in decided), None))


def _peak(each: LibraryEvent) -> tuple[int, int]:
    return each.video.id, each.event.peak_frame
