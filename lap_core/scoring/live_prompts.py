"""A dictionary, matched against stored videos whenever it is asked. No match is ever stored."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np

from lap_core import memory
from lap_core.failures import where_possible
from lap_core.ingest.streams import psi_streams, with_text
from lap_core.progress import SILENT, Progress
from lap_core.scoring.matching import matcher_for
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.matchers import Matcher
from lap_core.semantics.nuisances import Nuisances
from lap_core.semantics.prompt_score import evenly_cut, moved_onto, prompt_rows, prompt_stages
from lap_core.streaming import CameraState, Rows
from lap_core.timeline import Array, Spans, Timeline, marks_on
from lap_core.workspace.dismissals import Dismissals, camera_of
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines

_DISMISSALS_PER_CAMERA = 200
_AROUND_MARK_S = 2.0  # as far as smoothing reaches


@dataclass(frozen=True, eq=False)
class LivePrompts:
    """For the videos of one dataset."""

    root: Path
    dictionary: Dictionary
    # The embeddings that calibrate, by camera and stream. Those of None hold for all other cameras.
    normal: Mapping[str | None, Mapping[str, Array]] = field(default_factory=dict)
    sentence_encoder: str | None = None
    only_stream: str | None = None  # "" for none at all
    progress: Progress = SILENT
    dismissals: Dismissals = field(default_factory=dict)
    _matchers: dict[tuple[str, str | None], Matcher] = field(default_factory=dict, init=False)
    _nuisances: dict[Hashable, Nuisances | None] = field(default_factory=dict, init=False)

    def stream_of(self, video: Video) -> str | None:
        """The stream that the prompts are matched against for this video's score."""
        return next((name for name in psi_streams(video) if self.only_stream in (None, name)), None)

    def with_text(self, videos: Sequence[Video], *, always: bool = False) -> list[Video]:
        """These videos, with their captions embedded if the prompts are matched with those."""
        wanted = [video for video in videos if always or self.stream_of(video) == "text"]
        embedded = with_text(self.root, wanted, self.sentence_encoder, self.progress)
        renewed = dict(zip(wanted, embedded, strict=True))
        return [renewed.get(video, video) for video in videos]

    def calibrated_as(self, video: Video) -> str | None:
        """The key in `normal` that holds for this video, if it is there at all."""
        return video.scene if video.scene in self.normal else None

    def matcher(self, video: Video, stream: str) -> Matcher:
        if (key := (stream, camera := self.calibrated_as(video))) not in self._matchers:
            normal = self.normal.get(camera, {}).get(stream)
            self._matchers[key] = matcher_for(
                self.root, video, stream, self.dictionary, normal, self.progress
            )
        return self._matchers[key]

    def psi(self, video: Video, stream: str) -> Timeline:
        [video] = self.with_text([video], always=stream == "text")
        rows = Timelines(self.root, video).stream(stream)
        return self.matcher(video, stream).psi(rows, self._background(video, stream, rows))

    def rows(self, video: Video, stream: str, spans: Spans | None = None) -> tuple[Spans, Rows]:
        """The rows that the prompts' stages start from, over `spans` if those are given."""
        embeddings, columns = self._own_rows(video, stream)
        if stream == "visual" and (nuisances := self._nuisances_of(video)):
            categories = self.matcher(video, stream).categories
            is_alike = nuisances.excuse(embeddings.values, columns, categories)
            columns["is_excused"] = is_alike & ~_is_marked(video, embeddings.spans)
        spans = spans or (embeddings.spans if stream == "visual" else evenly_cut(embeddings.spans))
        columns = moved_onto(columns, embeddings.spans, spans)
        return spans, Rows.over(spans, columns, (self._key(video, stream), len(spans)))

    def score_so_far(self, video: Video) -> Timeline:
        """The pictures' score without any look-ahead, as a forecast needs it."""
        spans, rows = self.rows(video, "visual")
        stages = prompt_stages(self.matcher(video, "visual"))
        scored, _ = CameraState(stages, look_ahead_s=0).step(rows, is_last=True)
        assert scored
        return Timeline(spans, scored["score"])

    def _own_rows(self, video: Video, stream: str) -> tuple[Timeline, dict[str, Array]]:
        timelines, matcher = Timelines(self.root, video), self.matcher(video, stream)
        embeddings = timelines.stream(stream)
        motion, boxes = (
            (timelines.motion(), timelines.boxes()) if stream == "visual" else (None, None)
        )
        background = self._background(video, stream, embeddings)
        return embeddings, prompt_rows(
            matcher, embeddings, motion, boxes, background, self._key(video, stream)
        )

    def _nuisances_of(self, video: Video) -> Nuisances | None:
        """What has been dismissed on this video's camera, as the present dictionary sees it."""
        if (camera := camera_of(video)) not in self._nuisances:
            videos = self.dismissals.get(camera, [])
            found = (one for _, each in where_possible(videos, self._dismissed_in) for one in each)
            latest = list(islice(found, _DISMISSALS_PER_CAMERA))
            self._nuisances[camera] = Nuisances.joined(latest) if latest else None
        return self._nuisances[camera]

    def _dismissed_in(self, video: Video) -> list[Nuisances]:
        embeddings, columns = self._own_rows(video, "visual")
        said = Timelines(self.root, replace(video, reviewed=False)).marks()
        is_dismissed = marks_on(said, embeddings.spans) == 0
        return [
            Nuisances.among(embeddings.values, columns, rows[is_dismissed[rows]])
            for rows in _rows_of_marks(video, embeddings.spans)
            if is_dismissed[rows].any()
        ]

    def _key(self, video: Video, stream: str) -> Hashable:
        return self.root, video.streams[stream].file, video.frames, video.duration_s

    def _background(self, video: Video, stream: str, rows: Timeline) -> Array:
        matcher = self.matcher(video, stream)
        return memory.keep_result(
            (self._key(video, stream), matcher.background_version),
            lambda: matcher.background(rows),
            lambda background: background.nbytes,
        )


def _rows_of_marks(video: Video, spans: Spans, around_s: float = 0) -> Iterator[Array]:
    """The numbers of the spans that each mark touches, starting with the latest mark."""
    for mark in reversed(video.marks):
        start_s, end_s = spans.time_of([mark["start_frame"], mark["end_frame"]])
        first = spans.seconds[1:].searchsorted(start_s - around_s, "right")
        yield np.arange(first, spans.seconds[:-1].searchsorted(end_s + around_s))


def _is_marked(video: Video, spans: Spans) -> Array:
    """What has been judged keeps its score, so that its event stays to show the verdict."""
    is_marked = np.zeros(len(spans), bool)
    for rows in _rows_of_marks(video, spans, _AROUND_MARK_S):
        is_marked[rows] = True
    return is_marked
