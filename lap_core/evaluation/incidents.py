"""What an analyst gets: the incidents found and named, the false alarms, and the delay."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lap_core.evaluation.alarms import Alarms, stretches_above
from lap_core.timeline import Array, Timeline

SLACK_S = 2.0  # on either side of an incident
RATES_PER_HOUR = (1, 6, 30)
_CURVE_POINTS = 200
# The benchmarks' categories, with those of the dictionaries that name them rightly too.
_ALSO_NAMED = {
    "arson": "fire",
    "explosion": "fire",
    "roadaccidents": "crash",
    **dict.fromkeys(("burglary", "robbery", "shoplifting"), "theft"),
}


@dataclass(frozen=True)
class Incident:
    start_s: float
    end_s: float
    categories: Sequence[str] = ()
    is_timed: bool = True  # False if it only stands for its whole video

    def is_named_by(self, category: str) -> bool:
        own = {each.casefold() for each in self.categories}
        return category.casefold() in own | {_ALSO_NAMED.get(each) for each in own}


@dataclass(frozen=True)
class Recording:
    """One video, or a run of them, with what its scorer said and what really happened."""

    scores: Timeline
    threshold: float
    incidents: Sequence[Incident]
    is_normal: Array  # for each span, whether its video is normal
    category_of: Callable[[int, int], str] | None = None  # names the event over these spans
    look_ahead_s: float = 0


@dataclass(frozen=True)
class Curve:
    """From the highest threshold down."""

    threshold: list[float]
    found: list[int]
    false_alarms: list[int]


@dataclass(frozen=True)
class EventMetrics:
    incidents: int
    found: int
    named: int | None  # None if the scores come without categories
    false_alarms: int
    normal_hours: float
    false_alarms_per_hour: float | None
    found_at_rate: dict[str, float | None]  # None where the normal footage is too short to show it
    median_delay_s: float | None
    curve: Curve


@dataclass(frozen=True)
class _Catch:
    is_named: bool
    delay_s: float | None


def event_metrics(recordings: Sequence[Recording]) -> EventMetrics:
    """An event that overlaps an incident finds it. One that starts in a normal video is false."""
    peaks = np.sort([peak_in(each.scores, one) for each in recordings for one in each.incidents])
    catches = [catch for each in recordings for catch in _catches(each)]
    counted = [(each.scores, _counts_as_false(each)) for each in recordings]
    alarms = Alarms.of(counted)
    false_alarms = sum(
        int(is_false[first])
        for each, (scores, is_false) in zip(recordings, counted, strict=True)
        for first, _ in stretches_above(scores, each.threshold)
    )
    seconds = (np.diff(each.scores.spans.seconds) @ each.is_normal for each in recordings)
    hours, delays = (
        float(sum(seconds)) / 3600,
        [c.delay_s for c in catches if c.delay_s is not None],
    )

    def found_at(rate: float) -> float | None:
        can_show = len(peaks) and rate * hours >= 1
        return float(np.mean(peaks > alarms.threshold_for(rate * hours))) if can_show else None

    has_names = any(each.category_of for each in recordings)
    return EventMetrics(
        incidents=len(peaks),
        found=len(catches),
        named=sum(catch.is_named for catch in catches) if has_names else None,
        false_alarms=false_alarms,
        normal_hours=hours,
        false_alarms_per_hour=false_alarms / hours if hours else None,
        found_at_rate={str(rate): found_at(rate) for rate in RATES_PER_HOUR},
        median_delay_s=float(np.median(delays)) if delays else None,
        curve=_curve(peaks, alarms),
    )


def spans_near(scores: Timeline, incident: Incident) -> slice:
    """The spans that overlap an incident or its slack."""
    seconds = scores.spans.seconds
    first = seconds[1:].searchsorted(incident.start_s - SLACK_S, "right")
    return slice(int(first), int(seconds[:-1].searchsorted(incident.end_s + SLACK_S)))


def peak_in(scores: Timeline, incident: Incident) -> float:
    """The highest score in or near an incident. Any threshold below that finds it."""
    return float(scores.values[spans_near(scores, incident)].max(initial=-math.inf))


def _counts_as_false(recording: Recording) -> Array:
    """An incident's slack may reach into the normal video before or after its own."""
    counts = recording.is_normal.copy()
    for incident in recording.incidents:
        counts[spans_near(recording.scores, incident)] = False
    return counts


def _catches(recording: Recording) -> list[_Catch]:
    scores, name = recording.scores, recording.category_of
    events = stretches_above(scores, recording.threshold) if recording.incidents else []
    catches = []
    for incident in recording.incidents:
        near = spans_near(scores, incident)
        if found := [
            (first, end) for first, end in events if first < near.stop and end > near.start
        ]:
            known_s = scores.spans.seconds[found[0][0] + 1] + recording.look_ahead_s
            delay_s = max(0.0, min(known_s, scores.spans.duration_s) - incident.start_s)
            is_named = bool(name and any(incident.is_named_by(name(*each)) for each in found))
            catches.append(_Catch(is_named, delay_s if incident.is_timed else None))
    return catches


def _curve(peaks: Array, alarms: Alarms) -> Curve:
    """A point for each further incident found. A count that falls as events merge is held."""
    if not len(peaks):
        return Curve([], [], [])
    levels = np.nextafter(np.unique(np.concatenate([peaks, alarms.highs]))[::-1], -np.inf)
    found = len(peaks) - peaks.searchsorted(levels, "right")
    false_alarms = np.maximum.accumulate(alarms.count(levels))
    kept = np.unique(found, return_index=True)[1]
    kept = kept[np.unique(np.linspace(0, len(kept) - 1, _CURVE_POINTS).round().astype(int))]
    return Curve(levels[kept].round(4).tolist(), found[kept].tolist(), false_alarms[kept].tolist())
