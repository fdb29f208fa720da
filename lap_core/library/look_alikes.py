"""Finds the events that are the same nuisance as another, so that one verdict covers them all."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lap_core import memory
from lap_core.encoders.vectors import unit
from lap_core.failures import where_possible
from lap_core.ingest.streams import stream_names, with_text
from lap_core.library.events import EventQuery, LibraryEvent, list_events
from lap_core.timeline import Array
from lap_core.workspace import Workspace
from lap_core.workspace.events import State
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines

_ALIKE_COSINE = 0.9  # on real footage, 99 in 100 pairs from different cameras stay below 0.88
_SAME_PLACE = 0.5
_CANDIDATES = 50  # the highest ones; the rest get their turn when these have been judged


def look_alikes(workspace: Workspace, event: LibraryEvent, among: EventQuery) -> list[LibraryEvent]:
    """The open events of the same camera and prompt whose peak looks nearly the same.

    A fixed camera's pictures all look alike, so events that have a place must share that too.
    """
    video = event.peak.video
    if among.state not in (None, State.OPEN) or _look_stream(video) is None:
        return []
    same_view = replace(
        among,
        datasets=[video.dataset.name],
        cameras=[video.scene] if video.scene else among.cameras,
        video_ids=among.video_ids if video.scene or _look_stream(video) == "visual" else [video.id],
    )
    query = replace(same_view, prompt=event.event.prompt, state=State.OPEN, order="score")
    others = [
        each
        for each in list_events(workspace, query, limit=_CANDIDATES)
        if each.id != event.id
        and (each.video.scene, _look_stream(each.peak.video)) == (video.scene, _look_stream(video))
        and (not (event.box and each.box) or _overlap(event.box, each.box) > _SAME_PLACE)
    ]
    looks = list(where_possible([event, *others], partial(_look, workspace)))
    if not looks or looks[0][0] is not event:
        return []
    return [each for each, look in looks[1:] if look @ looks[0][1] > _ALIKE_COSINE]


def _overlap(one: Sequence[float], other: Sequence[float]) -> float:
    """Intersection over union."""
    boxes = np.array([one, other])
    shared = (boxes[:, 2:].min(axis=0) - boxes[:, :2].max(axis=0)).clip(0).prod()
    return float(shared / ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum() - shared))


def _look_stream(video: Video) -> str | None:
    """Pictures tell unnamed cameras apart. Other streams do not: any two fires read the same."""
    if "visual" in video.streams:
        return "visual"
    return min(stream_names(video), default=None)


def _look(workspace: Workspace, each: LibraryEvent) -> Array:
    video, frame, _ = each.peak
    stream = str(_look_stream(video))

    def read() -> Array:
        encoder = video.dataset.sentence_encoder
        [ready] = with_text(workspace.root, [video], encoder) if stream == "text" else [video]
        rows = Timelines(workspace.root, ready).stream(stream)
        return unit(rows.values[rows.spans.index_of(frame)])

    key = (
        "look",
        workspace.root,
        repr(video.scored_content()),
        video.dataset.sentence_encoder,
        frame,
    )
    return memory.keep_result(key, read, lambda look: look.nbytes)
