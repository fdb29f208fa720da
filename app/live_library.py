"""The library and its scores, shared by all tabs and computed again only when they would differ."""

from functools import lru_cache

import streamlit as st

from lap_core.semantics.dictionary import Dictionary
from lap_core.workflows.events import ScoredVideo, score_library
from lap_core.workflows.library import library_snapshot
from lap_core.workspace.snapshot import Snapshot

from .common import library_button, workspace


def library() -> Snapshot:
    return library_snapshot(workspace())


@lru_cache(maxsize=4)
def scores(snapshot: Snapshot, dictionary: Dictionary) -> list[ScoredVideo]:
    return score_library(workspace(), snapshot.videos, dictionary)


def choose_dataset(snapshot: Snapshot, key: str, *, splits: set[str | None]) -> str | None:
    """One of the datasets that have a video in these splits; None if none has."""
    names = sorted({video.dataset.name for video in snapshot.videos if video.split in splits})
    if len(names) < 2:
        return next(iter(names), None)
    return st.selectbox("Dataset", names, key=key, width=220, persist_state="session")


def ask_for_footage(purpose: str) -> None:
    st.info(f"There is no footage yet. Add some, and {purpose}.", icon=":material/videocam:")
    library_button()
