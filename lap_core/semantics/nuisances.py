"""Recognises rows that are the same nuisance as one which an analyst has dismissed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lap_core.encoders.vectors import unit
from lap_core.semantics.naming import Categories
from lap_core.streaming import Columns
from lap_core.timeline import Array

_ALIKE_COSINE = 0.9
_STRONGER = 0.5  # log-odds; a match that is so much clearer than the dismissed one is news
_UNSURE_SHARE = 0.25  # a second category with so much of the odds was dismissed too
_ROWS_PER_DISMISSAL, _CHUNK_ROWS = 8, 4096


@dataclass(frozen=True)
class Nuisances:
    """Dismissed rows: how each looked, how much evidence it had, and for which prompts."""

    looks: Array  # (K, D), of unit length
    evidence: Array  # (K,)
    reasons: Array  # (K, 2)

    @classmethod
    def among(cls, looks: Array, columns: Columns, dismissed: Array) -> Nuisances:
        """The rows of one dismissal that had the most evidence. `dismissed` are their numbers."""
        rows = dismissed[np.argsort(-columns["evidence"][dismissed])[:_ROWS_PER_DISMISSAL]]
        reason, is_unsure = columns["reason"][rows], columns["rival_share"][rows] > _UNSURE_SHARE
        reasons = np.column_stack([reason, np.where(is_unsure, columns["rival"][rows], reason)])
        return cls(unit(looks[rows]), columns["evidence"][rows], reasons)

    @classmethod
    def joined(cls, parts: Sequence[Nuisances]) -> Nuisances:
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))

    def excuse(self, looks: Array, columns: Columns, categories: Categories) -> Array:
        """Say which rows look like one of these, have its category, and are hardly clearer."""
        is_excused, own = np.zeros(len(looks), bool), categories.of_prompt[self.reasons]
        for start in range(0, len(looks), _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            category = categories.of_prompt[columns["reason"][rows], None]
            is_same = (category == own[:, 0]) | (category == own[:, 1])
            is_same &= columns["evidence"][rows, None] < self.evidence + _STRONGER
            is_same &= unit(looks[rows]) @ self.looks.T > _ALIKE_COSINE
            is_excused[rows] = is_same.any(axis=1)
        return is_excused
