"""The anticipation protocol (Cao et al. 2023): is there an anomaly within the next h seconds?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lap_core.evaluation.ranking import Ranking
from lap_core.timeline import Array, Spans, Timeline


@dataclass(frozen=True)
class ForecastVideo:
    clock: Spans
    truth: Timeline
    present: Timeline  # the detector's own causal score
    ahead: Mapping[float, Timeline]  # by horizon in seconds


@dataclass(frozen=True)
class HorizonMetrics:
    """The onset figures cover the frames that are still normal. None is undefined."""

    horizon_s: float
    auc: float | None
    onset_auc: float | None
    persistence_auc: float | None
    persistence_onset_auc: float | None
    frames: int
    onsets: int


def horizon_labels(is_abnormal: Array, seconds: Array, horizon_s: float) -> Array:
    """Whether any of the frames t+1 … t+h is abnormal, for every t that has those frames.

    Frame t+h is the one nearest to the horizon, and the earlier of two as near: 0.5 s is 12 frames
    at 25 a second, and 15 at 29.97. Shapes: (N,) and (N + 1,) frame edges -> (N - h,).
    """
    middles = (seconds[:-1] + seconds[1:]) / 2
    frames = np.arange(len(is_abnormal))
    last = np.searchsorted(middles, seconds[:-1] + horizon_s - 1e-6).clip(min=frames + 1)
    so_far = is_abnormal.cumsum()
    kept = last < len(frames)
    return np.asarray(so_far[last[kept]] > so_far[kept])


def anticipation_metrics(videos: Sequence[ForecastVideo], horizon_s: float) -> HorizonMetrics:
    """One AUC over all videos' frames. A span's score counts only from the span's end."""
    tables = [_stretches(video, horizon_s) for video in videos]
    ahead, present, comes, is_now, lengths = np.hstack([np.empty((5, 0)), *tables])
    has_forecast = all(horizon_s in video.ahead for video in videos)

    def aucs(scores: Array) -> list[float | None]:
        ranking = Ranking(scores, comes.astype(int), lengths, is_now.astype(int))
        return [ranking.counts(np.array(weights)).auc() for weights in ([1, 1], [1, 0])]

    auc, onset_auc = aucs(ahead) if has_forecast else (None, None)
    onsets = sum((np.diff(video.truth.values.astype(int)) == 1).sum() for video in videos)
    persistence, persistence_onset = aucs(present)
    return HorizonMetrics(
        horizon_s, auc, onset_auc, persistence, persistence_onset, int(lengths.sum()), int(onsets)
    )


def _stretches(video: ForecastVideo, horizon_s: float) -> Array:
    """Forecast, present score, label, present truth and length of each run of like frames."""
    edges = np.arange(video.clock.frame_count + 1)
    truth = np.repeat(video.truth.values, video.truth.spans.lengths)
    comes = horizon_labels(truth, video.clock.time_of(edges), horizon_s)
    frames = edges[: len(comes)]
    scores = video.ahead.get(horizon_s, video.present), video.present
    table = np.stack([*(s.known_by(frames, before=-np.inf) for s in scores), comes, truth[frames]])
    is_first = np.append(True, (table[:, 1:] != table[:, :-1]).any(axis=0))[: len(frames)]
    return np.vstack([table[:, is_first], np.diff(frames[is_first], append=len(frames))])
