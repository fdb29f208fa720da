"""Judges what a picture shows by how far it is from the nearest of its camera's normal ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lap_core.anticipation.findings import Findings
from lap_core.encoders.vectors import unit
from lap_core.timeline import Array, Timeline

REASON = "Looks unlike anything that is usual here"
PREFIX = "appearance."  # of its arrays in a model file

_LOOKS_PER_SCENE, _FOLDS, _CHUNK_ROWS = 1024, 4, 4096
_LEAST_TOLERANCE = 0.08  # in cosine distance; a picture that never changed must allow for noise
_STEEPNESS = 2.0  # surprise per further tolerance of distance


@dataclass(frozen=True)
class Appearance:
    looks: Array  # (K, D) embeddings of normal seconds
    scenes: Array  # (K,) the number of each one's scene
    tolerances: Array  # (scenes,) how far any held-out normal second is from the others

    @classmethod
    def fit(cls, scenes: Sequence[Array]) -> Appearance:
        """From each scene's normal embeddings, in order of time."""
        kept = [unit(rows[:: max(1, -(-len(rows) // _LOOKS_PER_SCENE))]) for rows in scenes]
        numbers = np.repeat(np.arange(len(kept)), list(map(len, kept)))
        return cls(np.concatenate(kept, dtype="f2"), numbers, np.array(list(map(_tolerance, kept))))

    @classmethod
    def among(cls, arrays: Mapping[str, Array]) -> Appearance | None:
        own = {k.removeprefix(PREFIX): v for k, v in arrays.items() if k.startswith(PREFIX)}
        return cls(**own) if own else None

    def arrays(self) -> dict[str, Array]:
        return {PREFIX + name: values for name, values in vars(self).items()}

    def added_to(
        self, found: Findings, visual: Timeline, boxes: Timeline, scene: int, reason: int
    ) -> Findings:
        """Raise the surprise where the last whole second looked stranger than anything moved."""
        if not len(normal := unit(self.looks[self.scenes == scene])):
            return found
        excess = (_distances(visual.values, normal) / self.tolerances[scene] - 1).clip(min=0)
        last_frames = found.steps.frames[1:] - 1
        surprise = Timeline(visual.spans, _STEEPNESS * excess).known_by(last_frames, before=0)
        wins = surprise > found.surprise
        return replace(
            found,
            surprise=np.maximum(found.surprise, surprise),
            ahead=np.maximum(found.ahead, surprise[:, None]),
            boxes=np.where(wins[:, None], boxes.known_by(last_frames, np.nan), found.boxes),
            reasons=np.where(wins, reason, found.reasons),
        )


def _tolerance(looks: Array) -> float:
    """Consecutive parts are held out, since the next second always looks much the same."""
    if len(looks) < _FOLDS:
        return np.inf
    folds = np.arange(len(looks)) * _FOLDS // len(looks)
    held_out = [_distances(looks[folds == n], looks[folds != n]) for n in range(_FOLDS)]
    return max(float(np.concatenate(held_out).max()), _LEAST_TOLERANCE)


def _distances(looks: Array, normal: Array) -> Array:
    chunks = (looks[start : start + _CHUNK_ROWS] for start in range(0, len(looks), _CHUNK_ROWS))
    return np.concatenate([1 - (unit(chunk) @ normal.T).max(axis=1) for chunk in chunks])
