"""The score that needs no training, as stages over a camera's rows. See docs/method.md."""

from collections.abc import Hashable

import bottleneck
import numpy as np

from lap_core.semantics import rarity
from lap_core.semantics.matchers import Matcher, logistic
from lap_core.streaming import SMOOTHED_ROWS, Columns, Stage, Window
from lap_core.timeline import SNIPPET_FRAMES, Array, Spans, Timeline

METHOD_VERSION = 3  # raise when scores change, so that stored events are written again
SHIPPED_THRESHOLD = 0.5
# Agitation adds evidence between these speeds, in percent of the picture's height per second.
_CALM, _VIOLENT = 0.3, 10.0
_MOTION_WEIGHT = 3.15  # log-odds
_USUAL_ROWS = 4096  # over half an hour at 30 frames a second

# No scorer's score depends on rows longer ago than this; a test holds them to it.
REMEMBERED_ROWS = 9_000


def prompt_rows(
    matcher: Matcher,
    embeddings: Timeline,
    motion: Timeline | None = None,
    baseline: Array | None = None,
    spans: Spans | None = None,
    key: Hashable = None,
) -> tuple[Spans, dict[str, Array]]:
    """What the stages need to know of each row by itself, over `spans` if those are given.

    `key` names the embeddings, if they are stored ones.
    """
    spans, own = spans or _evenly_cut(embeddings.spans), embeddings.spans
    evidence, best_prompt = matcher.evidence(embeddings, baseline, key)
    pictures = embeddings.values
    if spans is not own and not np.array_equal(spans.frames, own.frames):
        middles = own.index_of((spans.frames[:-1] + spans.frames[1:]) // 2)
        evidence, best_prompt = Timeline(own, evidence).align(spans).values, best_prompt[middles]
        pictures = pictures[middles] if matcher.sees_pictures else pictures
    agitation = motion_level(motion).align(spans).values if motion else np.zeros(len(spans))
    columns = {"evidence": evidence, "reason": best_prompt, "agitation": agitation}
    return spans, columns | ({"picture": pictures} if matcher.sees_pictures else {})


def prompt_stages(matcher: type[Matcher]) -> list[Stage]:
    """From `prompt_rows` to the column `score`."""
    last = Stage(lambda window: {"score": prompt_score(matcher, window)}, SMOOTHED_ROWS, share=1)
    return [*evidence_stages(matcher), last]


def evidence_stages(matcher: type[Matcher]) -> list[Stage]:
    """The stages that weigh a row's evidence against the camera's past. They never look ahead."""

    def weigh(window: Window) -> Columns:
        evidence = window["evidence"]
        usual = bottleneck.move_median(evidence, min(_USUAL_ROWS, len(evidence)), min_count=1)
        # A still event has no motion to speak for it, but it stands out from its camera's usual.
        rise = matcher.rise_weight * np.maximum(evidence - usual, 0)
        return {"evidence": (evidence + rise + _MOTION_WEIGHT * window["agitation"])[window.due]}

    if not matcher.sees_pictures:
        return []
    return [*rarity.STAGES, Stage(weigh, _USUAL_ROWS, uses_up=("agitation",))]


def prompt_score(matcher: type[Matcher], window: Window) -> Array:
    """The due rows' scores, from a window over what `evidence_stages` hand on."""
    smoothed = window.smoother(matcher.smoothing_s)
    scores = logistic(evidence := smoothed(window["evidence"]), *matcher.score_curve)
    if not matcher.sees_pictures or not window["rarity"].any():
        return scores
    with_rarity = logistic(evidence + smoothed(window["rarity"]), *matcher.score_curve)
    return rarity.lifted(scores, with_rarity)


def motion_level(motion: Timeline) -> Timeline:
    """Agitation from 0 to 1. It saturates, so that no amount of motion outweighs a clear match."""
    speed = motion.values[:, 0].astype(np.float32)
    level = np.log((1 + speed / _CALM) / (1 + speed / _VIOLENT)) / np.log(_VIOLENT / _CALM)
    return Timeline(motion.spans, level)


def _evenly_cut(spans: Spans) -> Spans:
    """A caption may hold for a minute, and a score needs steps of about a snippet."""
    if len(spans) < 3 or np.ptp(spans.lengths[:-1]) < SNIPPET_FRAMES:
        return spans
    return spans.cut_at(np.append(spans.frames, spans.snippets().frames))
