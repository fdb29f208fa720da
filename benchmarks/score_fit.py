"""Fits the constants of the score from pictures, and measures it with each camera left out in turn.

The development footage is `cameras`, `ucf-20` and `samples`, under the default dictionary. Every
combination of a few values per weight is tried. The best has the highest sum of three figures: the
share of incidents found, averaged over thresholds that allow 0 to 4 false alarms; the frame AUC
within videos; and half the share of the training clips of `fights` that are found and named. The
threshold lies midway between the false alarm that 3 an hour allow and the next.

The left-out figures use weights and a threshold that were fitted without that camera. The terms
and the everyday sentences were chosen with all of this footage in view, so new cameras will do
worse. The figures without a term have the other weights as fitted, and a threshold of their own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from statistics import fmean

import numpy as np

import lap_core
from benchmarks.common import Figures, workspace_with
from benchmarks.development import DATASETS, Clip, clips_of, scores_from
from lap_core.datasets.annotation import TRAIN
from lap_core.encoders.image_text import open_encoder
from lap_core.evaluation.alarms import Alarms
from lap_core.evaluation.incidents import Recording, event_metrics, peak_in
from lap_core.evaluation.metrics import stretches_of
from lap_core.evaluation.ranking import auc_per_group
from lap_core.semantics.matchers import PictureMatcher
from lap_core.semantics.weights import Weights
from lap_core.timeline import Array

_GRID = {
    "sharpness": (30, 40, 55),
    "suddenness": (0.7, 1.3, 2),
    "struggle": (1.5, 3, 4.5),
    "rise": (0.25, 0.5),
    "rush": (6, 8),
}
_ALARMS_PER_HOUR, _ALLOWED_ALARMS = 3, range(5)


@dataclass(frozen=True)
class _Trial:
    """What one set of weights makes of each clip."""

    matcher: PictureMatcher
    recordings: list[Recording]
    peaks: list[list[float]]  # in its incidents
    alarms: list[Alarms]
    frame_aucs: Array
    named_fights: Array  # the peak of each training fight, or 0 if that is named wrongly

    def alarms_in(self, clips: Sequence[int]) -> Alarms:
        lows, highs = zip(*(vars(self.alarms[n]).values() for n in clips), strict=True)
        return Alarms(np.sort(np.concatenate(lows)), np.sort(np.concatenate(highs)))

    def threshold(self, clips: Sequence[int], normal_hours: float) -> float:
        alarms, allowed = self.alarms_in(clips), int(_ALARMS_PER_HOUR * normal_hours)
        return fmean(alarms.threshold_for(count) for count in (allowed, allowed + 1))

    def merit(self, clips: Sequence[int]) -> float:
        alarms = self.alarms_in(clips)
        thresholds = np.array([alarms.threshold_for(count) for count in _ALLOWED_ALARMS])
        peaks = np.array([peak for number in clips for peak in self.peaks[number]])
        found, fights = (np.mean(each[:, None] > thresholds) for each in (peaks, self.named_fights))
        return float(found + np.nanmean(self.frame_aucs[list(clips)]) + fights / 2)


def measure() -> Figures:
    workspace = workspace_with(*DATASETS, "fights")
    clips = clips_of(workspace, DATASETS)
    fights = [c for c in clips_of(workspace, ["fights"]) if c.video.split == TRAIN]
    fights = [clip for clip in fights if clip.known.is_abnormal]
    grid = [
        Weights(**dict(zip(_GRID, each, strict=True)), midpoint=0)
        for each in product(*_GRID.values())
    ]
    trials = [_try(weights, clips, fights) for weights in grid]

    def fit(numbers: Sequence[int], among: Sequence[_Trial]) -> tuple[_Trial, float]:
        best = max(among, key=lambda trial: trial.merit(numbers))
        normal_s = sum(clips[n].video.duration_s for n in numbers if not clips[n].known.is_abnormal)
        return best, best.threshold(numbers, normal_s / 3600)

    def left_out(among: Sequence[_Trial]) -> Iterator[Recording]:
        for camera in sorted({clip.camera for clip in clips}):
            trial, threshold = fit([n for n, c in enumerate(clips) if c.camera != camera], among)
            own = (r for r, c in zip(trial.recordings, clips, strict=True) if c.camera == camera)
            yield from (replace(recording, threshold=threshold) for recording in own)

    best, threshold = fit(range(len(clips)), trials)
    midpoint = float(np.log(threshold / (1 - threshold))) / best.matcher.score_curve[1]
    fitted = replace(best.matcher.weights, midpoint=round(midpoint, 2))
    figures = _figures("left out", list(left_out(trials)))
    figures |= _figures("as fitted", _try(fitted, clips, fights).recordings)
    for term in list(_GRID)[1:]:
        without = _try(replace(best.matcher.weights, **{term: 0}), clips, fights)
        figures[f"without {term}: found"] = event_metrics(list(left_out([without]))).found
    return figures | {f"fitted: {name}": value for name, value in asdict(fitted).items()}


def _try(weights: Weights, clips: Sequence[Clip], fights: Sequence[Clip]) -> _Trial:
    dictionary = lap_core.load_dictionary("default")
    matcher = PictureMatcher(dictionary, open_encoder().embed_sentences, weights=weights)
    recordings = [c.with_scores(scores_from(matcher, c.visual, c.motion), matcher) for c in clips]
    known = [replace(c.known, scores=r.scores) for c, r in zip(clips, recordings, strict=True)]
    peaks = (scores_from(matcher, clip.visual, clip.motion).peak() for clip in fights)
    return _Trial(
        matcher,
        recordings,
        [[peak_in(each.scores, incident) for incident in each.incidents] for each in recordings],
        [Alarms.of([(each.scores, each.is_normal)]) for each in recordings],
        auc_per_group(*stretches_of(known).with_truth(), len(clips)),
        np.array([peak.score * (peak.category == "Fighting") for peak in peaks]),
    )


def _figures(title: str, recordings: Sequence[Recording]) -> Figures:
    events = event_metrics(recordings)
    figures = {
        "incidents": events.incidents,
        "found": events.found,
        "named": events.named,
        "false alarms": events.false_alarms,
        "ordinary minutes": 60 * events.normal_hours,
        "median delay, in seconds": events.median_delay_s,
    }
    return {f"{title}: {name}": float(value or 0) for name, value in figures.items()}
