"""Fits the constants of the score from pictures, and measures it with each camera left out in turn.

The development footage is `cameras`, `ucf-20` and `samples`, under the default dictionary. Every
combination of a few values per weight is tried. The best has the highest sum of the two frame AUCs
on `ucf-20`, pooled and within videos, and of half of three shares: incidents found, incidents found
and named, and the training clips of `fights` found and named. Those are averaged over thresholds
for up to 30 false alarms an hour, since the few highest alone would make the choice erratic. The
threshold is set for 1 an hour, midway between the two false alarms on either side of that rate.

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
from lap_core.evaluation.incidents import Incident, Recording, event_metrics, peak_in, spans_near
from lap_core.evaluation.metrics import stretches_of
from lap_core.evaluation.ranking import Ranking, auc_per_group
from lap_core.semantics.matchers import PictureMatcher
from lap_core.semantics.weights import Weights
from lap_core.timeline import Array

_GRID = {
    "sharpness": (30, 35, 40),
    "suddenness": (0, 0.8, 1.6, 2.4),
    "struggle": (2, 3, 4),
    "rise": (0.2, 0.4),
    "rush": (6, 8),
}
_ALARMS_PER_HOUR, _ALLOWED_ALARMS = 1, range(17)


@dataclass(frozen=True)
class _Trial:
    """What one set of weights makes of each clip."""

    matcher: PictureMatcher
    recordings: list[Recording]
    peaks: list[list[tuple[float, float]]]  # in its incidents; again, or 0 if named wrongly
    alarms: list[Alarms]
    frames: Ranking  # of `ucf-20`
    frame_aucs: Array  # within each clip of it; NaN for the others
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
        shares = (np.mean(each[:, None] > thresholds) for each in (*peaks.T, self.named_fights))
        pooled = self.frames.counts(np.bincount(clips, minlength=len(self.peaks))).auc() or 0
        return float(pooled + np.nanmean(self.frame_aucs[list(clips)]) + sum(shares) / 2)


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
    figures["as fitted: AUC within a ucf-20 video"] = float(np.nanmean(best.frame_aucs))
    figures["as fitted: fights named"] = float(np.mean(best.named_fights > 0))
    for term in list(_GRID)[1:]:
        without = _try(replace(best.matcher.weights, **{term: 0}), clips, fights)
        figures[f"without {term}: found"] = event_metrics(list(left_out([without]))).found
        figures[f"without {term}: AUC within a ucf-20 video"] = float(
            np.nanmean(without.frame_aucs)
        )
        figures[f"without {term}: fights named"] = float(np.mean(without.named_fights > 0))
    return figures | {f"fitted: {name}": value for name, value in asdict(fitted).items()}


def _try(weights: Weights, clips: Sequence[Clip], fights: Sequence[Clip]) -> _Trial:
    dictionary = lap_core.load_dictionary("default")
    matcher = PictureMatcher(dictionary, open_encoder().embed_sentences, weights=weights)
    recordings = [c.with_scores(scores_from(matcher, c.streams), matcher) for c in clips]
    known = [replace(c.known, scores=r.scores) for c, r in zip(clips, recordings, strict=True)]
    *_, numbers = timed = stretches_of(known).with_truth()
    is_ucf = np.array([clip.video.dataset.name == "ucf-20" for clip in clips])[numbers]
    scores, labels, lengths, numbers = (column[is_ucf] for column in timed)
    frames = scores, labels, lengths, numbers
    peaks = (scores_from(matcher, clip.streams).peak() for clip in fights)
    return _Trial(
        matcher,
        recordings,
        [[_peaks(each, incident) for incident in each.incidents] for each in recordings],
        [Alarms.of([(each.scores, each.is_normal)]) for each in recordings],
        Ranking(*frames),
        auc_per_group(*frames, len(clips)),
        np.array([peak.score * (peak.category == "Fighting") for peak in peaks]),
    )


def _peaks(recording: Recording, incident: Incident) -> tuple[float, float]:
    assert recording.category_of
    peak, near = peak_in(recording.scores, incident), spans_near(recording.scores, incident)
    return peak, peak * incident.is_named_by(recording.category_of(near.start, near.stop))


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
