"""Searches the library, and turns the hits into moments to show."""

from functools import lru_cache
from typing import NamedTuple

from lap_core.ingest.streams import PSI_STREAMS
from lap_core.library.catalogue import Video
from lap_core.library.events import EventQuery
from lap_core.library.search import Hit, more_like, search
from lap_core.library.snapshot import Snapshot

from ..common import workspace
from ..viewer.moments import Action, Moment

_HITS = 18


class Example(NamedTuple):
    video: Video
    time_s: float


Query = str | Example


def as_moment(hit: Hit, *actions: Action) -> Moment:
    note = f"Match in {PSI_STREAMS[hit.stream]}: {hit.similarity:.2f}"
    return Moment(hit.video, hit.frame, hit.start_s, note, actions)


@lru_cache(maxsize=16)
def find(
    snapshot: Snapshot, query: Query, datasets: tuple[str, ...] = (), cameras: tuple[str, ...] = ()
) -> list[Hit]:
    videos = list(filter(EventQuery(datasets, cameras).admits_video, snapshot.videos))
    if isinstance(query, Example):
        return more_like(workspace(), *query, videos, limit=_HITS)
    return search(workspace(), query, videos, limit=_HITS)
