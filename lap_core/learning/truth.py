"""Sets test videos' scores beside what really happened in them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lap_core.datasets.annotation import NORMAL, categories, frame_range, standing_confirmations
from lap_core.evaluation.incidents import Incident, Recording
from lap_core.evaluation.metrics import VideoWithTruth
from lap_core.scoring.runs import ScoredVideo
from lap_core.scoring.scorer import Scorer
from lap_core.semantics.events import Scores
from lap_core.timeline import Timeline
from lap_core.workspace.records import Video
from lap_core.workspace.runs import runs_of
from lap_core.workspace.timelines import Timelines

_OUTSIDE_THRESHOLD = 0.5  # for another method's scores, as in the papers' false alarm rate


def against_truth(
    root: Path, videos: Sequence[Video], scores: Sequence[Timeline]
) -> list[VideoWithTruth]:
    """Give each video's scores with its abnormal frames and its categories."""
    scored = []
    for video, timeline in zip(videos, scores, strict=True):
        truth, kinds = Timelines(root, video).truth(), categories(video.label)
        is_abnormal = video.label != NORMAL
        if video.reviewed or not is_abnormal:  # the analyst has had the last word
            is_abnormal = truth is None or bool(truth.values.any())
            confirmed = standing_confirmations(video.marks)
            marked = (name for mark in confirmed for name in categories(mark["label"]))
            kinds = list(dict.fromkeys([*kinds, *marked])) if is_abnormal else []
        scored.append(VideoWithTruth(timeline, is_abnormal, truth, kinds))
    return scored


def outside_recordings(videos: Sequence[Video], known: Sequence[VideoWithTruth]) -> list[Recording]:
    """Join videos into their runs, so that what crosses from one file into the next counts once."""
    by_video = dict(zip(videos, known, strict=True))
    return [_joined({video: by_video[video] for video in run}) for run in runs_of(videos)]


def recordings(
    scorer: Scorer, scored: Sequence[ScoredVideo], known: Sequence[VideoWithTruth]
) -> list[Recording]:
    """The same for one of our scorers, which has a threshold, names events and looks ahead."""
    by_video = {each.video: each for each in scored}
    found = []
    for run, plain in zip(runs_of(by_video), outside_recordings([*by_video], known), strict=True):
        scores = Scores.joined([by_video[video].scores for video in run])
        found.append(
            replace(
                plain,
                threshold=by_video[run[0]].threshold,
                category_of=scores.category_over,
                look_ahead_s=scorer.start(run[0]).look_ahead_s,
            )
        )
    return found


def _joined(run: dict[Video, VideoWithTruth]) -> Recording:
    incidents: list[Incident] = []
    zero_s = 0.0
    for video, known in run.items():
        for own in _incidents(video, known):
            incident = replace(own, start_s=zero_s + own.start_s, end_s=zero_s + own.end_s)
            if incidents and _goes_on(earlier := incidents[-1], incident):
                kinds = [*earlier.categories, *incident.categories]
                incidents[-1] = replace(earlier, end_s=incident.end_s, categories=kinds)
            else:
                incidents.append(incident)
        zero_s += known.scores.spans.duration_s
    parts = [known.scores for known in run.values()]
    is_normal = np.repeat([not known.is_abnormal for known in run.values()], list(map(len, parts)))
    return Recording(Timeline.joined(parts), _OUTSIDE_THRESHOLD, incidents, is_normal)


def _goes_on(earlier: Incident, later: Incident) -> bool:
    return earlier.is_timed and later.is_timed and abs(later.start_s - earlier.end_s) < 1e-3


def _incidents(video: Video, known: VideoWithTruth) -> list[Incident]:
    if known.truth is None:
        return [Incident(0, known.scores.spans.duration_s, known.categories, is_timed=False)]
    spans = known.truth.spans
    labelled = [(*frame_range(event, spans), event["label"]) for event in video.events]
    if video.reviewed:
        confirmed = standing_confirmations(video.marks)
        labelled += [(mark["start_frame"], mark["end_frame"], mark["label"]) for mark in confirmed]
    changes = np.diff(known.truth.values, prepend=False, append=False)
    incidents = []
    for start, end in spans.frames[changes].reshape(-1, 2):
        labels = (label for first, last, label in labelled if first < end and start < last)
        kinds = [name for label in labels for name in categories(label)] or known.categories
        start_s, end_s = spans.time_of([start, end]).tolist()
        incidents.append(Incident(start_s, end_s, kinds))
    return incidents
