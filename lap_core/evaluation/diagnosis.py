"""Where a detector fails: its ROC and precision-recall curves, and its worst mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lap_core.evaluation.metrics import VideoWithTruth, rank_whole_videos, stretches_of
from lap_core.evaluation.ranking import Ranking
from lap_core.evaluation.stretches import Stretches
from lap_core.timeline import Array

_CURVE_POINTS, _MISTAKES = 200, 12


@dataclass(frozen=True)
class Mistake:
    video_id: int
    frame: int
    time_s: float
    score: float


@dataclass(frozen=True)
class Diagnosis:
    """The curves are over frames, or over whole videos where no event has times."""

    unit: str
    false_positive_rate: list[float]
    recall: list[float]
    precision: list[float]
    threshold: list[float]
    misses: list[Mistake]  # events by their highest score, lowest first
    false_alarms: list[Mistake]  # each video's highest score on normal frames, highest first


def diagnose(videos: Sequence[VideoWithTruth], ids: Sequence[int]) -> Diagnosis:
    stretches = stretches_of(videos)
    has_times = any(video.truth and video.truth.values.any() for video in videos)
    frames = stretches.with_truth()
    ranking = Ranking(*frames) if has_times else rank_whole_videos(videos, stretches)
    thresholds, found, wrong = ranking.counts().curve()
    rate, recall = wrong / max(wrong[-1], 1), found / max(found[-1], 1)
    # Points evenly spaced along the ROC curve, so that its steep start keeps its detail.
    kept = np.unique(
        np.searchsorted(rate + recall, np.linspace(0, (rate + recall)[-1], _CURVE_POINTS))
    )
    kept = kept if found[-1] and wrong[-1] else kept[:0]
    curves = (
        each[kept].round(4).tolist() for each in (rate, recall, found / (found + wrong), thresholds)
    )

    def mistake(row: int) -> Mistake:
        number, frame = stretches.videos[row], int(stretches.first_frames[row])
        clock = (videos[number].truth or videos[number].scores).spans
        time_s = float(clock.time_of(frame))
        return Mistake(ids[number], frame, time_s, float(stretches.scores[row]))

    false_positive_rate, recalls, precision, threshold = curves
    return Diagnosis(
        "frames" if has_times else "videos",
        false_positive_rate,
        recalls,
        precision,
        threshold,
        list(map(mistake, _misses(stretches))),
        list(map(mistake, _false_alarms(stretches))),
    )


def _misses(stretches: Stretches) -> list[int]:
    """A video without event times is one event."""
    changes = np.flatnonzero(np.diff(stretches.labels)) + 1
    scores = np.where(stretches.labels, stretches.scores, -np.inf)
    return _peak_rows(scores, np.union1d(stretches.video_edges, changes), slice(_MISTAKES))


def _false_alarms(stretches: Stretches) -> list[int]:
    scores = np.where(stretches.labels, -np.inf, stretches.scores)
    return _peak_rows(scores, stretches.video_edges, slice(-_MISTAKES, None))[::-1]


def _peak_rows(scores: Array, edges: Array, places: slice) -> list[int]:
    """The highest row between each two edges, lowest peak first. Rows of -inf do not count."""
    peaks = np.maximum.reduceat(scores, edges[:-1])
    order = peaks.argsort(kind="stable")
    chosen = order[peaks[order] > -np.inf][places]
    return [int(edges[n] + scores[edges[n] : edges[n + 1]].argmax()) for n in chosen]
