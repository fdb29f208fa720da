"""The controls that narrow the library's events."""

from collections.abc import Callable
from datetime import date
from functools import partial

import streamlit as st

from lap_core.library.catalogue import State
from lap_core.library.events import EventQuery, Facets

from ...common import filter_choice

_WHOLE_DAY = (0, 24)
_STATES = {
    "To review": State.OPEN,
    "Confirmed": State.CONFIRMED,
    "Dismissed": State.DISMISSED,
    "All": None,
}


def choose_filter(found: Facets, on_change: Callable[[], None], *, is_search: bool) -> EventQuery:
    """Draw the filters, and return what they let through.

    A control appears only if the library gives it something to choose between.
    """
    choose = partial(filter_choice, "events", on_change=on_change)
    with st.container(horizontal=True, vertical_alignment="center"):
        datasets = choose("Dataset", found.datasets)
        cameras = choose("Camera", found.cameras)
        if is_search:  # it finds no events, so no category or state
            return EventQuery(datasets, cameras)
        categories = choose("Category", found.categories)
        days, hours = _choose_time(found.first_day, on_change) if found.first_day else ((), set())
        state = st.segmented_control(
            "State",
            _STATES,
            default="To review",
            required=True,
            label_visibility="collapsed",
            key="events-state",
            on_change=on_change,
            persist_state="session",
        )
    return EventQuery(datasets, cameras, categories, days, hours, _STATES[state])


def _choose_time(
    first_day: date, on_change: Callable[[], None]
) -> tuple[tuple[date, ...], set[int]]:
    state = st.session_state
    is_narrowed = state.get("events-days") or state.get("events-hours", _WHOLE_DAY) != _WHOLE_DAY
    label = "Chosen times" if is_narrowed else "Any time"
    with st.popover(label, icon=":material/schedule:", key="events-time"):
        days = st.date_input(
            "Days",
            [],
            first_day,
            format="YYYY-MM-DD",
            key="events-days",
            on_change=on_change,
            persist_state="session",
        )
        first, end = st.slider(
            "Hours",
            *_WHOLE_DAY,
            _WHOLE_DAY,
            format="%d:00",
            key="events-hours",
            on_change=on_change,
            persist_state="session",
        )
        outside = st.toggle(
            "Outside these hours",
            help="For nights, which run over midnight.",
            key="events-outside",
            on_change=on_change,
            persist_state="session",
        )
    hours = {hour for hour in range(24) if (first <= hour < end) != outside}
    return days if isinstance(days, tuple) else (), set() if (first, end) == _WHOLE_DAY else hours
