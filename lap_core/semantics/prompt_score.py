"""The score that needs no training: each row's evidence, and the stages that make it a score.

docs/method.md gives the reasons.
"""

import math
from collections.abc import Hashable

import numpy as np

from lap_core.semantics import usual
from lap_core.semantics.events import at_rest
from lap_core.semantics.matchers import Matcher, PictureMatcher, logistic
from lap_core.streaming import SMOOTHED_ROWS, Stage, Window
from lap_core.timeline import SNIPPET_FRAMES, Array, Spans, Timeline

METHOD_VERSION = 4  # raise when scores change, so that stored events are written again
SHIPPED_THRESHOLD = 0.5
# No scorer's score depends on rows longer ago than this; a test holds them to it.
REMEMBERED_ROWS = 4_000

# Motion adds evidence between these speeds, in percent of the picture's height per second.
_CALM, _VIOLENT = 0.3, 10.0
_AGITATION, _SPEED, _SPEED_OF_A_QUARTER, _ACCELERATION = 0, 5, 8, 10  # in the stream `motion`
_AGITATION_OF_TRAVEL = 0.15  # per unit of speed; whoever walks past swings arms and legs too
_SMALLEST_SIDE, _MIDDLING_SIDE = 0.2, 0.5  # of a moving part, against the picture
_FULL_DICTIONARY = 30
# With plain odds, five prompts that merely have a car in them would outvote "A vehicle is on fire".
_NAMING_POWER = 4


def prompt_rows(
    matcher: Matcher,
    embeddings: Timeline,
    motion: Timeline | None = None,
    boxes: Timeline | None = None,
    background: Array | None = None,
    key: Hashable = None,
) -> dict[str, Array]:
    """What the stages need to know of each row by itself. `key` names embeddings that are stored.

    Odds add up over prompts, so other prompts do not dilute the one that matches.
    """
    background = matcher.background(embeddings) if background is None else background
    columns: dict[str, Array] = {}
    cues = np.zeros((len(embeddings), 2), np.float32)
    if isinstance(matcher, PictureMatcher):
        _, crowd, company, dark = background.T
        columns = {"crowd": crowd, "is_dark": dark > 0.5, "is_excused": np.zeros(len(dark), bool)}
        columns["speed"] = np.zeros(len(embeddings), np.float32)
        columns["box"] = at_rest(boxes).values if boxes else np.full((len(dark), 4), np.nan, "f2")
        if motion:
            speeds = motion.values.T.astype(np.float32)
            columns["speed"] = speeds[_SPEED_OF_A_QUARTER]
            struggle = _level(speeds[_AGITATION] - _AGITATION_OF_TRAVEL * speeds[_SPEED])
            cues = np.column_stack([suddenness(motion, boxes).values, company * struggle])
    chunks, start = [], 0
    for each in matcher.log_odds(embeddings, background, key):
        chunks.append(_evidence(matcher, each, cues[start : start + len(each)]))
        start += len(each)
    return columns | {name: np.concatenate([each[name] for each in chunks]) for name in chunks[0]}


def _evidence(matcher: Matcher, log_odds: Array, cues: Array) -> dict[str, Array]:
    """Shapes: (N, P), and (N, 2) for how sudden the motion is and how like a struggle."""
    # Fewer prompts gather less chance evidence, so a small dictionary needs less.
    log_odds = log_odds + 0.7 * math.log(max(1, _FULL_DICTIONARY / log_odds.shape[1]))
    found: dict[str, Array] = {}
    if isinstance(matcher, PictureMatcher):
        weights, (is_struggle, is_rush) = matcher.weights, matcher.motion_kinds
        if is_rush.any():
            of_rushes = log_odds[:, is_rush]
            found["rush_evidence"] = of_rushes.max(axis=1)
            found["rush_reason"] = is_rush.nonzero()[0][of_rushes.argmax(axis=1)]
        log_odds += weights.suddenness * cues[:, :1] + weights.struggle * cues[:, 1:] * is_struggle
    highest = log_odds.max(axis=1)
    odds = np.exp(log_odds - highest[:, None])
    found["evidence"] = (highest + np.log(odds.sum(axis=1))).astype(float)

    return found | matcher.categories.name_rows(odds**_NAMING_POWER)._asdict()


def moved_onto(columns: dict[str, Array], own: Spans, spans: Spans) -> dict[str, Array]:
    """The same columns over other spans: the mean evidence, and the rest as at their middles."""
    if spans is own or np.array_equal(spans.frames, own.frames):
        return columns
    middles = own.index_of((spans.frames[:-1] + spans.frames[1:]) // 2)
    evidence = Timeline(own, columns["evidence"]).align(spans).values
    return {name: values[middles] for name, values in columns.items()} | {"evidence": evidence}


def evenly_cut(spans: Spans) -> Spans:
    """A caption may hold for a minute, and a score needs steps of about a snippet."""
    if len(spans) < 3 or np.ptp(spans.lengths[:-1]) < SNIPPET_FRAMES:
        return spans
    return spans.cut_at(np.append(spans.frames, spans.snippets().frames))


def prompt_stages(matcher: Matcher) -> list[Stage]:
    """From `prompt_rows` to the column `score`."""
    last = Stage(lambda window: {"score": prompt_score(matcher, window)}, SMOOTHED_ROWS, share=1)
    return [*evidence_stages(matcher), last]


def evidence_stages(matcher: Matcher) -> list[Stage]:
    """The stages that weigh a row's evidence against the camera's past. They never look ahead."""
    return usual.stages(matcher.weights) if isinstance(matcher, PictureMatcher) else []


def prompt_score(matcher: Matcher, window: Window) -> Array:
    """The due rows' scores, from a window over what `evidence_stages` hand on."""
    return logistic(window.smoother(matcher.smoothing_s)(window["evidence"]), *matcher.score_curve)


def suddenness(motion: Timeline, boxes: Timeline | None) -> Timeline:
    """How suddenly things move, from 0 to 1. It goes by their size, so distance hardly matters."""
    acceleration = motion.values[:, _ACCELERATION].astype(np.float32)
    if boxes:
        sides = (boxes.values[:, 2:] - boxes.values[:, :2]).max(axis=1).clip(min=_SMALLEST_SIDE)
        acceleration *= np.nan_to_num(_MIDDLING_SIDE / sides, nan=1)
    return Timeline(motion.spans, _level(acceleration))


def _level(speed: Array) -> Array:
    """It saturates, so that no amount of motion outweighs a clear match."""
    speed = speed.clip(min=0)
    return np.asarray(
        np.log((1 + speed / _CALM) / (1 + speed / _VIOLENT)) / math.log(_VIOLENT / _CALM)
    )
