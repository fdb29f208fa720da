"""The library and its scores, shared by all tabs and computed again only when they would differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import streamlit as st

from lap_core.library.events import score_library
from lap_core.library.ranking import library_snapshot
from lap_core.scoring.many import ScoredVideo, Unscored, can_now_score
from lap_core.semantics.dictionary import Dictionary
from lap_core.wording import counted
from lap_core.workspace.snapshot import Snapshot
from lap_core.workspace.tables import Video

from ..common import choose_by_id, library_button, plain, workspace


def library() -> Snapshot:
    return library_snapshot(workspace())


@lru_cache(maxsize=1)
def videos_by_id(snapshot: Snapshot) -> dict[int, Video]:
    return {video.id: video for video in snapshot.videos}


class Facets(NamedTuple):
    """What the library's videos can be filtered by."""

    datasets: set[tuple[int, str, str | None]]  # each id and name, with each split that it has
    labels: set[str | None]
    cameras: set[str | None]
    days: set[str]

    @property
    def dataset_names(self) -> set[str]:
        return {name for _, name, _ in self.datasets}


@lru_cache(maxsize=1)
def facets(snapshot: Snapshot) -> Facets:
    videos = snapshot.videos
    return Facets(
        {(video.dataset_id, video.dataset.name, video.split) for video in videos},
        {video.label for video in videos},
        {video.scene for video in videos},
        {video.start_time[:10] for video in videos if video.start_time},
    )


@dataclass(frozen=True, eq=False)
class LibraryScores:
    """Stays the same object while the scores do, so it can be a cache's key."""

    scored: list[ScoredVideo]
    unscored: list[Unscored]


def scores(snapshot: Snapshot, dictionary: Dictionary) -> LibraryScores:
    if can_now_score(workspace(), _scores(snapshot, dictionary).unscored, dictionary):
        _scores.cache_clear()
    return _scores(snapshot, dictionary)


@lru_cache(maxsize=4)
def _scores(snapshot: Snapshot, dictionary: Dictionary) -> LibraryScores:
    unscored: list[Unscored] = []
    return LibraryScores(
        score_library(workspace(), snapshot.videos, dictionary, unscored.append), unscored
    )


def say_what_is_unscored(unscored: Sequence[Unscored]) -> None:
    if unscored:
        first = max(unscored, key=lambda each: each.is_fault)
        more = f" Nor could {counted(len(unscored) - 1, 'other video')}; the Library says why."
        st.warning(plain(f"{first}{more if unscored[1:] else ''}"))


def choose_dataset(snapshot: Snapshot, key: str, *, splits: set[str | None]) -> str | None:
    """One of the datasets that have a video in these splits; None if none has."""
    found = {(name, n) for n, name, split in facets(snapshot).datasets if split in splits}
    names = {dataset_id: name for name, dataset_id in sorted(found)}
    if len(names) < 2:
        return next(iter(names.values()), None)
    return names[choose_by_id("Dataset", names, key, usual=next(iter(names)), width=220) or 0]


def ask_for_footage(purpose: str) -> None:
    st.info(f"There is no footage yet. Add some, and {purpose}.", icon=":material/videocam:")
    library_button()
