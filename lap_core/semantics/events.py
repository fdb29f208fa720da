"""Scores with the prompt behind each, and the events in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lap_core.evaluation.alarms import stretches_above
from lap_core.semantics.dictionary import Prompt
from lap_core.semantics.naming import Names, name_event
from lap_core.timeline import Array, Timeline

_AT_REST_S = 8.0
_SURE = 0.02  # keeps the odds of a score near 0 or 1 within bounds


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
    or_category: str | None = None  # another that has nearly as much evidence

    @property
    def categories(self) -> str:
        """Its category in words, as `Fire`, or as `Fire or Explosion` where two are close."""
        return " or ".join(filter(None, (self.category, self.or_category)))

    @property
    def reason(self) -> str:
        """Its prompt, with both categories where two are close."""
        return f"{self.prompt} ({self.categories})" if self.or_category else self.prompt


@dataclass(frozen=True)
class Scores:
    """A score from 0 to 1 per span, and the numbers of the prompts that match the span best."""

    timeline: Timeline
    names: Names
    prompts: Sequence[Prompt]

    @property
    def best_prompt(self) -> Array:
        return self.names.reason

    @classmethod
    def joined(cls, parts: Sequence[Scores]) -> Scores:
        """Consecutive videos' scores, as those of one video."""
        if len(parts) == 1:
            return parts[0]
        numbers: dict[Prompt, int] = {}
        names = []
        for each in parts:
            new = np.array([numbers.setdefault(prompt, len(numbers)) for prompt in each.prompts])
            names.append((new[each.names.reason], new[each.names.rival], each.names.rival_share))
        timeline = Timeline.joined([each.timeline for each in parts])
        return cls(timeline, Names(*map(np.concatenate, zip(*names, strict=True))), list(numbers))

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
        odds = (scores + _SURE) / (1 - scores + _SURE)
        own = Names(*(each[first:end] for each in self.names))
        prompt, or_category = name_event(own, odds, self.prompts)
        return Event(
            start_frame=int(spans.frames[first]),
            end_frame=int(spans.frames[end]),
            start_s=float(spans.seconds[first]),
            end_s=float(spans.seconds[end]),
            peak_frame=int(spans.frames[peak] + spans.frames[peak + 1]) // 2,
            score=float(scores.max()),
            prompt=prompt.text,
            category=prompt.category,
            or_category=or_category,
        )


def at_rest(regions: Timeline) -> Timeline:
    """Fill in the missing boxes: for a while after it last moved, a thing is where it was then."""
    starts_s, rows = regions.spans.seconds[:-1], np.arange(len(regions))
    latest = np.maximum.accumulate(np.where(np.isnan(regions.values[:, 0]), 0, rows))
    is_recent = starts_s - starts_s[latest] <= _AT_REST_S
    return Timeline(regions.spans, np.where(is_recent[:, None], regions.values[latest], np.nan))


def box_at(regions: Timeline | None, frame: int) -> list[float] | None:
    """Left, top, right and bottom as fractions of the picture, if the place is known."""
    if regions is None:
        return None
    box = regions.values[regions.spans.index_of(frame)].astype(float)
    return None if np.isnan(box).any() else list(box.round(4).tolist())
