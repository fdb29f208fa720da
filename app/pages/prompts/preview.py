"""What a sentence would find, and what edits would do to the ranking, before either is saved."""

from functools import lru_cache

import pandas as pd
import streamlit as st

from lap_core.library.catalogue import current_dictionary
from lap_core.library.curation import Move, ranking_moves
from lap_core.library.ranking import ranked_library
from lap_core.library.snapshot import Snapshot
from lap_core.semantics.dictionary import MAX_SENTENCE_CHARACTERS, Dictionary
from lap_core.semantics.revisions import Sentence

from ...common import errors_shown, workspace
from ...viewer.moments import open_review, show_moments
from ...widgets.live_library import wait_for_scores
from ...widgets.search_hits import as_moment, find
from .draft import Draft
from .editor import choose_category

_FRAMES, _MOVES = 8, 8
_VISIBLE_CHANGE = 0.005  # of a score that is shown with two decimals


def try_sentence(text: str) -> None:
    st.session_state["prompts-sentence"] = text


def show_preview(draft: Draft, snapshot: Snapshot) -> None:
    sentence = _new_sentence(draft)
    with errors_shown():
        if not snapshot.videos:
            st.caption(
                "Once there is footage, a sentence's best matches appear here as you try it."
            )
        elif sentence:
            _best_frames(snapshot, sentence.text)
            _ranking(snapshot, draft.dictionary(sentence))
        elif not draft.is_edited:
            st.caption(
                "Say what can be seen, as in *A person climbs over a fence*. Press Enter to see "
                "its best matches, and how the library's ranking would move."
            )
        elif st.toggle("Show how my edits would move the ranking"):
            _ranking(snapshot, draft.dictionary())


def _new_sentence(draft: Draft) -> Sentence | None:
    def add() -> None:
        # A click can arrive together with the text, before the page has been drawn with it.
        if typed := " ".join(st.session_state["prompts-sentence"].split()):
            draft.add([Sentence(typed, category)])
        try_sentence("")

    wide, narrow = st.columns([3, 2])
    text = wide.text_input(
        "Try a sentence",
        placeholder="A person climbs over a fence",
        max_chars=MAX_SENTENCE_CHARACTERS,
        key="prompts-sentence",
        persist_state="session",
    )
    with narrow.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        category = choose_category(draft, "prompts-category")
        st.button("Add", key="prompts-add", on_click=add)
    return Sentence(" ".join(text.split()), category) if text.strip() else None


def _best_frames(snapshot: Snapshot, text: str) -> None:
    with st.spinner("Searching…"):
        hits = find(snapshot, text)[:_FRAMES]
    show_moments("best-frames", [as_moment(hit) for hit in hits])


def _ranking(snapshot: Snapshot, edited: Dictionary) -> None:
    def review() -> None:
        move = moves[st.session_state["prompts-review"].row]
        open_review(move.video, move.time_s)

    if not wait_for_scores():  # the moves are from the stored ranking
        return
    with st.spinner("Scoring…"):
        moves = _largest_moves(snapshot, current_dictionary(workspace()), edited)
    if not moves:
        st.caption("No video's peak score would change.")
        return
    st.markdown("**How the ranking would move**")
    rows = [
        {
            "Video": move.video.name,
            "Rank": f"{move.old_rank:,} → {move.new_rank:,}",
            "Peak score": f"{move.old_score:.2f} → {move.new_score:.2f}",
        }
        for move in moves
    ]
    link = st.column_config.ButtonColumn(
        type="tertiary", alignment="left", on_click=review, key="prompts-review"
    )
    st.dataframe(pd.DataFrame(rows), hide_index=True, column_config={"Video": link})


@lru_cache(maxsize=8)
def _largest_moves(_snapshot: Snapshot, _saved: Dictionary, edited: Dictionary) -> list[Move]:
    moves = ranking_moves(workspace(), ranked_library(workspace()), edited)[:_MOVES]
    return [move for move in moves if abs(move.new_score - move.old_score) >= _VISIBLE_CHANGE]
