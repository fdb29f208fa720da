"""Search on the Events page: by a sentence, or by a moment that looks like the wanted ones."""

from functools import partial

import streamlit as st

from lap_core.library.catalogue import Video
from lap_core.library.events import EventQuery
from lap_core.library.prompt_edits import add_prompt, known_sentence
from lap_core.library.snapshot import Snapshot
from lap_core.semantics.dictionary import MAX_SENTENCE_CHARACTERS, Dictionary
from lap_core.wording import clock_time

from ...common import errors_shown, plain, workspace
from ...viewer.moments import Action, show_moments
from ...widgets.normal_only import say_where_prompts_do_not_score
from ...widgets.search_hits import Example, Query, as_moment, find


def search_box() -> Query | None:
    text = st.text_input(
        "Search",
        placeholder="Search the footage: a red van at the gate",
        icon=":material/search:",
        max_chars=MAX_SENTENCE_CHARACTERS,
        label_visibility="collapsed",
        key="events-search",
        on_change=_set_query,
        args=(None,),
        persist_state="session",
    )
    return st.session_state.get("events-example") or " ".join(text.split()) or None


def find_more_like(video: Video, time_s: float) -> None:
    _set_query(Example(video, time_s), "")


def show_results(
    snapshot: Snapshot, dictionary: Dictionary, query: Query, chosen: EventQuery
) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Back to events", icon=":material/arrow_back:", on_click=_set_query, args=(None, "")
        )
        if isinstance(query, Example):
            st.text(f"Moments like {query.video.name} at {clock_time(query.time_s)}")
        else:
            _prompt_button(query, dictionary)
    with st.spinner("Searching…"):
        hits = find(snapshot, query, tuple(chosen.datasets), tuple(chosen.cameras))
    if not hits:
        st.info("There is no other moment to compare it with.")
    moments = [
        as_moment(hit, Action("More like this", partial(find_more_like, hit.video, hit.start_s)))
        for hit in hits
    ]
    show_moments("hits", moments, columns=6)


def _prompt_button(text: str, dictionary: Dictionary) -> None:
    known = known_sentence(dictionary, text)
    if known and known.category is None:
        st.markdown(f"“{plain(known.text)}” is a normal sentence, which must not raise an event.")
    elif known and known.is_on:
        st.markdown(f":green[:material/check:] “{plain(text)}” is a prompt, and raises events.")
        say_where_prompts_do_not_score()
    elif st.button("Make it a prompt", type="primary", icon=":material/add:"):
        with errors_shown():
            add_prompt(workspace(), text)
            st.rerun()


def _set_query(example: Example | None, text: str | None = None) -> None:
    st.session_state["events-example"] = example
    if text is not None:
        st.session_state["events-search"] = text
