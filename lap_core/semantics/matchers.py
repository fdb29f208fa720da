"""Matches prompts with embeddings, which gives Ψ. docs/method.md gives the reasons."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from lap_core.encoders.vectors import unit
from lap_core.semantics.cosines import Cosines
from lap_core.semantics.cues import Embed as Embed
from lap_core.semantics.cues import Setting, motion_kinds
from lap_core.semantics.dictionary import Dictionary, normal_look_alikes, normal_reference
from lap_core.semantics.naming import Categories
from lap_core.semantics.weights import Weights
from lap_core.streaming import LOOK_AHEAD_S
from lap_core.timeline import Array, Timeline


class Matcher(ABC):
    """Says how much better each prompt fits an embedding than normal life does.

    A subclass is built from a dictionary, its encoder, and optionally a sample of embeddings of
    normal footage, which gives it that footage's calibration in place of the shipped one.
    """

    smoothing_s: ClassVar[float]
    look_ahead_s: ClassVar[float] = LOOK_AHEAD_S
    # Midpoint and slope of the logistic curves from log-odds to Ψ, and from evidence to score.
    psi_curve: ClassVar[tuple[float, float]]
    score_curve: tuple[float, float]

    dictionary: Dictionary
    prompt_vectors: Array  # (P, D)
    background_version = ""  # changes when `background` would
    _match: Cosines
    _offsets: Array  # (P,)

    @abstractmethod
    def __init__(
        self, dictionary: Dictionary, embed: Embed, normal: Array | None = None
    ) -> None: ...

    @cached_property
    def categories(self) -> Categories:
        return Categories(self.dictionary.prompts)

    def background(self, embeddings: Timeline) -> Array:
        """What no prompt changes, which is most of the work. Shapes: (N, D) -> (N, K).

        The first column says how well normal life fits each row.
        """
        return np.zeros((len(embeddings), 1), np.float32)

    def log_odds(
        self, embeddings: Timeline, background: Array | None = None, key: Hashable = None
    ) -> Iterator[Array]:
        """How far each prompt stands out, in chunks. Shapes: (N, D) -> (n, P) each."""
        background, start = self.background(embeddings) if background is None else background, 0
        for matches in self._match.in_chunks(embeddings.values, key):
            yield matches - self._offsets - background[start : start + len(matches), :1]
            start += len(matches)

    def psi(self, embeddings: Timeline, background: Array | None = None) -> Timeline:
        """The calibrated prompt matrix, from 0 to 1. Shapes: (N, D) -> (N, P)."""
        odds = self.log_odds(embeddings, background)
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

    def _sentences(self, everyday: Sequence[str]) -> list[str]:
        """The prompts, then what is normal. Nobody's prompt competes with the same sentence."""
        wanted = {text.casefold().rstrip(".") for text in self.dictionary.texts}
        reference = [text for text in everyday if text.casefold() not in wanted]
        return [*self.dictionary.texts, *self.dictionary.normal, *reference]


class PictureMatcher(Matcher):
    """A softmax over sentences: each prompt against all the normal ones."""

    smoothing_s = 0.85
    look_ahead_s = 1.1  # the next second, which is a little longer at some frame rates
    psi_curve = (-2.7, 1.5)
    own_normal_lead = 1.0  # log-odds that the dictionary's normal sentences have over the others

    def __init__(
        self,
        dictionary: Dictionary,
        embed: Embed,
        normal: Array | None = None,
        weights: Weights | None = None,
    ) -> None:
        self.dictionary, self.weights = dictionary, weights or Weights()
        self.score_curve = (self.weights.midpoint, 2.0)
        sentences = self._sentences([*normal_reference(), *normal_look_alikes()])
        self.prompt_vectors, everyday = np.split(embed(sentences), [len(dictionary.prompts)])
        self.motion_kinds = motion_kinds(self.prompt_vectors, everyday, embed)
        directions = self.weights.sharpness * self.prompt_vectors.T
        self._match, self._setting = Cosines(directions), Setting(embed)
        self._match_normal = Cosines(self.weights.sharpness * everyday.T)
        self._leads = np.float32(self.own_normal_lead) * (
            np.arange(len(everyday)) < len(dictionary.normal)
        )
        self.background_version = hashlib.sha256(
            everyday.tobytes() + self._leads.tobytes()
        ).hexdigest()
        self._offsets = np.zeros(len(dictionary.prompts), np.float32)
        if normal is not None:  # handicap the prompts that fit this site's ordinary days best
            usual = unit(normal).mean(axis=0) @ directions
            self._offsets = usual - np.median(usual)

    def background(self, embeddings: Timeline) -> Array:
        """The other columns are those of its `Setting`."""
        matches = self._match_normal.in_chunks(embeddings.values)
        normal = np.concatenate([_log_sum_exp(each + self._leads) for each in matches])
        return np.column_stack([normal, self._setting(embeddings.values)])


class CaptionMatcher(Matcher):
    """Whitened matches: what normal captions differ in, such as the place, counts for little."""

    smoothing_s = 4.0
    psi_curve = (4.0, 1.0)
    score_curve = (6.3, 1.2)
    shrinkage = 4.0
    sharpness = 2.0  # log-odds per standard deviation

    def __init__(self, dictionary: Dictionary, embed: Embed, normal: Array | None = None) -> None:
        self.dictionary = dictionary
        self.prompt_vectors, reference = np.split(
            embed(self._sentences(normal_reference())), [len(dictionary.prompts)]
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
