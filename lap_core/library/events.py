"""The library's events as a queue: ranked, grouped, and each confirmed or dismissed by a mark."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from functools import cached_property, partial

import numpy as np

from lap_core.datasets.annotation import NORMAL, TEST, anomaly_label, standing_confirmations
from lap_core.encoders.vectors import unit
from lap_core.failures import where_possible
from lap_core.scoring.many import ScoredVideo, Unscored, score_each
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.events import Event, stretches_above
from lap_core.timeline import Array
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.marks import MarkChange, change_marks, verdict
from lap_core.workspace.tables import Video
from lap_core.workspace.timelines import Timelines

_ALIKE_COSINE = 0.9  # on real footage, 99 in 100 pairs from different cameras stay below 0.88
_SAME_PLACE = 0.5


class State(StrEnum):
    OPEN = "open"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class LibraryEvent:
    video: Video
    event: Event
    peak_s: float
    doubt: float  # how much of it the model is unsure about
    box: tuple[float, ...] | None = None  # left, top, right and bottom at its peak, from 0 to 1

    @property
    def state(self) -> State:
        """The latest mark on its peak decides; failing that, a standing confirmation in it."""
        event, marks = self.event, self.video.marks
        for mark in reversed(marks):
            if mark["start_frame"] <= event.peak_frame < mark["end_frame"]:
                return State.DISMISSED if mark["label"] == NORMAL else State.CONFIRMED
        is_confirmed = any(
            each["start_frame"] < event.end_frame and event.start_frame < each["end_frame"]
            for each in standing_confirmations(marks)
        )
        return State.CONFIRMED if is_confirmed else State.OPEN

    @cached_property
    def started_at(self) -> datetime | None:
        """On the camera's own clock; None if the video's start is unknown."""
        if not self.video.start_time:
            return None
        return datetime.fromisoformat(self.video.start_time) + timedelta(seconds=self.event.start_s)


@dataclass(frozen=True)
class EventFilter:
    """What is left empty lets everything through."""

    datasets: Collection[str] = ()
    cameras: Collection[str] = ()
    categories: Collection[str] = ()
    days: Sequence[date] = ()  # the first and the last
    hours: Collection[int] = ()
    state: State | None = None

    def admits_video(self, video: Video) -> bool:
        in_dataset = not self.datasets or video.dataset.name in self.datasets
        return in_dataset and (not self.cameras or video.scene in self.cameras)

    def admits(self, each: LibraryEvent) -> bool:
        at = each.started_at
        return (
            self.admits_video(each.video)
            and (not self.categories or each.event.category in self.categories)
            and (not self.days or (at is not None and self.days[0] <= at.date() <= self.days[-1]))
            and (not self.hours or (at is not None and at.hour in self.hours))
            and (not self.state or each.state == self.state)
        )


def score_library(
    workspace: Workspace,
    videos: Sequence[Video],
    dictionary: Dictionary | None = None,
    report: Callable[[Unscored], None] = lambda _: None,
) -> list[ScoredVideo]:
    """Each video that can be scored, as its dataset is scored. `report` is told of the rest."""
    scored = []
    for each in score_each(workspace, videos, dictionary or current_dictionary(workspace)):
        scored.append(each) if isinstance(each, ScoredVideo) else report(each)
    return scored


def library_events(
    scored: Sequence[ScoredVideo], threshold: float | None = None
) -> list[LibraryEvent]:
    """Highest first. Without a `threshold`, each dataset's own applies."""
    found = []
    for each, level in _reaching(scored, threshold):
        timeline = each.scores.timeline
        for event in each.scores.events(level):
            first, end = timeline.spans.frames.searchsorted([event.start_frame, event.end_frame])
            scores = timeline.values[first:end]
            peak, doubt = first + scores.argmax(), float(4 * scores @ (1 - scores))
            peak_s = float(timeline.spans.seconds[peak])
            box = tuple(each.regions.values[peak].tolist()) if each.regions else None
            found.append(LibraryEvent(each.video, event, peak_s, doubt, box))
    return sorted(
        found, key=lambda each: (-each.event.score, each.video.id, each.event.start_frame)
    )


