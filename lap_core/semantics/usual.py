"""Weighs each picture's evidence against what its camera has shown before."""

from functools import partial

import bottleneck
import numpy as np

from lap_core.semantics.weights import Weights
from lap_core.streaming import Columns, Stage, Window
from lap_core.timeline import Array

_USUAL_ROWS = 3600  # an hour
_SETTLED_US = 1500e6  # in one light; what lasts for less than half as long never becomes usual
_QUIET = 0.8  # log-odds below the midpoint, at which nothing is near to being an event
_PACE_ROWS, _LEAST_PACE_ROWS = 15, 5
_SURELY_A_CROWD = 0.75
_STROLL = 3.0  # percent of the picture's height per second; slower changes count for little
_BRISK, _RUNNING = 1.6, 2.0  # times the crowd's pace before


def stages(weights: Weights) -> list[Stage]:
    """From the columns of `prompt_rows` for pictures to the `evidence` that is smoothed."""
    return [
        Stage(
            partial(_with_rush, weights),
            _PACE_ROWS,
            uses_up=("speed", "crowd", "rush_evidence", "rush_reason"),
        ),
        Stage(
            partial(_against_usual, weights),
            _USUAL_ROWS,
            uses_up=("is_dark", "is_excused"),
            outlasts_gaps=True,
        ),
    ]


def _against_usual(weights: Weights, window: Window) -> Columns:
    """What stands out from the camera's usual gains, and a view that always fits a prompt loses."""
    evidence, is_dark = window["evidence"], window["is_dark"]
    usual, seen_us = np.zeros((2, len(evidence)))
    for light in (is_dark, ~is_dark):  # a camera's nights are usual in another way than its days
        if light[window.due].any():
            rows = min(_USUAL_ROWS, len(evidence))
            own = bottleneck.move_median(np.where(light, evidence, np.nan), rows, min_count=1)
            usual[light] = own[light]
            lasts_us = np.where(light, window.rows.durations_us, 0.0)
            seen_us[light] = bottleneck.move_sum(lasts_us, rows, min_count=1)[light]
    quiet = weights.midpoint - _QUIET
    weighed = evidence + weights.rise * (evidence - usual)
    weighed -= np.where(seen_us >= _SETTLED_US, (usual - quiet).clip(min=0), 0)
    return {
        "evidence": np.where(window["is_excused"], weighed.clip(max=quiet), weighed)[window.due]
    }


def _with_rush(weights: Weights, window: Window) -> Columns:
    """A crowd that suddenly moves much faster speaks for the prompts that describe running."""
    if "rush_evidence" not in window.rows.columns:
        return {}
    faster = (window["speed"] + _STROLL) / (_median_before(window["speed"]) + _STROLL)
    is_crowd = _median_before(window["crowd"]) > _SURELY_A_CROWD
    level = np.where(is_crowd, (faster - _BRISK) / (_RUNNING - _BRISK), 0).clip(0, 1)
    rush = window["rush_evidence"] + weights.rush * level
    found = {"evidence": rush, "reason": window["rush_reason"], "rival_share": 0}
    wins = rush > window["evidence"]
    return {name: np.where(wins, new, window[name])[window.due] for name, new in found.items()}


def _median_before(values: Array) -> Array:
    """Of the last few rows before each; NaN while there are too few."""
    if len(values) <= _LEAST_PACE_ROWS:
        return np.full(len(values), np.nan)
    medians = bottleneck.move_median(values, min(_PACE_ROWS, len(values)), _LEAST_PACE_ROWS)
    return np.append(np.nan, medians[:-1])
