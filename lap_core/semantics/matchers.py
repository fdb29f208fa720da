"""Matches prompts with embeddings, which gives Ψ. docs/method.md gives the reasons."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import ClassVar

import numpy as np

from lap_core.encoders.vectors import unit
from lap_core.semantics.cosines import Cosines
from lap_core.semantics.dictionary import Dictionary, normal_reference
from lap_core.timeline import Array, Timeline

Embed = Callable[[Sequence[str]], Array]


_FULL_DICTIONARY = 30


class Matcher(ABC):
    """Says how much better each prompt fits an embedding than normal life does.

    A subclass is built from a dictionary, its encoder, and optionally a sample of embeddings of
    normal footage, which gives it that footage's calibration in place of the shipped one.
    """

    sees_pictures: ClassVar[bool]
    smoothing_s: ClassVar[float]
    rise_weight: ClassVar[float] = 0
    # Midpoint and slope of the logistic curves from log-odds to Ψ, and from evidence to score.
    psi_curve: ClassVar[tuple[float, float]]
    score_curve: ClassVar[tuple[float, float]]

    dictionary: Dictionary
    prompt_vectors: Array  # (P, D)
    baseline_version = ""  # changes when `baseline` would
    _match: Cosines
    _offsets: Array  # (P,)

    @abstractmethod
    def __init__(
        self, dictionary: Dictionary, embed: Embed, normal: Array | None = None
    ) -> None: ...

    @classmethod
    def vectors_of(cls, sentences: Sequence[str], embed: Embed) -> Array:
        """Shapes: (S,) -> (S, D), of unit length."""
        return embed(sentences)

    def baseline(self, embeddings: Timeline) -> Array:
        """How well normal life fits each row. It is most of the work, and no prompt changes it."""
        return np.zeros(len(embeddings), np.float32)

    def log_odds(
        self, embeddings: Timeline, baseline: Array | None = None, key: Hashable = None
    ) -> Iterator[Array]:
        """How far each prompt stands out, in chunks. Shapes: (N, D) -> (n, P) each."""
        baseline, start = self.baseline(embeddings) if baseline is None else baseline, 0
        for matches in self._match.in_chunks(embeddings.values, key):
            yield matches - self._offsets - baseline[start : start + len(matches), None]
            start += len(matches)

    def psi(self, embeddings: Timeline, baseline: Array | None = None) -> Timeline:
        """The calibrated prompt matrix, from 0 to 1. Shapes: (N, D) -> (N, P)."""
        odds = self.log_odds(embeddings, baseline)
        chunks = [logistic(each, *self.psi_curve).astype(np.float16) for each in odds]
        return Timeline(embeddings.spans, np.concatenate(chunks))

    def best_matches(self, embeddings: Timeline, *, calibrated: bool) -> tuple[Timeline, Array]:
        """The anomaly vector c with each row's prompt: from Ψ, or from raw cosines (LAP eq. 7)."""
        cosines = Cosines(self.prompt_vectors.T).in_chunks(embeddings.values)
        matches = self.log_odds(embeddings) if calibrated else cosines
        chunks = [(each.max(axis=1), each.argmax(axis=1)) for each in matches]
        best, prompt = (np.concatenate(part) for part in zip(*chunks, strict=True))
        vector = logistic(best, *self.psi_curve) if calibrated else best
        return Timeline(embeddings.spans, vector), prompt

    def evidence(
        self, embeddings: Timeline, baseline: Array | None = None, key: Hashable = None
    ) -> tuple[Array, Array]:
        """Each row's log-odds that some prompt fits it, and the number of the best one.

        Odds add up over prompts, so other prompts do not dilute the one that matches.
        """
        odds = self.log_odds(embeddings, baseline, key)
        chunks = [(_log_sum_exp(each), each.argmax(axis=1)) for each in odds]
        evidence, best_prompt = (np.concatenate(part) for part in zip(*chunks, strict=True))
        # Fewer prompts gather less chance evidence, so a small dictionary needs less.
        allowance = 0.7 * math.log(max(1, _FULL_DICTIONARY / len(self.dictionary.prompts)))
        return evidence.astype(float) + allowance, best_prompt

    def _sentences(self) -> list[str]:
        """The prompts, then what is normal. Nobody's prompt competes with the same sentence."""
        wanted = {text.casefold().rstrip(".") for text in self.dictionary.texts}
        reference = [text for text in normal_reference() if text.casefold() not in wanted]
        return [*self.dictionary.texts, *self.dictionary.normal, *reference]


