"""The metrics of `lap evaluate --scores` on `xd-violence-test`, against scikit-learn on frames.

Both sides start from scores and truth in memory. scikit-learn is given frames that were expanded
beforehand, and computes the same figures, which are checked to agree: AUC and average precision
over all frames and per class, AUC on abnormal videos, within each video and of whole videos, and
false alarm rates. `two figures` is scikit-learn's pooled AUC and average precision alone, against
all of ours. `with intervals` adds what only our side computes: 200 bootstrap draws of seven
figures, the curves and the worst mistakes. The whole command also starts Python and reads 800
files. Times are medians of 5 rounds, taken in turns.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

import lap_core
from benchmarks.common import Figures, workspace_with
from benchmarks.timing import medians_s, run_lap
from lap_core.evaluation.diagnosis import diagnose
from lap_core.evaluation.metrics import VideoWithTruth, compute_metrics
from lap_core.learning.outside_scores import ScoreFolder
from lap_core.learning.truth import against_truth
from lap_core.timeline import Array

SPEED_UPS = {"speed_up": "Metrics, against scikit-learn on frames"}

_DATASET = "xd-violence-test"


@dataclass(frozen=True)
class _Frames:
    labels: Array
    scores: Array
    video: VideoWithTruth


def measure() -> Figures:
    workspace = workspace_with(_DATASET)
    folder = workspace.root / "unpacked" / _DATASET / "scores"
    videos = lap_core.list_videos(workspace, _DATASET)
    source = ScoreFolder(workspace.root, folder, videos)
    scored = against_truth(workspace.root, videos, list(map(source.timeline, videos)))
    frames = list(map(_expanded, scored))
    pooled = _pooled(frames)
    ours = compute_metrics(scored, resamples=0)
    for name, expected in _scikit_learn(frames).items():
        found = getattr(ours, name)
        np.testing.assert_allclose(
            list(found.values()) if isinstance(found, dict) else found, expected, rtol=1e-9
        )
    command = "evaluate", "--dataset", _DATASET, "--scores", folder
    s = medians_s(
        {
            "metrics": lambda: compute_metrics(scored, resamples=0),
            "scikit_learn": lambda: _scikit_learn(frames),
            "two": lambda: (roc_auc_score(*pooled), average_precision_score(*pooled)),
            "all": lambda: (compute_metrics(scored), diagnose(scored, range(len(scored)))),
            "python": lambda: lap_core.evaluate(workspace, _DATASET, scores=folder),
            "command": lambda: run_lap(workspace.root, *command),
        },
        rounds=5,
    )
    return {
        "metrics_s": s["metrics"],
        "scikit_learn_s": s["scikit_learn"],
        "speed_up": s["scikit_learn"] / s["metrics"],
        "speed_up over two figures": s["two"] / s["metrics"],
        "speed_up, with intervals": s["scikit_learn"] / s["all"],
        "speed_up over two figures, with intervals": s["two"] / s["all"],
        "lap_core.evaluate_s": s["python"],
        "whole command_s": s["command"],
        "whole command to scikit-learn's metrics": s["command"] / s["scikit_learn"],
    }


def _expanded(video: VideoWithTruth) -> _Frames:
    assert video.truth
    labels, scores = (
        each.values.repeat(each.spans.lengths) for each in (video.truth, video.scores)
    )
    return _Frames(labels, scores, video)


def _pooled(videos: Sequence[_Frames]) -> tuple[Array, Array]:
    return np.concatenate([v.labels for v in videos]), np.concatenate([v.scores for v in videos])


def _scikit_learn(videos: Sequence[_Frames]) -> dict[str, float | list[float]]:
    def false_alarms(labels: Array, scores: Array) -> float:
        return float((scores[~labels] > 0.5).mean())

    def video_auc(members: Sequence[_Frames]) -> float:
        peaks = [each.scores.max() for each in members]
        return float(roc_auc_score([each.video.is_abnormal for each in members], peaks))

    everything, abnormal = _pooled(videos), _pooled([v for v in videos if v.video.is_abnormal])
    mixed = [each for each in videos if each.labels.any() and not each.labels.all()]
    classes = [
        [v for v in videos if name in v.video.categories or not v.video.is_abnormal]
        for name in sorted({name for each in videos for name in each.video.categories})
    ]
    class_frames = list(map(_pooled, classes))
    return {
        "auc": roc_auc_score(*everything),
        "ap": average_precision_score(*everything),
        "auc_abn": roc_auc_score(*abnormal),
        "far": false_alarms(*everything),
        "far_abn": false_alarms(*abnormal),
        "auc_per_video": float(np.mean([roc_auc_score(v.labels, v.scores) for v in mixed])),
        "video_auc": video_auc(videos),
        "per_class": [roc_auc_score(*each) for each in class_frames],
        "per_class_ap": [average_precision_score(*each) for each in class_frames],
        "per_class_video_auc": list(map(video_auc, classes)),
    }
