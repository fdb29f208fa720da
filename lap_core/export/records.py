"""Events, frame scores and labels as CSV and JSON."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain

import numpy as np

from lap_core.datasets.annotation import NORMAL, categories
from lap_core.datasets.names import distinct_paths
from lap_core.evaluation.tables import as_csv
from lap_core.library.events import LibraryEvent
from lap_core.scoring.runs import ScoredVideo
from lap_core.workspace import Workspace
from lap_core.workspace.records import Json, Video
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import videos_of

_EVENT_COLUMNS = (
    "dataset", "video", "scene", "start_time", "start_s", "end_s", "start_frame", "end_frame",
    "peak_frame", "score", "prompt", "category", "state", "or_category",
)  # fmt: skip
_LABEL_COLUMNS = (
    "video", "label", "split", "scene", "start_time", "frames", "fps", "reviewed",
    "start_frame", "end_frame", "start_s", "end_s", "mark", "note", "content",
)  # fmt: skip


def wall_clock(video: Video, time_s: float) -> str | None:
    return _iso(video.clock_time(time_s))


def listed_event(each: LibraryEvent) -> Json:
    """An event as `lap events` gives it: an exported row, with its id, end and note."""
    start = each.started_at
    end_time = _iso(start + each.duration) if start and each.duration is not None else None
    return {"id": each.id, **_event(each), "end_time": end_time, "note": each.note}


def events_json(events: Iterable[LibraryEvent]) -> str:
    return json.dumps([_event(each) for each in events], indent=1, ensure_ascii=False)


def events_csv(events: Iterable[LibraryEvent]) -> str:
    return _table(_EVENT_COLUMNS, map(_event, events))


def scores_csv(workspace: Workspace, scored: Iterable[ScoredVideo]) -> Iterator[str]:
    """Write a line per frame, a video at a time, so that a large library needs little memory."""
    yield as_csv([("dataset", "video", "frame", "time_s", "score")])
    for each in scored:
        names = as_csv([(each.video.dataset.name, each.video.name)]).rstrip("\n")
        # Formatting numbers is most of the work, and a score holds for many frames.
        times, scores = _per_frame(workspace, each, str)
        rows = enumerate(zip(times, scores, strict=True))
        yield "".join(f"{names},{frame},{time},{score}\n" for frame, (time, score) in rows)


def scores_json(workspace: Workspace, scored: Iterable[ScoredVideo]) -> Iterator[str]:
    yield "["
    for number, each in enumerate(scored):
        times, scores = _per_frame(workspace, each, float)
        about = {"dataset": each.video.dataset.name, "video": each.video.name}
        yield "," * bool(number) + json.dumps(about | {"time_s": times, "score": scores})
    yield "]\n"


def labels_csv(workspace: Workspace, videos: Sequence[Video]) -> str:
    """All that is said about these videos of one dataset, as a `labels.csv` for `lap add`.

    A path has as many folders as tell it from the dataset's other videos, listed here or not.
    """
    library = videos_of(workspace, videos[0].dataset_id) if videos else []
    present = [video for video in library if video.has_footage]
    places = [str(video.source) for video in present]
    distinct = distinct_paths(places, [video.path for video in present])
    paths = {video.id: path for video, path in zip(present, distinct, strict=True)}
    rows = (_label_rows(video, paths.get(video.id, video.path)) for video in videos)
    return _table(_LABEL_COLUMNS, chain.from_iterable(rows))


def _event(each: LibraryEvent) -> Json:
    video = each.video
    about = {"dataset": video.dataset.name, "video": video.name, "scene": video.scene}
    rounded = {k: round(v, 6) if isinstance(v, float) else v for k, v in vars(each.event).items()}
    start_time = wall_clock(video, each.event.start_s)
    return {**about, "start_time": start_time, **rounded, "state": str(each.state)}


def _per_frame(
    workspace: Workspace, each: ScoredVideo, form: Callable[[float], object]
) -> tuple[list[float], list[object]]:
    times = Timelines(workspace.root, each.video).clock.time_of(np.arange(each.video.frames))
    timeline = each.scores.timeline
    scores = np.array(list(map(form, timeline.values.astype(float).round(6).tolist())), object)
    return times.round(6).tolist(), scores.repeat(timeline.spans.lengths).tolist()


def _label_rows(video: Video, path: str) -> Iterator[Json]:
    """The video's own row, then one per imported event and one per mark."""
    name = {"video": path, "label": video.label, "content": video.source and video.content_key}
    yield name | {
        **{field: getattr(video, field) for field in ("split", "scene", "start_time", "fps")},
        "frames": None if video.source else video.frames,
        "reviewed": "yes" if video.reviewed else None,
    }
    for event in video.events if video.label not in (None, NORMAL) else []:
        # The video may have been relabelled since, and an event's row would bring the old back.
        label = event["label"] if event["label"] in categories(video.label) else video.label
        unit = event["unit"]
        yield name | {"label": label, f"start_{unit}": event["start"], f"end_{unit}": event["end"]}
    for mark in video.marks:
        yield {**mark, **name, "mark": mark["label"]}


def _table(columns: Sequence[str], rows: Iterable[Json]) -> str:
    return as_csv(chain([columns], ([row.get(column) for column in columns] for row in rows)))


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds") if moment else None
