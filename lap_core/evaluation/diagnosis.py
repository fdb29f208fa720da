"""Where a detector fails: its ROC and precision-recall curves, and its worst mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lap_core.evaluation.metrics import ScoredVideo, stretches
from lap_core.evaluation.ranking import Ranking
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


def diagnose(videos: Sequence[ScoredVideo], ids: Sequence[int]) -> Diagnosis:
    has_times = any(video.truth and video.truth.values.any() for video in videos)
    if has_times:
        pieces = (stretches(video, number) for number, video in enumerate(videos))
        ranking = Ranking(*map(np.concatenate, zip(*pieces, strict=True)))
    else:
        peaks = np.array([video.scores.values.max() for video in videos])
        labels = np.array([video.is_abnormal for video in videos])
        ranking = Ranking(peaks, labels, np.ones(len(videos)), np.arange(len(videos)))
    counts = ranking.counts()
    found, wrong = counts.positives.cumsum(), counts.negatives.cumsum()
    rate, recall = wrong / max(wrong[-1], 1), found / max(found[-1], 1)
    # Points evenly spaced along the ROC curve, so that its steep start keeps its detail.
    kept = np.unique(
        np.searchsorted(rate + recall, np.linspace(0, (rate + recall)[-1], _CURVE_POINTS))
    )
    kept = kept if found[-1] and wrong[-1] else kept[:0]
    curves = (
        each[kept].round(4).tolist()
        for each in (rate, recall, found / (found + wrong), counts.thresholds)
    )
    mistakes = [_mistakes(video, video_id) for video, video_id in zip(videos, ids, strict=True)]
    misses, alarms = (
        sorted((each for pair in mistakes for each in pair[kind]), key=lambda each: each.score)
        for kind in (0, 1)
    )
    false_positive_rate, recalls, precision, threshold = curves
    return Diagnosis(
        "frames" if has_times else "videos",
        false_positive_rate,
        recalls,
        precision,
        threshold,
        misses[:_MISTAKES],
        alarms[::-1][:_MISTAKES],
    )


def _mistakes(video: ScoredVideo, video_id: int) -> tuple[list[Mistake], list[Mistake]]:
    scores = video.scores
    abnormal = np.ones(len(scores), bool)
    if video.truth:
        spans = video.truth.spans.cut_at(np.append(scores.spans.frames, video.truth.spans.frames))
        scores, abnormal = scores.align(spans), video.truth.align(spans).values

    def highest(rows: Array) -> Mistake:
        row = rows[scores.values[rows].argmax()]
        edges = scores.spans
        return Mistake(
            video_id, int(edges.frames[row]), float(edges.seconds[row]), float(scores.values[row])
        )

    events = np.flatnonzero(np.diff(abnormal, prepend=False, append=False)).reshape(-1, 2)
    misses = [highest(np.arange(first, end)) for first, end in events]
    return misses, [] if abnormal.all() else [highest(np.flatnonzero(~abnormal))]
