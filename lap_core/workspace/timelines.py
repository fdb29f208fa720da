"""A stored video's clock, streams and truth, as timelines."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from lap_core import memory
from lap_core.datasets.annotation import NORMAL, frame_range
from lap_core.datasets.features import spread_rows
from lap_core.datasets.held_values import hold, read_captions
from lap_core.errors import DamagedError, LapError
from lap_core.files import is_damage
from lap_core.media.index import FrameIndex
from lap_core.timeline import Array, Spans, Timeline
from lap_core.workspace.arrays import map_rows, store
from lap_core.workspace.records import Origin, Stream, Video

INDEX_FILE = "index.npz"
THUMBNAILS_FILE = "thumbnails.jpg"
SECONDS_FILE = "seconds-1.npy"  # beside streams by the second: each row's frames, and its box


def content_folder(root: Path, content_key: str) -> Path:
    """Videos with the same content share what was computed from it."""
    return root / "arrays" / content_key


def load_index(root: Path, content_key: str) -> FrameIndex:
    path = content_folder(root, content_key) / INDEX_FILE
    with _reading(path):
        return FrameIndex.load(path)


class Timelines:
    """Reads one video's arrays when they are first needed."""

    def __init__(self, root: Path, video: Video) -> None:
        self.root = root
        self.video = video

    @cached_property
    def clock(self) -> Spans:
        if self.video.source is None:
            return Spans.at_rate(self.video.frames, self.video.frames / self.video.duration_s)
        return self.index.clock

    @cached_property
    def index(self) -> FrameIndex:
        return load_index(self.root, self.video.content_key)

    @cached_property
    def captions(self) -> Timeline | None:
        if not self.video.captions:
            return None
        path = self.root / self.video.captions.file
        with _reading(path):
            captions = read_captions(path)
        return hold(list(captions), np.array(list(captions.values()), object), self.clock)

    def stream(self, name: str) -> Timeline:
        stream, video = self.video.streams[name], self.video
        key = self.root, stream.file, stream.rows, video.frames, video.duration_s
        return memory.keep(key, lambda: self._read(name), _copied)

    def _read(self, name: str) -> Timeline:
        stream = self.video.streams[name]
        if stream.origin == Origin.CAPTIONS and self.captions:
            return Timeline(self.captions.spans, stored_rows(self.root, stream))
        timeline = load_stream(self.root, stream, self.clock)
        if name == "motion" and stream.origin == Origin.FOOTAGE and stream.rows == "snippets":
            # It was measured per frame.
            rates = timeline.spans.lengths / np.diff(timeline.spans.seconds)
            return Timeline(timeline.spans, timeline.values * rates[:, None].astype(np.float32))
        return timeline

    def motion(self) -> Timeline | None:
        """The motion that the fast pass measured; None for a video without footage."""
        return self.stream("motion") if self.video.source else None

    def boxes(self) -> Timeline | None:
        """Around the main part that moves in each second, or NaN; None for any other rows."""
        if not (stream := self.video.streams.get("visual")) or stream.rows != "seconds":
            return None

        def read() -> Timeline:
            return Timeline(self.stream("visual").spans, _seconds_of(self.root, stream)[:, 1:])

        return memory.keep((self.root, seconds_file(stream), self.video.frames), read, _copied)

    def marks(self) -> Timeline | None:
        """1 where an analyst confirmed, 0 where she dismissed or reviewed, and NaN elsewhere."""
        video = self.video
        if not (video.marks or video.reviewed):
            return None
        imported = self._imported_truth() if video.reviewed else None
        edges = [edge for mark in video.marks for edge in (mark["start_frame"], mark["end_frame"])]
        spans = self.clock.cut_at([*edges, *(imported.spans.frames if imported else [])])
        values = np.full(len(spans), 0.0 if video.reviewed else np.nan)
        if imported:
            values[:] = imported.align(spans).values
        for mark in video.marks:
            first, end = np.searchsorted(spans.frames, [mark["start_frame"], mark["end_frame"]])
            values[first:end] = mark["label"] != NORMAL
        return Timeline(spans, values)

    def truth(self) -> Timeline | None:
        """True on abnormal frames; None unless every frame is known. Marks count once reviewed."""
        if self.video.reviewed and (marks := self.marks()):
            return Timeline(marks.spans, marks.values == 1)
        if self.video.label == NORMAL and not self.video.is_normal:
            return None
        return self._imported_truth()

    def _imported_truth(self) -> Timeline | None:
        video, clock = self.video, self.clock
        if video.label == NORMAL:
            return Timeline.from_intervals(clock, [])
        if video.label is None or not video.events:
            return None
        return Timeline.from_intervals(clock, [frame_range(event, clock) for event in video.events])


def load_stream(root: Path, stream: Stream, clock: Spans) -> Timeline:
    values = stored_rows(root, stream)
    if stream.rows == "seconds":
        spans = clock.cut_at(_seconds_of(root, stream)[:-1, 0].astype(int).cumsum())
    elif stream.origin == Origin.IMPORT:
        return spread_rows(values, clock, stream.rows)
    else:
        spans = clock.snippets()
    if len(values) != len(spans):
        raise _damaged(root / stream.file)
    return Timeline(spans, values)


def seconds_file(stream: Stream) -> str:
    return Path(stream.file).with_name(SECONDS_FILE).as_posix()


def _seconds_of(root: Path, stream: Stream) -> Array:
    with _reading(path := root / seconds_file(stream)):
        return np.array(map_rows(path))


def store_captions(root: Path, captions: Mapping[int, str]) -> str:
    return store(root, "captions", json.dumps(captions).encode(), ".json")


def _copied(timeline: Timeline) -> tuple[Timeline, int]:
    """A mapping that is kept would hold on to the disk space of a file that has been removed."""
    return Timeline(timeline.spans, np.array(timeline.values)), timeline.values.nbytes


def stored_rows(root: Path, stream: Stream) -> Array:
    with _reading(path := root / stream.file):
        return map_rows(path)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (LapError, OSError, ValueError, EOFError, KeyError, BadZipFile) as error:
        if not is_damage(error):
            raise
        raise _damaged(path) from error


def _damaged(path: Path) -> DamagedError:
    return DamagedError(
        f"{path} is missing or damaged. Add the video again, or run `lap doctor --repair`."
    )
