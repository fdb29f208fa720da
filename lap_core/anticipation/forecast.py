"""What forecasts share: memory of the past, and weights learned for signs of the future."""

from dataclasses import dataclass

import numpy as np

from lap_core.timeline import HORIZONS_S, Array, Timeline

_SHRINKAGE = 1e-4


@dataclass(frozen=True)
class Outlook:
    """Scores from 0 to 1 that use no frame after the end of their own span."""

    present: Timeline  # the detector's own score, which as a forecast is the persistence baseline
    ahead: Timeline  # (N, horizons) for an anomaly within each of `HORIZONS_S`

    @classmethod
    def persisting(cls, present: Timeline) -> Outlook:
        """The forecast of a scorer that has learned none: things stay as they are."""
        ahead = np.repeat(present.values[:, None], len(HORIZONS_S), axis=1)
        return cls(present, Timeline(present.spans, ahead))

    def by_horizon(self) -> dict[float, Timeline]:
        columns = zip(HORIZONS_S, self.ahead.values.T, strict=True)
        return {horizon_s: Timeline(self.ahead.spans, each) for horizon_s, each in columns}


def running_mean(values: Array, step_s: Array, memory_s: float) -> Array:
    """An exponential mean of each row and those before it, starting from the first."""
    means = np.array(values, float)
    for row, kept in enumerate(np.exp(-step_s[1:] / memory_s), 1):
        means[row] += kept * (means[row - 1] - means[row])
    return means


def highest_ahead(values: Array, step_s: Array) -> Array:
    """The highest value that begins within each horizon of a row's end. (N,) -> (N, horizons)."""
    ends = step_s.cumsum()
    first = np.arange(1, len(values) + 1)
    padded = np.append(values, [values[-1]] * 2)  # the last row goes on
    columns = []
    for horizon_s in HORIZONS_S:
        last = np.searchsorted(ends, ends + horizon_s - 1e-6).clip(min=first)
        columns.append(np.maximum.reduceat(padded, np.column_stack([first, last + 1]).ravel())[::2])
    return np.column_stack(columns)


def weigh_cues(cues: Array, comes: Array) -> Array:
    """Logistic regression per horizon, scaled so that the first cue, the present, weighs 1.

    No cue may count against its meaning, so one that predicts nothing leaves the present alone.
    Shapes: (N, cues), (N, horizons) -> (cues, horizons).
    """
    from scipy.optimize import minimize

    inputs = np.column_stack([np.ones(len(cues)), cues])
    shrinkage = np.append([0, 0], np.full(cues.shape[1] - 1, _SHRINKAGE))

    def loss(weights: Array, labels: Array) -> tuple[float, Array]:
        logits = inputs @ weights
        surprisal = np.logaddexp(0, logits)
        errors = np.exp(logits - surprisal) - labels
        value = (surprisal - labels * logits).mean() + shrinkage @ np.square(weights)
        return value, errors @ inputs / len(labels) + 2 * shrinkage * weights

    bounds = [(None, None), (0.5, None), *[(0, None)] * (cues.shape[1] - 1)]
    start = np.eye(len(bounds))[1]
    fitted = [minimize(loss, start, (each,), jac=True, bounds=bounds).x for each in comes.T]
    return np.column_stack([weights[1:] / weights[1] for weights in fitted])