class PictureMatcher(Matcher):
    """A softmax over sentences: each prompt against all the normal ones."""

    sees_pictures = True
    smoothing_s = 1.0
    rise_weight = 0.9
    psi_curve = (-2.5, 1.5)
    score_curve = (1.3, 1.5)
    sharpness = 40.0  # log-odds per unit of cosine
    wordings = ("{}", "CCTV footage: {}")

    def __init__(self, dictionary: Dictionary, embed: Embed, normal: Array | None = None) -> None:
        self.dictionary = dictionary
        vectors = self.vectors_of(self._sentences(), embed)
        self.prompt_vectors, normal_vectors = np.split(vectors, [len(dictionary.prompts)])
        weights = self.sharpness * self.prompt_vectors.T
        self._match = Cosines(weights)
        self._match_normal = Cosines(self.sharpness * normal_vectors.T)
        self.baseline_version = hashlib.sha256(normal_vectors.tobytes()).hexdigest()
        self._offsets = np.zeros(len(dictionary.prompts), np.float32)
        if normal is not None:  # handicap the prompts that fit this site's ordinary days best
            usual = unit(normal).mean(axis=0) @ weights
            self._offsets = usual - np.median(usual)

    @classmethod
    def vectors_of(cls, sentences: Sequence[str], embed: Embed) -> Array:
        worded = embed([wording.format(text) for wording in cls.wordings for text in sentences])
        return unit(worded.reshape(len(cls.wordings), len(sentences), -1).sum(axis=0))

    def baseline(self, embeddings: Timeline) -> Array:
        matches = self._match_normal.in_chunks(embeddings.values)
        return np.concatenate([_log_sum_exp(each) for each in matches])


class CaptionMatcher(Matcher):
    """Whitened matches: what normal captions differ in, such as the place, counts for little."""

    sees_pictures = False
    smoothing_s = 4.0
    psi_curve = (4.0, 1.0)
    score_curve = (6.3, 1.2)
    shrinkage = 4.0
    sharpness = 2.0  # log-odds per standard deviation

    def __init__(self, dictionary: Dictionary, embed: Embed, normal: Array | None = None) -> None:
        self.dictionary = dictionary
        self.prompt_vectors, reference = np.split(
            self.vectors_of(self._sentences(), embed), [len(dictionary.prompts)]
        )
        if normal is not None:
            reference = np.concatenate([reference, unit(normal)])
        centre = reference.mean(axis=0)
        covariance = np.cov(reference, rowvar=False)
        covariance += self.shrinkage * covariance.diagonal().mean() * np.eye(len(covariance))
        directions = np.linalg.solve(covariance, (self.prompt_vectors - centre).T)
        spread = np.sqrt((directions * (covariance @ directions)).sum(axis=0))
        weights = (self.sharpness * directions / spread).astype(np.float32)
        self._match, self._offsets = Cosines(weights), centre @ weights


def _log_sum_exp(logits: Array) -> Array:
    highest = logits.max(axis=1)
    return np.asarray(highest + np.log(np.exp(logits - highest[:, None]).sum(axis=1)))


def logistic(values: Array, midpoint: float, slope: float) -> Array:
    return np.asarray(1 / (1 + np.exp(slope * (midpoint - values))))
