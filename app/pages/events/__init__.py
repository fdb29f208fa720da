"""Events: what should I watch next?"""

from collections.abc import Sequence
from functools import lru_cache

import streamlit as st

from lap_core.library.events import (
    LibraryEvent,
    State,
    false_alarms_per_hour,
    library_events,
    most_instructive_first,
)
from lap_core.scoring.many import ScoredVideo
from lap_core.wording import counted
from lap_core.workspace.dictionaries import current_dictionary

from ...common import workspace
from ...widgets import export_menu
from ...widgets.live_library import (
    LibraryScores,
    ask_for_footage,
    library,
    say_what_is_unscored,
    scores,
)
from .filters import choose_filter
from .queue import VERDICTS, Queue, move_to, show_queue
from .search import search_box, show_results

_HIGHEST, _INSTRUCTIVE = "Highest score", "Most to learn from"


def show() -> None:
    snapshot, dictionary = library(), current_dictionary(workspace())
    toolbar = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    toolbar.header("Events", width="content")
    if not snapshot.videos:
        ask_for_footage("its events queue up here for you to confirm or dismiss")
        return
    with toolbar:
        query = search_box()
    if query:
        show_results(snapshot, dictionary, query, choose_filter(snapshot, None, move_to))
        return
    with st.spinner("Scoring…"):
        found = scores(snapshot, dictionary)
    say_what_is_unscored(found.unscored)
    chosen = choose_filter(snapshot, _categories(found), move_to)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        order = _choose_order()
        threshold = _choose_threshold(found.scored)
        st.caption(_false_alarms(found, threshold), width="stretch")
    events = _events(found, threshold, order)
    shown = list(filter(chosen.admits, events))
    with toolbar:
        export_menu.for_events(shown)
    if shown:
        show_queue(Queue(shown))
    else:
        _nothing_to_show(events)
    VERDICTS.show_problem()


def _choose_order() -> str:
    return st.segmented_control(
        "Order",
        [_HIGHEST, _INSTRUCTIVE],
        default=_HIGHEST,
        required=True,
        label_visibility="collapsed",
        key="events-order",
        on_change=move_to,
        persist_state="session",
    )


def _choose_threshold(scored: Sequence[ScoredVideo]) -> float | None:
    """None while the slider is at its start: each dataset's own threshold then applies."""
    start = min(round(min((each.threshold for each in scored), default=0.5), 2), 0.99)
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


@lru_cache(maxsize=4)
def _categories(found: LibraryScores) -> set[str]:
    """A model may name events by reasons of its own."""
    by_dataset = {each.video.dataset_id: each.scores for each in found.scored}
    return {prompt.category for each in by_dataset.values() for prompt in each.prompts}


@lru_cache(maxsize=8)
def _false_alarms(found: LibraryScores, threshold: float | None) -> str:
    rate = false_alarms_per_hour(found.scored, threshold)
    if rate is None:
        return "Label some training videos as normal to see false alarms per hour."
    return f"**{rate:,.1f} false alarms per hour** on normal training footage"


@lru_cache(maxsize=8)
def _events(found: LibraryScores, threshold: float | None, order: str) -> list[LibraryEvent]:
    if order == _INSTRUCTIVE:
        return most_instructive_first(_events(found, threshold, _HIGHEST))
    return library_events(found.scored, threshold)


def _nothing_to_show(events: Sequence[LibraryEvent]) -> None:
    if not events:
        st.info("Nothing reaches the threshold. Lower it, search above, or add a prompt.")
    elif any(each.state == State.OPEN for each in events):
        st.info("No event fits these filters.", icon=":material/filter_alt_off:")
    else:
        st.success(f"Nothing is left to review of {counted(len(events), 'event')}.")
        st.page_link(st.session_state["pages"]["train"], label="Train a model on your verdicts")
    VERDICTS.undo_button()
