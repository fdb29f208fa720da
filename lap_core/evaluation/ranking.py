"""AUC and average precision over weighted items, sorted once for any number of subsets."""

import numpy as np

from lap_core.timeline import Array


class Ranking:
    """Items with a score, a label, a weight (their frames) and a group (their video)."""

    def __init__(self, scores: Array, labels: Array, weights: Array, groups: Array) -> None:
        distinct, levels = np.unique(-scores, return_inverse=True)
        self.thresholds = -distinct  # highest first
        self._slot = 2 * levels + labels
        self._weights = weights.astype(np.float64)
        self._groups = groups

    def counts(self, group_weights: Array | None = None) -> "Counts":
        """The weight of each class at each score, with every group counted as often as given."""
        weights = self._weights
        if group_weights is not None:
            weights = weights * group_weights[self._groups]
        table = np.bincount(self._slot, weights, 2 * len(self.thresholds)).reshape(-1, 2)
        return Counts(self.thresholds, negatives=table[:, 0], positives=table[:, 1])


class Counts:
    """Each metric is None where a class that it needs is absent."""

    def __init__(self, thresholds: Array, negatives: Array, positives: Array) -> None:
        self.thresholds = thresholds
        self.negatives = negatives
        self.positives = positives

    def auc(self) -> float | None:
        """The chance that a positive outranks a negative; a tie counts half."""
        pairs = self.positives.sum() * self.negatives.sum()
        above = self.positives.cumsum() - self.positives / 2
        return float((above * self.negatives).sum() / pairs) if pairs else None

    def average_precision(self) -> float | None:
        """Precision weighted by each step in recall, with no interpolation."""
        if not (self.positives.any() and self.negatives.any()):
            return None
        found = self.positives.cumsum()
        precision = found / (found + self.negatives.cumsum()).clip(1e-12)
        return float((precision * self.positives).sum() / found[-1])

    def false_alarm_rate(self, threshold: float = 0.5) -> float | None:
        total = self.negatives.sum()
        return float(self.negatives[self.thresholds > threshold].sum() / total) if total else None
