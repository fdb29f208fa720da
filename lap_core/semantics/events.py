"""Scores with the prompt behind each, and the events in them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lap_core.semantics.dictionary import Prompt
from lap_core.timeline import Array, Timeline

MERGED_GAP_S = 2.0  # a shorter dip does not end an event
_ROUNDING_S = 1e-4


@dataclass(frozen=True)
class Event:
    start_frame: int
    end_frame: int
    start_s: float
    end_s: float
    peak_frame: int
    score: float
    prompt: str
    category: str


@dataclass(frozen=True)
class Scores:
    """A score from 0 to 1 per span, and the number of the prompt that matches the span best."""

    timeline: Timeline
    best_prompt: Array
    prompts: Sequence[Prompt]

    @classmethod
    def joined(cls, parts: Sequence[Scores]) -> Scores:
        """Consecutive videos' scores, as those of one video."""
        if len(parts) == 1:
            return parts[0]
        numbers: dict[Prompt, int] = {}
        best = [
            np.array([numbers.setdefault(p, len(numbers)) for p in each.prompts])[each.best_prompt]
            for each in parts
        ]
        timeline = Timeline.joined([each.timeline for each in parts])
        return cls(timeline, np.concatenate(best), list(numbers))

    def events(self, threshold: float) -> list[Event]:
        """The stretches above the threshold, in order of time."""
        return [self._event(first, end) for first, end in stretches_above(self.timeline, threshold)]

    def peak(self) -> Event:
        """The span with the highest score, which a quiet video has too."""
        highest = int(self.timeline.values.argmax())
        return self._event(highest, highest + 1)

    def _event(self, first: int, end: int) -> Event:
        spans, scores = self.timeline.spans, self.timeline.values[first:end]
        peak = first + int(scores.argmax())
        # Squared weights let the heart of an event name it, not its long fringes.
        votes = np.bincount(self.best_prompt[first:end], np.square(scores - scores.min() + 0.01))
        prompt = self.prompts[int(votes.argmax())]
        return Event(
            start_frame=int(spans.frames[first]),
            end_frame=int(spans.frames[end]),
            start_s=float(spans.seconds[first]),
            end_s=float(spans.seconds[end]),
            peak_frame=int(spans.frames[peak] + spans.frames[peak + 1]) // 2,
            score=float(scores.max()),
            prompt=prompt.text,
            category=prompt.category,
        )


def stretches_above(scores: Timeline, threshold: float) -> list[tuple[int, int]]:
    """Half-open ranges of spans above the threshold. A brief dip does not end one."""
    above = np.concatenate([[False], scores.values > threshold, [False]])
    changes = (above[1:] != above[:-1]).nonzero()[0]
    firsts, ends, seconds = changes[::2], changes[1::2], scores.spans.seconds
    is_break = np.ones(len(firsts) + 1, bool)  # before each stretch, and after the last
    is_break[1:-1] = seconds[firsts[1:]] - seconds[ends[:-1]] >= MERGED_GAP_S - _ROUNDING_S
    return list(zip(firsts[is_break[:-1]].tolist(), ends[is_break[1:]].tolist(), strict=True))


def threshold_for_rate(normal_scores: Iterable[Timeline], false_alarms_per_hour: float) -> float:
    """The threshold just above the first that raises too many events on normal footage.

    The search comes from above, because at low thresholds events merge and their count falls again.
    """
    timelines = list(normal_scores)
    allowed = false_alarms_per_hour * sum(each.spans.duration_s for each in timelines) / 3600
    values = np.concatenate([each.values for each in timelines])
    peaks = [each.values.max() for each in timelines]
    threshold = float(values.max())
    for lower in np.linspace(threshold, np.median(values), 100)[1:]:
        above = (each for each, peak in zip(timelines, peaks, strict=True) if peak > lower)
        if sum(len(stretches_above(each, lower)) for each in above) > allowed:
            break
        threshold = float(lower)
    return threshold
