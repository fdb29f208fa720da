"""The library and its scores, shared by all tabs and computed again only when they would differ."""

from functools import lru_cache
from typing import NamedTuple

import streamlit as st

from lap_core.semantics.dictionary import Dictionary
from lap_core.workflows.events import ScoredVideo, score_library
from lap_core.workflows.library import library_snapshot
from lap_core.workspace.snapshot import Snapshot
from lap_core.workspace.tables import Video

from .common import library_button, workspace


def library() -> Snapshot:
    return library_snapshot(workspace())


@lru_cache(maxsize=1)
def videos_by_id(snapshot: Snapshot) -> dict[int, Video]:
    return {video.id: video for video in snapshot.videos}


class Facets(NamedTuple):
    """What the library's videos can be filtered by."""

    datasets: set[tuple[str, str | None]]  # each name with each split that it has
    labels: set[str | None]
    cameras: set[str | None]
    days: set[str]

    @property
    def dataset_names(self) -> set[str]:
        return {name for name, _ in self.datasets}


@lru_cache(maxsize=1)
def facets(snapshot: Snapshot) -> Facets:
    videos = snapshot.videos
    return Facets(
        {(video.dataset.name, video.split) for video in videos},
        {video.label for video in videos},
        {video.scene for video in videos},
        {video.start_time[:10] for video in videos if video.start_time},
    )


@lru_cache(maxsize=4)
def scores(snapshot: Snapshot, dictionary: Dictionary) -> list[ScoredVideo]:
    return score_library(workspace(), snapshot.videos, dictionary)


def choose_dataset(snapshot: Snapshot, key: str, *, splits: set[str | None]) -> str | None:
    """One of the datasets that have a video in these splits; None if none has."""
    names = sorted({name for name, split in facets(snapshot).datasets if split in splits})
    if len(names) < 2:
        return next(iter(names), None)
    return st.selectbox("Dataset", names, key=key, width=220, persist_state="session")


def ask_for_footage(purpose: str) -> None:
    st.info(f"There is no footage yet. Add some, and {purpose}.", icon=":material/videocam:")
    library_button()
