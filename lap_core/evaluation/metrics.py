"""The figures of an evaluation, from each video's scores and truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lap_core.evaluation.ranking import Ranking, auc_per_group
from lap_core.evaluation.stretches import Stretches
from lap_core.timeline import Array, Timeline

TITLES = {
    "auc": "AUC, all frames",
    "ap": "Average precision",
    "auc_abn": "AUC, abnormal videos",
    "auc_per_video": "AUC within a video, mean",
    "video_auc": "AUC of whole videos",
    "far": "False alarm rate",
    "far_abn": "False alarm rate, abnormal videos",
}
_NO_TIMES = "no abnormal video has event times"
_ONE_CLASS = "it needs both normal and abnormal {}"


@dataclass(frozen=True)
class VideoWithTruth:
    scores: Timeline
    is_abnormal: bool
    truth: Timeline | None  # None for an abnormal video without event times
    categories: Sequence[str] = ()


@dataclass(frozen=True)
class Metrics:
    """Fractions from 0 to 1. A figure that is None has its reason in `undefined`."""

    auc: float | None
    ap: float | None
    auc_abn: float | None
    far: float | None
    far_abn: float | None
    auc_per_video: float | None
    video_auc: float | None
    per_class: dict[str, float | None]
    per_class_ap: dict[str, float | None]
    per_class_video_auc: dict[str, float | None]
    intervals: dict[str, tuple[float, float]]  # 95%, from a bootstrap over videos
    undefined: dict[str, str]
    videos: int
    videos_without_times: int
    frames: int


def compute_metrics(videos: Sequence[VideoWithTruth], resamples: int = 200) -> Metrics:
    """Frame figures cover the videos with truth, concatenated; a video's score is its peak."""
    stretches = stretches_of(videos)
    timed = stretches.with_truth()
    frames = Ranking(*timed)
    abnormal = np.array([video.is_abnormal for video in videos])
    whole = rank_whole_videos(videos, stretches)
    within = auc_per_group(*timed, len(videos))

    def figures(copies: Array) -> dict[str, float | None]:
        pooled, on_abnormal = frames.counts(copies), frames.counts(copies * abnormal)
        mixed = copies * ~np.isnan(within)
        return {
            "auc": pooled.auc(),
            "ap": pooled.average_precision(),
            "auc_abn": on_abnormal.auc(),
            "far": pooled.false_alarm_rate(),
            "far_abn": on_abnormal.false_alarm_rate(),
            "auc_per_video": float(np.nansum(within * mixed) / mixed.sum())
            if mixed.any()
            else None,
            "video_auc": whole.counts(copies).auc(),
        }

    overall = figures(np.ones(len(videos)))
    classes = {
        name: np.array([name in video.categories or not video.is_abnormal for video in videos])
        for name in sorted({name for video in videos for name in video.categories})
    }
    class_counts = {name: frames.counts(members) for name, members in classes.items()}
    untimed = sum(video.truth is None for video in videos)
    frame_reason = _NO_TIMES if 0 < untimed == abnormal.sum() else _ONE_CLASS.format("frames")
    return Metrics(
        **overall,
        per_class={name: counts.auc() for name, counts in class_counts.items()},
        per_class_ap={name: counts.average_precision() for name, counts in class_counts.items()},
        per_class_video_auc={name: whole.counts(rows).auc() for name, rows in classes.items()},
        intervals=_bootstrap(figures, abnormal, resamples),
        undefined={
            name: _ONE_CLASS.format("videos") if name == "video_auc" else frame_reason
            for name, value in overall.items()
            if value is None
        },
        videos=len(videos),
        videos_without_times=untimed,
        frames=sum(video.truth.spans.frame_count for video in videos if video.truth),
    )


def stretches_of(videos: Sequence[VideoWithTruth]) -> Stretches:
    return Stretches([video.scores for video in videos], [video.truth for video in videos])


def rank_whole_videos(videos: Sequence[VideoWithTruth], stretches: Stretches) -> Ranking:
    peaks = np.maximum.reduceat(stretches.scores, stretches.video_edges[:-1])
    labels = np.array([video.is_abnormal for video in videos])
    return Ranking(peaks, labels, np.ones(len(videos)), np.arange(len(videos)))


def _bootstrap(
    figures: Callable[[Array], dict[str, float | None]], abnormal: Array, resamples: int
) -> dict[str, tuple[float, float]]:
    """Normal and abnormal videos are drawn separately, so that every draw has both."""
    rng = np.random.default_rng(0)
    classes = [np.flatnonzero(abnormal), np.flatnonzero(~abnormal)]
    drawn: dict[str, list[float]] = {}
    for _ in range(resamples if len(abnormal) > 2 else 0):
        chosen = np.concatenate([rng.choice(members, len(members)) for members in classes])
        for name, value in figures(np.bincount(chosen, minlength=len(abnormal))).items():
            if value is not None:
                drawn.setdefault(name, []).append(value)
    bounds = {name: np.percentile(values, [2.5, 97.5]) for name, values in drawn.items()}
    return {name: (float(low), float(high)) for name, (low, high) in bounds.items()}
