"""AUC and average precision over weighted items, sorted once for any number of subsets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lap_core.timeline import Array


@dataclass(frozen=True)
class _Class:
    """The positive or the negative items, highest score first."""

    depths: Array  # minus the scores, since NumPy searches rising arrays
    weights: Array
    groups: Array

    def weighted(self, group_weights: Array | None) -> Array:
        if group_weights is None:
            return self.weights
        weights = group_weights.astype(np.float64).take(self.groups)
        weights *= self.weights
        return weights

    def count_above(self, depths: Array | float) -> Array:
        return np.asarray(self.depths.searchsorted(depths, "left"))

    def count_reaching(self, depths: Array) -> Array:
        return self.depths.searchsorted(depths, "right")


class Ranking:
    """Items with a score, a label, a weight (their frames) and a group (their video)."""

    def __init__(self, scores: Array, labels: Array, weights: Array, groups: Array) -> None:
        depths, is_positive = -scores.astype(np.float64), labels.astype(bool)

        def in_order(rows: Array) -> _Class:
            rows = rows[depths[rows].argsort()]
            return _Class(depths[rows], weights[rows].astype(np.float64), groups[rows])

        self.positives = in_order(np.flatnonzero(is_positive))
        self.negatives = in_order(np.flatnonzero(~is_positive))
        # Where each positive stands. No weight changes that, so subsets need only running sums.
        self.negatives_above = self.negatives.count_above(self.positives.depths)
        self.negatives_reaching = self.negatives.count_reaching(self.positives.depths)
        self.positives_reaching = self.positives.count_reaching(self.positives.depths)

    def counts(self, group_weights: Array | None = None) -> Counts:
        """The weight of each class, with every group counted as often as given."""
        return Counts(
            self, self.positives.weighted(group_weights), self.negatives.weighted(group_weights)
        )


class Counts:
    """Each metric is None where a class that it needs is absent."""

    def __init__(self, ranking: Ranking, positives: Array, negatives: Array) -> None:
        self._ranking, self._positives = ranking, positives
        self._found, self._wrong = _running_sum(positives), _running_sum(negatives)
        self._pairs = self._found[-1] * self._wrong[-1]

    def auc(self) -> float | None:
        """The chance that a positive outranks a negative; a tie counts half."""
        return float(self.pairs_won().sum() / self._pairs) if self._pairs else None

    def pairs_won(self) -> Array:
        """Per positive in the ranking's order: its weight times that of the negatives below it."""
        above = (self._wrong.take(self._ranking.negatives_above) + self._wrong_reaching) / 2
        return np.asarray(self._positives * (self._wrong[-1] - above))

    def average_precision(self) -> float | None:
        """Precision weighted by each step in recall, with no interpolation."""
        if not self._pairs:
            return None
        found = self._found.take(self._ranking.positives_reaching)
        precision = found / np.maximum(found + self._wrong_reaching, 1e-12)
        return float((precision * self._positives).sum() / self._found[-1])

    def false_alarm_rate(self, threshold: float = 0.5) -> float | None:
        above = self._wrong[self._ranking.negatives.count_above(-threshold)]
        return float(above / self._wrong[-1]) if self._wrong[-1] else None

    def curve(self) -> tuple[Array, Array, Array]:
        """Each distinct score, highest first, with the positive and negative weight from it up."""
        positives, negatives = self._ranking.positives, self._ranking.negatives
        depths = np.union1d(positives.depths, negatives.depths)
        found = self._found[positives.count_reaching(depths)]
        return -depths, found, self._wrong[negatives.count_reaching(depths)]

    @cached_property
    def _wrong_reaching(self) -> Array:
        return np.asarray(self._wrong.take(self._ranking.negatives_reaching))


def auc_per_group(scores: Array, labels: Array, weights: Array, groups: Array, size: int) -> Array:
    """The AUC within each of `size` groups, from one ranking. NaN where a class is absent."""
    positive, negative = (np.bincount(groups, weights * each, size) for each in (labels, ~labels))
    pairs = positive * negative
    rows = np.flatnonzero(pairs[groups])
    # Each group is lifted above those before it, so it wins every pair with their negatives.
    lifted = groups[rows] * len(rows) + np.unique(scores[rows], return_inverse=True)[1]
    ranking = Ranking(lifted, labels[rows], weights[rows], groups[rows])
    won = np.bincount(ranking.positives.groups, ranking.counts().pairs_won(), size)
    won_within = won - positive * _running_sum(negative * (pairs > 0))[:-1]
    return np.asarray(np.divide(won_within, pairs, out=np.full(size, np.nan), where=pairs > 0))


def _running_sum(weights: Array) -> Array:
    """The sum of the first n weights, from n = 0."""
    sums = np.empty(len(weights) + 1)
    sums[0] = 0
    weights.cumsum(out=sums[1:])
    return sums