def false_alarms_per_hour(scored: Sequence[ScoredVideo], threshold: float | None) -> float | None:
    """On normal training footage; None if there is none."""
    normal = [each for each in scored if each.video.is_normal_training]
    hours = sum(each.video.duration_s for each in normal) / 3600
    alarms = (
        stretches_above(each.scores.timeline, level) for each, level in _reaching(normal, threshold)
    )
    return sum(map(len, alarms)) / hours if hours else None


def most_instructive_first(events: Sequence[LibraryEvent]) -> list[LibraryEvent]:
    """Doubtful events first, and one from each video before a second from any.

    A verdict teaches nothing on a test video, and little on one that is labelled normal.
    """
    seen: Counter[int] = Counter()
    ranked = []
    for each in sorted(events, key=lambda each: -each.doubt):
        seen[each.video.id] += 1
        video = each.video
        ranked.append(((video.split == TEST, video.is_normal, seen[video.id]), each))
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0])]


def look_alikes(
    workspace: Workspace, event: LibraryEvent, among: Sequence[LibraryEvent]
) -> list[LibraryEvent]:
    """The open events of the same camera and prompt whose peak looks nearly the same.

    A model of normal footage has few reasons, and a fixed camera's pictures all look alike, so its
    events must also be in the same place.
    """
    if _look_stream(event.video) is None:
        return []
    prompt, view = event.event.prompt, _view(event.video)
    others = [
        each
        for each in among
        if each.event.prompt == prompt
        and each is not event
        and _view(each.video) == view
        and each.state == State.OPEN
        and (not (event.box and each.box) or _overlap(event.box, each.box) > _SAME_PLACE)
    ]
    looks = list(where_possible([event, *others], partial(_look, workspace)))
    if not looks or looks[0][0] is not event:
        return []
    return [each for each, look in looks[1:] if look @ looks[0][1] > _ALIKE_COSINE]


def decide(
    workspace: Workspace, events: Sequence[LibraryEvent], *, confirmed: bool
) -> list[MarkChange]:
    """Mark each event with its category, or as normal. Reversing the result undoes that."""

    def change(each: LibraryEvent) -> MarkChange:
        label = anomaly_label(each.event.category) if confirmed else NORMAL
        return verdict(each.video, each.event.start_frame, each.event.end_frame, label)

    return change_marks(workspace, [change(each) for each in events])


def _reaching(
    scored: Sequence[ScoredVideo], threshold: float | None
) -> list[tuple[ScoredVideo, float]]:
    """The videos that have an event, each with the threshold that applies to it."""
    levels = ((each, each.threshold if threshold is None else threshold) for each in scored)
    return [(each, level) for each, level in levels if each.peak > level]


def _overlap(one: Sequence[float], other: Sequence[float]) -> float:
    """Intersection over union; NaN if either box is."""
    boxes = np.array([one, other])
    shared = (boxes[:, 2:].min(axis=0) - boxes[:, :2].max(axis=0)).clip(0).prod()
    return float(shared / ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum() - shared))


def _view(video: Video) -> object:
    """Pictures tell unnamed cameras apart. Captions do not: any two fires read the same."""
    stream = _look_stream(video)
    return video.dataset_id, stream, video.scene or (None if stream == "visual" else video.id)


def _look_stream(video: Video) -> str | None:
    return "visual" if "visual" in video.streams else min(video.streams, default=None)


def _look(workspace: Workspace, each: LibraryEvent) -> Array:
    rows = Timelines(workspace.root, each.video).stream(str(_look_stream(each.video)))
    return unit(rows.values[rows.spans.index_of(each.event.peak_frame)])
