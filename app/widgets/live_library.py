"""The library's videos, shared by all tabs, and what a page says while they are being scored."""

import time
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import streamlit as st

from lap_core.library.snapshot import Snapshot, library_snapshot
from lap_core.scoring.runs import Unscored
from lap_core.scoring.writing import count_unwritten
from lap_core.wording import counted

from ..common import choose_by_id, library_button, plain, workspace

_PATIENCE_S, _POLL_S, _REFRESH_S = 0.7, 0.03, 0.5


def library() -> Snapshot:
    return library_snapshot(workspace())


class Facets(NamedTuple):
    """What the library's videos can be filtered by."""

    datasets: set[tuple[int, str, str | None]]  # each id and name, with each split that it has
    labels: set[str | None]
    cameras: set[str | None]
    days: set[date]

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
        {start.date() for video in videos if (start := video.clock_time(0))},
    )


def wait_for_scores() -> bool:
    """Give the worker a moment, and return whether every score now holds.

    If it needs longer, the page says so, and is drawn again when it is done.
    """
    deadline = time.monotonic() + _PATIENCE_S
    while (waiting := count_unwritten(workspace())) and time.monotonic() < deadline:
        time.sleep(_POLL_S)

    def notice() -> None:
        if not (left := count_unwritten(workspace())):
            st.rerun()
        st.caption(
            f":material/hourglass_top: Scoring {counted(left, 'video')}. Scores may still change."
        )

    with st.container():  # so that what follows keeps its place
        if waiting:
            st.fragment(notice, run_every=_REFRESH_S)()
    return not waiting


def say_what_is_unscored(first: Unscored | None, count: int) -> None:
    if first:
        more = f" Nor could {counted(count - 1, 'other video')}; the Library says why."
        st.warning(plain(f"{first}{more if count > 1 else ''}"))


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
