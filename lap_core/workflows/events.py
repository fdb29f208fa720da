"""The library's events as a queue: ranked, grouped, and each confirmed or dismissed by a mark."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lap_core.datasets.annotation import ABNORMAL, NORMAL, TEST, TRAIN, Mark
from lap_core.encoders.vectors import unit
from lap_core.semantics.dictionary import UNCATEGORISED, Dictionary
from lap_core.semantics.events import Event, Scores, stretches_above
from lap_core.timeline import Array
from lap_core.workflows.library import scorer_in_use
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.marks import MarkChange, change_marks, replacing
from lap_core.workspace.tables import Video
from lap_core.workspace.timelines import Timelines

_ALIKE_COSINE = 0.93


class State(StrEnum):
    OPEN = "open"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class ScoredVideo:
    video: Video
    scores: Scores
    threshold: float  # of its dataset's calibration or model


@dataclass(frozen=True)
class LibraryEvent:
    video: Video
    event: Event
    state: State
    doubt: float  # how much of it the model is unsure about


def score_library(
    workspace: Workspace, videos: Sequence[Video], dictionary: Dictionary | None = None
) -> list[ScoredVideo]:
    """Each video that can be scored, by its dataset's model or calibration."""
    dictionary = dictionary or current_dictionary(workspace)
    scored = []
    for dataset in {video.dataset_id: video.dataset for video in videos}.values():
        scorer = scorer_in_use(workspace, dataset, dictionary)
        members = [v for v in videos if v.dataset_id == dataset.id and scorer.can_score(v)]
        scorer.prepare(members)
        scored += [ScoredVideo(video, scorer.score(video), scorer.threshold) for video in members]
    return scored


def library_events(
    scored: Sequence[ScoredVideo], threshold: float | None = None
) -> list[LibraryEvent]:
    """Highest first. Without a `threshold`, each dataset's own applies."""
    found = []
    for each in scored:
        timeline = each.scores.timeline
        for event in each.scores.events(each.threshold if threshold is None else threshold):
            first, end = np.searchsorted(
                timeline.spans.frames, [event.start_frame, event.end_frame]
            )
            scores = timeline.values[first:end]
            doubt = float((4 * scores * (1 - scores)).sum())
            found.append(LibraryEvent(each.video, event, _state(each.video, event), doubt))
    return sorted(
        found, key=lambda each: (-each.event.score, each.video.id, each.event.start_frame)
    )


def false_alarms_per_hour(scored: Sequence[ScoredVideo], threshold: float | None) -> float | None:
    """On normal training footage; None if there is none."""
    normal = [each for each in scored if (each.video.label, each.video.split) == (NORMAL, TRAIN)]
    hours = sum(each.video.duration_s for each in normal) / 3600
    alarms = sum(
        len(
            stretches_above(
                each.scores.timeline, each.threshold if threshold is None else threshold
            )
        )
        for each in normal
    )
    return alarms / hours if hours else None


def most_instructive_first(events: Sequence[LibraryEvent]) -> list[LibraryEvent]:
    """Doubtful events first, and one from each video before a second from any.

    A verdict teaches nothing on a test video, and little on one that is labelled normal.
    """
    seen: Counter[int] = Counter()
    ranked = []
    for each in sorted(events, key=lambda each: -each.doubt):
        seen[each.video.id] += 1
        video = each.video
        ranked.append(((video.split == TEST, video.label == NORMAL, seen[video.id]), each))
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0])]


def look_alikes(
    workspace: Workspace, event: LibraryEvent, among: Sequence[LibraryEvent]
) -> list[LibraryEvent]:
    """The open events of the same camera and prompt whose peak looks nearly the same."""

    def kind(each: LibraryEvent) -> object:
        return each.video.dataset_id, each.video.scene, each.event.prompt, _look_stream(each.video)

    if _look_stream(event.video) is None:
        return []
    others = [
        each
        for each in among
        if each is not event and each.state == State.OPEN and kind(each) == kind(event)
    ]
    look = _look(workspace, event)
    return [each for each in others if _look(workspace, each) @ look > _ALIKE_COSINE]


def decide(
    workspace: Workspace, events: Sequence[LibraryEvent], *, confirmed: bool
) -> list[MarkChange]:
    """Mark each event with its category, or as normal. Reversing the result undoes that."""

    def mark(event: Event) -> Mark:
        category = ABNORMAL if event.category == UNCATEGORISED else event.category
        label = category if confirmed else NORMAL
        return Mark(start_frame=event.start_frame, end_frame=event.end_frame, label=label, note="")

    return change_marks(workspace, [replacing(each.video, mark(each.event)) for each in events])


def _state(video: Video, event: Event) -> State:
    """The latest mark on its peak decides; failing that, any confirmed mark within it."""
    for mark in reversed(video.marks):
        if mark["start_frame"] <= event.peak_frame < mark["end_frame"]:
            return State.DISMISSED if mark["label"] == NORMAL else State.CONFIRMED
    for mark in video.marks:
        overlaps = mark["start_frame"] < event.end_frame and event.start_frame < mark["end_frame"]
        if overlaps and mark["label"] != NORMAL:
            return State.CONFIRMED
    return State.OPEN


def _look_stream(video: Video) -> str | None:
    return "visual" if "visual" in video.streams else min(video.streams, default=None)


def _look(workspace: Workspace, each: LibraryEvent) -> Array:
    rows = Timelines(workspace.root, each.video).stream(str(_look_stream(each.video)))
    return unit(rows.values[rows.spans.index_of(each.event.peak_frame)])
