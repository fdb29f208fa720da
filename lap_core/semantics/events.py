"""Scores with the prompt behind each, and the events in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lap_core.evaluation.alarms import stretches_above
from lap_core.semantics.dictionary import Prompt
from lap_core.timeline import Array, Timeline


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

    def category_over(self, first: int, end: int) -> str:
        """The category of the event over these spans."""
        return self._event(first, end).category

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
