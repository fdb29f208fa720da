"""Ψ and the score that needs no training. docs/method.md gives the reasons and the figures."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lap_core.semantics.dictionary import Dictionary, normal_reference
from lap_core.semantics.events import Scores
from lap_core.timeline import Array, Timeline

METHOD_VERSION = 1  # raise when scores change, so that stored summaries are made again

_SHARPNESS = 40.0  # log-odds per unit of cosine
_WORDINGS = ("{}", "CCTV footage: {}")
_CHUNK_ROWS = 1024

# Agitation adds evidence between these speeds, in percent of the picture's height per second.
_CALM, _VIOLENT = 0.3, 10.0
_MOTION_WEIGHT = 3.15  # log-odds

_SMOOTHING_S = 1.0
_MIDPOINT, _SLOPE = 1.3, 1.5  # of the logistic curve from evidence to score
# Fewer prompts gather less chance evidence, so the midpoint of a small dictionary is lower.
_FULL_DICTIONARY, _SMALL_DICTIONARY_WEIGHT = 30, 0.7
_PSI_MIDPOINT, _PSI_SLOPE = -2.5, 1.5


@dataclass(frozen=True)
class Calibration:
    """How matches become scores and events. The default is the shipped one."""

    name: str = "shipped"
    threshold: float = 0.5
    prompt_offsets: list[float] = field(default_factory=list)  # log-odds, one per prompt


@dataclass(frozen=True, eq=False)
class PromptScorer:
    """Scores unit-length picture embeddings by how much better a prompt fits than normal life."""

    dictionary: Dictionary
    sentence_vectors: Array  # (P + R, D): the prompts, then the normal sentences
    calibration: Calibration = field(default_factory=Calibration)

    @classmethod
    def embed(
        cls, dictionary: Dictionary, embed_sentences: Callable[[Sequence[str]], Array]
    ) -> PromptScorer:
        # A user who looks for something everyday must not compete with the same sentence.
        wanted = {text.casefold().rstrip(".") for text in dictionary.texts}
        reference = [text for text in normal_reference() if text.casefold() not in wanted]
        sentences = [*dictionary.texts, *dictionary.normal, *reference]
        worded = embed_sentences([form.format(text) for form in _WORDINGS for text in sentences])
        vectors = worded.reshape(len(_WORDINGS), len(sentences), -1).sum(axis=0)
        return cls(dictionary, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def psi(self, visual: Timeline) -> Timeline:
        """The calibrated prompt matrix, from 0 to 1 (after LAP eq. 7). Shapes: (N, D) -> (N, P)."""
        chunks = [
            _logistic(_PSI_SLOPE * (odds - _PSI_MIDPOINT)).astype(np.float16)
            for odds in self._log_odds(visual.values)
        ]
        return Timeline(visual.spans, np.concatenate(chunks))

    def score(self, visual: Timeline, agitation: Timeline | None = None) -> Scores:
        """Odds add up over prompts, so other prompts do not dilute the one that matches."""
        chunks = [(_log_sum_exp(odds), odds.argmax(1)) for odds in self._log_odds(visual.values)]
        evidence, best_prompt = (np.concatenate(part) for part in zip(*chunks, strict=True))
        if agitation is not None:
            evidence += _MOTION_WEIGHT * motion_level(agitation).align(visual.spans).values
        shortfall = max(1, _FULL_DICTIONARY / len(self.dictionary.prompts))
        evidence += _SMALL_DICTIONARY_WEIGHT * np.log(shortfall)
        smoothed = smooth(Timeline(visual.spans, evidence), _SMOOTHING_S).values
        scores = Timeline(visual.spans, _logistic(_SLOPE * (smoothed - _MIDPOINT)))
        return Scores(scores, best_prompt, self.dictionary.prompts)

    def prompt_offsets(self, normal_footage: Iterable[Timeline]) -> list[float]:
        """How far each prompt matches this normal footage better than the typical prompt does."""
        unadjusted = replace(self, calibration=Calibration())
        totals = [
            np.concatenate(list(unadjusted._log_odds(visual.values))).mean(axis=0)
            for visual in normal_footage
        ]
        usual = np.mean(totals, axis=0)
        return [float(offset) for offset in usual - np.median(usual)]

    def _log_odds(self, embeddings: Array) -> Iterator[Array]:
        """Each prompt against all normal sentences, in chunks. Shapes: (n, D) -> (n, P)."""
        count = len(self.dictionary.prompts)
        offsets = np.array(self.calibration.prompt_offsets or [0], np.float32)
        weights = _SHARPNESS * self.sentence_vectors.T
        for start in range(0, len(embeddings), _CHUNK_ROWS):
            logits = embeddings[start : start + _CHUNK_ROWS].astype(np.float32) @ weights
            yield logits[:, :count] - _log_sum_exp(logits[:, count:])[:, None] - offsets


def motion_level(agitation: Timeline) -> Timeline:
    """Agitation from 0 to 1. It saturates, so that no amount of motion outweighs a clear match."""
    speed = agitation.values.astype(np.float32)
    level = np.log((1 + speed / _CALM) / (1 + speed / _VIOLENT)) / np.log(_VIOLENT / _CALM)
    return Timeline(agitation.spans, level)


def smooth(timeline: Timeline, sigma_s: float) -> Timeline:
    """A Gaussian mean over time. Near the ends it covers only the video, so they get no bias."""
    sigma = min(sigma_s / float(np.median(np.diff(timeline.spans.seconds))), len(timeline))
    radius = int(np.ceil(3 * sigma))
    kernel = np.exp(-0.5 * np.square(np.arange(-radius, radius + 1) / sigma))
    total, weight = (
        np.convolve(values, kernel)[radius:-radius]
        for values in (timeline.values * timeline.spans.lengths, timeline.spans.lengths)
    )
    return Timeline(timeline.spans, total / weight)


def _log_sum_exp(logits: Array) -> Array:
    highest = logits.max(axis=1)
    return np.asarray(highest + np.log(np.exp(logits - highest[:, None]).sum(axis=1)))


def _logistic(values: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-values)))
