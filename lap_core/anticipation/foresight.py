"""A causal forecast for a weakly supervised model, whose own scores look both ways in time."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from lap_core.anticipation.forecast import Outlook, highest_ahead, running_mean
from lap_core.detection.examples import common_spans, side_by_side
from lap_core.detection.model import Detector, log_odds
from lap_core.timeline import HORIZONS_S, Array, Spans, Timeline

WEIGHTS = "forecast"  # among a detector's references

_WINDOW_ROWS, _WINDOWS_AT_ONCE = 8, 256
_MEMORY_S = 3.0
_LEARNED_ROWS = 32  # of each video, around its highest score
_RIDGES = (0.01, 0.1, 1, 10)  # per channel


def foresee(detector: Detector, streams: Mapping[str, Timeline], match: Timeline | None) -> Outlook:
    """`match` is the causal prompt score, for a model that blends one in."""
    spans, rows = _past_only(detector, streams)
    step_s = np.diff(spans.seconds)
    present = _head_so_far(detector, rows)
    ahead = np.repeat(present[:, None], len(HORIZONS_S), axis=1)
    if WEIGHTS in detector.references:
        ahead += _cues(rows, present, step_s) @ detector.references[WEIGHTS]
    if match:
        known = match.known_by(spans.frames[1:] - 1, before=1e-3)
        present, ahead = detector.fuse(present, known), detector.fuse(ahead, known[:, None])
    return Outlook(*(Timeline(spans, 1 / (1 + np.exp(-each))) for each in (present, ahead)))


def learn(detector: Detector, videos: Sequence[Mapping[str, Timeline]]) -> dict[str, Array]:
    """Ridge regression for how far the head's score will rise, if that holds on unseen videos."""
    lessons = [_lesson(detector, each) for each in videos]
    if len(lessons) < 4:
        return {}
    cues, rises = (np.concatenate(part) for part in zip(*lessons, strict=True))
    cues, rises = cues - cues.mean(axis=0), rises - rises.mean(axis=0)
    fold = np.repeat(np.arange(len(lessons)) % 4, [len(each) for each, _ in lessons])
    similar = cues @ cues.T

    def solve(rows: Array, ridge: float) -> Array:
        regularised = similar[np.ix_(rows, rows)] + ridge * cues.shape[1] * np.eye(rows.sum())
        return np.linalg.solve(regularised.astype(np.float32), rises[rows].astype(np.float32))

    def error(ridge: float) -> float:
        held = (fold < 2, fold >= 2)
        guesses = (
            similar[np.ix_(rows, ~rows)] @ solve(~rows, ridge) - rises[rows] for rows in held
        )
        return float(sum(np.square(each).sum() for each in guesses))

    least_error, ridge = min((error(ridge), ridge) for ridge in _RIDGES)
    if least_error >= np.square(rises).sum():
        return {}
    return {WEIGHTS: (cues.T @ solve(fold >= 0, ridge)).astype(np.float32)}


def _lesson(detector: Detector, streams: Mapping[str, Timeline]) -> tuple[Array, Array]:
    scores = detector.score(streams)
    spans, rows = _past_only(detector, streams)
    final = log_odds(scores.align(spans).values)
    end = max(_LEARNED_ROWS, int(final.argmax()) + _LEARNED_ROWS // 4)
    kept = slice(end - _LEARNED_ROWS, end)
    present, step_s = _head_so_far(detector, rows[kept]), np.diff(spans.seconds)[kept]
    return _cues(rows[kept], present, step_s), highest_ahead(final[kept], step_s) - present[:, None]


def _past_only(detector: Detector, streams: Mapping[str, Timeline]) -> tuple[Spans, torch.Tensor]:
    """A caption may tell of what is yet to come, so the usual caption stands in for each."""
    inputs = {name: streams[name] for name in detector.card.streams}
    spans = common_spans(inputs)
    for name, stream in inputs.items():
        usual = detector.references[f"profile.{name}"][0]
        known = stream.known_by(spans.frames[1:] - 1, before=usual)
        inputs[name] = Timeline(
            spans, np.broadcast_to(usual, known.shape) if name == "text" else known
        )
    return spans, detector.network.scaling(torch.from_numpy(side_by_side(inputs, spans)).float())


def _head_so_far(detector: Detector, rows: torch.Tensor) -> Array:
    """The head's log-odds for each row, as the last of the rows that it is shown."""
    windows = (torch.arange(len(rows))[:, None] + torch.arange(1 - _WINDOW_ROWS, 1)).clamp(min=0)
    with torch.no_grad():
        scores = [
            detector.network(rows[each], torch.ones_like(each, dtype=torch.bool)).scores[:, -1]
            for each in windows.split(_WINDOWS_AT_ONCE)
        ]
    return log_odds(torch.cat(scores).numpy().astype(float))


def _cues(rows: torch.Tensor, present: Array, step_s: Array) -> Array:
    """How the picture and the score differ from the last few seconds'."""
    values = np.column_stack([rows.numpy(), present])
    return np.asarray(values - running_mean(values, step_s, _MEMORY_S), np.float32)
