"""Learns each scene's norms, and checks them on normal footage that they have not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lap_core.anticipation.findings import Findings
from lap_core.anticipation.forecast import highest_ahead, weigh_cues
from lap_core.anticipation.local.footprints import Footprints
from lap_core.anticipation.local.judging import Judge, surprise_of
from lap_core.anticipation.local.norms import (
    REASONS,
    REST,
    SPEED,
    TALLY_SHAPE,
    Norms,
    tally,
    without_places,
)
from lap_core.anticipation.local.rehearsal import rehearse
from lap_core.progress import SILENT, Progress
from lap_core.timeline import Array, Spans, Timeline

_FOLDS = 4
_PIECE_STEPS = 200
_SAMPLED_PIECES, _REHEARSALS = 64, 96
# Speed is measured well and counts from the middle on. The others count only when clearly odd.
_SPEED_QUANTILE, _OTHER_QUANTILE = 0.6, 0.995
_LEAST_TOLERANCE = np.array([0, 1, 1, 1, 1, 1, 1, 1])
_MOST_REST_TOLERANCE = 2.5  # one van that parked somewhere new must not switch the reason off
_USUAL_QUANTILE, _LEAST_USUAL = 0.99, 0.5

HeldOut = list[tuple[Footprints, Judge]]  # each piece with a judge that has not seen it


@dataclass(frozen=True)
class LocalHead:
    """The arrays have a row per scene, and a last one for the pooled model."""

    tallies: Array
    tolerances: Array
    usual_surprises: Array  # high for normal footage, so that scores compare between scenes
    cue_weights: Array  # (cues, horizons)

    reasons = REASONS

    def examine(self, footprints: Footprints, steps: Spans, scene: int | None) -> Findings:
        row = -1 if scene is None else scene
        verdict = Judge(Norms.of(self.tallies[row]), self.tolerances[row])(footprints)
        ahead = surprise_of(verdict.cues(footprints.step_s) @ self.cue_weights)
        usual = self.usual_surprises[row]
        return Findings(
            steps, verdict.surprise / usual, ahead / usual, verdict.boxes, verdict.reasons
        )

    def arrays(self) -> Mapping[str, Array]:
        return vars(self)


def fit(
    scenes: Sequence[Sequence[Footprints]],
    others: Sequence[Footprints] = (),
    seed: int = 0,
    progress: Progress = SILENT,
) -> tuple[LocalHead, list[Timeline]]:
    """The head, and its surprise on held-out footage. `others` only join the pooled model."""
    progress.begin("Learning what is normal", 2 * len(scenes) + 2)
    folds = [_folds(stretches) for stretches in (*scenes, others)]
    by_fold = [np.stack([_tally(fold) for fold in each]) for each in folds]
    pooled_folds = [[piece for each in folds for piece in each[n]] for n in range(_FOLDS)]
    by_fold[-1] = np.stack([without_places(fold) for fold in np.sum(by_fold, axis=0)])
    folds[-1] = pooled_folds

    held_out, usual, surprises = [], [], []
    for number, (pieces, tallies) in enumerate(zip(folds, by_fold, strict=True)):
        held_out.append(_hold_out(pieces, tallies))
        progress.advance()
        is_extra = 0 < number == len(scenes)  # the pooled model sees the same footage again
        judged = _sample(held_out[-1]) if is_extra else held_out[-1]
        found = [judge(piece).surprise for piece, judge in judged]
        usual.append(max(np.quantile(np.concatenate(found), _USUAL_QUANTILE), _LEAST_USUAL))
        if not is_extra:
            pairs = zip(judged, found, strict=True)
            surprises += [Timeline(_steps(piece), each / usual[-1]) for (piece, _), each in pairs]
        progress.advance()
    head = LocalHead(
        np.stack([tallies.sum(axis=0) for tallies in by_fold]).astype(np.float32),
        np.stack([each[0][1].tolerance for each in held_out]),
        np.array(usual),
        _learn_forecast(held_out[:-1] or held_out, np.random.default_rng(seed)),
    )
    return head, surprises


def _folds(stretches: Sequence[Footprints]) -> list[list[Footprints]]:
    """Consecutive parts of the footage, so that a held-out walker was not also seen in training."""
    total = sum(map(len, stretches))
    steps = int(np.clip(total // _FOLDS, 1, _PIECE_STEPS))
    folds: list[list[Footprints]] = [[] for _ in range(_FOLDS)]
    before = 0
    for piece in (piece for stretch in stretches for piece in stretch.parts(steps)):
        folds[(before + len(piece) // 2) * _FOLDS // total].append(piece)
        before += len(piece)
    return folds


def _tally(pieces: Sequence[Footprints]) -> Array:
    return sum((tally(piece.opened()) for piece in pieces), np.zeros(TALLY_SHAPE))


def _hold_out(folds: list[list[Footprints]], tallies: Array) -> HeldOut:
    """A reason that often surprises on held-out normal footage is trusted less."""
    norms = [Norms.of(np.delete(tallies, n, axis=0).sum(axis=0)) for n in range(_FOLDS)]
    unseen = [(piece, norms[n]) for n, fold in enumerate(folds) for piece in fold]
    oddness = [np.zeros((1, len(REASONS)))]
    for stored, others in unseen[:: -(-len(unseen) // _SAMPLED_PIECES)]:
        piece = stored.opened()
        oddness.append(others.oddness(piece)[piece.moving > 0])
    speed, tolerance = np.quantile(np.concatenate(oddness), [_SPEED_QUANTILE, _OTHER_QUANTILE], 0)
    tolerance[SPEED], tolerance[REST] = speed[SPEED], min(tolerance[REST], _MOST_REST_TOLERANCE)
    tolerance = np.maximum(tolerance, _LEAST_TOLERANCE)
    return [(piece, Judge(others, tolerance)) for piece, others in unseen]


def _learn_forecast(scenes: list[HeldOut], rng: np.random.Generator) -> Array:
    stages = [each for scene in scenes for each in _sample(scene)]
    cues, comes = [], []
    for number in np.resize(rng.permutation(len(stages)), _REHEARSALS):
        piece, judge = stages[number]
        staged, is_abnormal = rehearse(piece, judge.norms, rng)
        cues.append(judge(staged).cues(staged.step_s))
        comes.append(highest_ahead(is_abnormal, staged.step_s))
    return weigh_cues(np.concatenate(cues), np.concatenate(comes))


def _sample(pieces: HeldOut) -> HeldOut:
    return pieces[:: -(-len(pieces) // _SAMPLED_PIECES)]


def _steps(piece: Footprints) -> Spans:
    return Spans.per_frame(np.append(0, piece.step_s.cumsum()))
