"""Cuts a run's scores into events, as rows for the catalogue."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

import numpy as np

from lap_core.scoring.runs import ScoredVideo
from lap_core.semantics.events import Scores, box_at
from lap_core.workspace.records import Json
from lap_core.workspace.runs import runs_of


def event_rows(scored: Sequence[ScoredVideo], threshold: float | None = None) -> Iterator[Json]:
    """The events in these videos, each whole even where it crosses from one file into the next.

    Without a `threshold`, each video's own applies.
    """
    by_id = {each.video.id: each for each in scored}
    for run in runs_of(each.video for each in scored):
        alike = groupby((by_id[video.id] for video in run), key=lambda each: each.threshold)
        for own, group in alike:
            level, videos = own if threshold is None else threshold, list(group)
            if any(each.peak > level for each in videos):
                yield from _of_run(videos, level)


def _of_run(run: Sequence[ScoredVideo], threshold: float) -> Iterator[Json]:
    scores = Scores.joined([each.scores for each in run])
    spans, values = scores.timeline.spans, scores.timeline.values
    first_rows = np.cumsum([0, *(len(each.scores.timeline) for each in run)])
    first_frames, first_seconds = (
        spans.frames[first_rows].tolist(),
        spans.seconds[first_rows].tolist(),
    )
    for event in scores.events(threshold):
        first, end = spans.frames.searchsorted([event.start_frame, event.end_frame]).tolist()
        peak = first + int(values[first:end].argmax())
        begins, peaks, ends = (
            first_rows.searchsorted([first, peak, end - 1], "right") - 1
        ).tolist()
        video, zero, zero_s = run[begins].video, first_frames[begins], first_seconds[begins]
        later = [
            [run[n].video.id, min(event.end_frame, first_frames[n + 1]) - first_frames[n]]
            for n in range(begins + 1, ends + 1)
        ]
        yield {
            "dataset_id": video.dataset_id,
            "video_id": video.id,
            "start_frame": event.start_frame - zero,
            "end_frame": event.end_frame - zero,
            "start_s": event.start_s - zero_s,
            "end_s": event.end_s - zero_s,
            "peak_frame": event.peak_frame - zero,
            "score": event.score,
            "prompt": event.prompt,
            "category": event.category,
            "or_category": event.or_category,
            "later_pieces": later or None,
            "peak_video_id": run[peaks].video.id,
            "peak_at_frame": event.peak_frame - first_frames[peaks],
            "peak_at_s": float(spans.seconds[peak]) - first_seconds[peaks],
            "doubt": float(4 * values[first:end] @ (1 - values[first:end])),
            "box": box_at(run[peaks].regions, event.peak_frame - first_frames[peaks]),
            "started_at": _as_shown(video.clock_time(event.start_s - zero_s)),
            "ended_at": _as_shown(run[ends].video.clock_time(event.end_s - first_seconds[ends])),
        }


def _as_shown(moment: datetime | None) -> datetime | None:
    return moment.replace(tzinfo=None) if moment else None
