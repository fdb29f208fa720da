"""Events: what should I watch next?"""

from dataclasses import replace

import streamlit as st

from lap_core.library.catalogue import State, current_dictionary
from lap_core.library.events import EventQuery, count_events, facets, false_alarms_per_hour
from lap_core.library.ranking import unscored_videos
from lap_core.wording import counted

from ...common import workspace
from ...widgets import export_menu
from ...widgets.live_library import ask_for_footage, library, say_what_is_unscored, wait_for_scores
from .filters import choose_filter
from .queue import VERDICTS, Queue, move_to, show_queue
from .search import search_box, show_results

_ORDERS = {"score": "Highest score", "learning": "Most to learn from"}


def show() -> None:
    toolbar = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    toolbar.header("Events", width="content")
    is_scored, found = wait_for_scores(), facets(workspace())
    if not found.datasets:
        ask_for_footage("its events queue up here for you to confirm or dismiss")
        return
    with toolbar:
        searched = search_box()
    if searched:
        chosen = choose_filter(found, move_to, is_search=True)
        show_results(library(), current_dictionary(workspace()), searched, chosen)
        return
    unscored, count = unscored_videos(workspace(), limit=1)
    say_what_is_unscored(next(iter(unscored), None), count)
    query = choose_filter(found, move_to, is_search=False)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        query = replace(
            query, order=_choose_order(), threshold=_choose_threshold(found.lowest_threshold)
        )
        st.caption(_false_alarms(query.threshold), width="stretch")
    with toolbar:
        export_menu.for_events(query)
    if queue := Queue.of(query):
        show_queue(queue)
    elif is_scored:
        _nothing_to_show(EventQuery(threshold=query.threshold))
    VERDICTS.show_problem()


def _choose_order() -> str:
    return st.segmented_control(
        "Order",
        _ORDERS,
        default="score",
        format_func=_ORDERS.__getitem__,
        required=True,
        label_visibility="collapsed",
        key="events-order",
        on_change=move_to,
        persist_state="session",
    )


def _choose_threshold(lowest: float | None) -> float | None:
    """None while the slider is at its start: each dataset's own threshold then applies."""
    start = min(round(0.5 if lowest is None else lowest, 2), 0.99)
    st.markdown("Threshold", width="content")
    chosen = st.slider(
        "Threshold",
        0.01,
        0.99,
        max(start, 0.01),
        width=220,
        label_visibility="collapsed",
        key=f"events-threshold-{start}",
        persist_state="session",
    )
    return None if chosen == start else chosen


def _false_alarms(threshold: float | None) -> str:
    rate = false_alarms_per_hour(workspace(), threshold)
    if rate is None:
        return "Label some training videos as normal to see false alarms per hour."
    return f"**{rate:,.1f} false alarms per hour** on normal training footage"


def _nothing_to_show(unfiltered: EventQuery) -> None:
    if not (count := count_events(workspace(), unfiltered)):
        st.info("Nothing reaches the threshold. Lower it, search above, or add a prompt.")
    elif count_events(workspace(), replace(unfiltered, state=State.OPEN)):
        st.info("No event fits these filters.", icon=":material/filter_alt_off:")
    else:
        st.success(f"Nothing is left to review of {counted(count, 'event')}.")
        st.page_link(st.session_state["pages"]["train"], label="Train a model on your verdicts")
    VERDICTS.undo_button()
