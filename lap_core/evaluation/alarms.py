"""Cuts scores into stretches above a threshold, and counts those at every threshold at once."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lap_core.timeline import Array, Timeline

MERGED_GAP_S = 2.0  # a shorter dip does not end an event
_ROUNDING_S = 1e-4


def stretches_above(scores: Timeline, threshold: float) -> list[tuple[int, int]]:
    """Half-open ranges of spans above the threshold. A brief dip does not end one."""
    above = np.concatenate([[False], scores.values > threshold, [False]])
    changes = (above[1:] != above[:-1]).nonzero()[0]
    firsts, ends, seconds = changes[::2], changes[1::2], scores.spans.seconds
    is_break = np.ones(len(firsts) + 1, bool)  # before each stretch, and after the last
    is_break[1:-1] = seconds[firsts[1:]] - seconds[ends[:-1]] >= MERGED_GAP_S - _ROUNDING_S
    return list(zip(firsts[is_break[:-1]].tolist(), ends[is_break[1:]].tolist(), strict=True))


def highest_just_before(scores: Timeline) -> Array:
    """For each span, the highest score that is so close before it that they would be one event.

    So a span starts an event at every threshold from this value up to its own score.
    """
    seconds, own = scores.spans.seconds, np.arange(len(scores))
    firsts = seconds[1:].searchsorted(seconds[:-1] - MERGED_GAP_S + _ROUNDING_S, "right")
    highest = np.maximum.reduceat(scores.values, np.column_stack([firsts, own]).ravel())[::2]
    return np.where(firsts < own, highest, -np.inf)


@dataclass(frozen=True)
class Alarms:
    """The events in some footage: each exists at the thresholds from a low up to a high."""

    lows: Array
    highs: Array

    @classmethod
    def of(cls, parts: Iterable[tuple[Timeline, Array | bool]]) -> Alarms:
        """Each part is a recording's scores, with the spans in which an event's start counts."""
        lows, highs = [np.empty(0)], [np.empty(0)]
        for scores, counts in parts:
            before = highest_just_before(scores)
            starts = counts & (scores.values > before)
            lows.append(before[starts])
            highs.append(scores.values[starts])
        return cls(np.sort(np.concatenate(lows)), np.sort(np.concatenate(highs)))

    def count(self, thresholds: ArrayLike) -> Array:
        begun, over = (
            each.searchsorted(np.asarray(thresholds), "right") for each in (self.lows, self.highs)
        )
        return np.asarray(begun - over)

    def threshold_for(self, allowed: float) -> float:
        """The lowest threshold from which upwards there are never more events than allowed.

        The search comes from above, because at low thresholds events merge and their count falls.
        """
        is_too_many = self.count(np.nextafter(self.highs, -np.inf)) > allowed
        return float(self.highs[is_too_many].max(initial=-np.inf))


def threshold_for_rate(normal_scores: Iterable[Timeline], false_alarms_per_hour: float) -> float:
    """The lowest threshold that keeps to this rate on normal footage, and lies above most of it."""
    timelines = list(normal_scores)
    allowed = false_alarms_per_hour * sum(each.spans.duration_s for each in timelines) / 3600
    usual = float(np.median(np.concatenate([each.values for each in timelines])))
    return max(usual, Alarms.of((each, True) for each in timelines).threshold_for(allowed))
