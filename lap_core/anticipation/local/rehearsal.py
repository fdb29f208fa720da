"""Incidents staged in normal footage, from which the forecast learns what their signs are worth.

Normal footage alone would teach it only that every stir dies down.
"""

import numpy as np

from lap_core.anticipation.local.footprints import Footprints
from lap_core.anticipation.local.norms import Norms
from lap_core.encoders.patches import CELL, SWERVE, TRAVEL
from lap_core.timeline import Array

_LEAD_UP_S, _INCIDENT_S = (0.5, 2.5), (1.0, 3.0)
_FORBIDDEN_RARITY, _TRESPASSING_CELLS = 3.0, 1.5


def rehearse(
    normal: Footprints, norms: Norms, rng: np.random.Generator
) -> tuple[Footprints, Array]:
    """The footage with one incident at a random time, and which steps are abnormal."""
    normal = normal.opened()
    lead_up_s, length_s = rng.uniform(*_LEAD_UP_S), rng.uniform(*_INCIDENT_S)
    times = normal.step_s.cumsum()[normal.step]
    since_s = times - rng.uniform(0, normal.duration_s) + lead_up_s
    since_s *= (since_s > 0) & (since_s < lead_up_s + length_s)
    if rng.random() < 0.5 or not normal.moving.any():
        return _rush(normal, since_s / lead_up_s, rng.uniform(0.5, 1.5))
    return _stray(normal, since_s, rng.uniform(0, 2 * np.pi), norms)


def _rush(normal: Footprints, stage: Array, burst: float) -> tuple[Footprints, Array]:
    """Everything speeds up a little while `stage` goes from 0 to 1, and then a lot."""
    gain = 1 + 0.6 * stage.clip(max=1) + burst * (stage > 1)
    patches = normal.patches.copy()
    patches[:, TRAVEL] *= gain[:, None]
    patches[:, SWERVE] *= gain
    is_abnormal = np.bincount(normal.step, normal.moving * (stage > 1), len(normal)) > 0
    return normal.with_patches(patches, normal.step), is_abnormal


def _stray(
    normal: Footprints, since_s: Array, angle: float, norms: Norms
) -> tuple[Footprints, Array]:
    """Everything drifts one way at its usual speed. It is an incident where nothing ever goes."""
    speed = np.median(np.hypot(*normal.velocity[normal.moving > 0].T))
    drift, strays = speed * np.array([np.cos(angle), np.sin(angle)]), since_s > 0
    patches = normal.patches.copy()
    patches[strays, TRAVEL] = drift * normal.step_s[normal.step[strays], None]
    cell, is_inside = normal.moved(since_s[:, None] * drift)
    patches[:, CELL] = cell
    trespasses = strays & is_inside & (norms.place_rarity[cell, 0] > _FORBIDDEN_RARITY)
    trespassing = np.bincount(normal.step, normal.moving * trespasses, len(normal))
    staged = normal.with_patches(patches[is_inside], normal.step[is_inside])
    return staged, trespassing > _TRESPASSING_CELLS
