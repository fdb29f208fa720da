"""A dictionary, matched against stored videos whenever it is asked. No match is ever stored."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lap_core import memory
from lap_core.ingest.streams import psi_streams, with_text
from lap_core.progress import SILENT, Progress
from lap_core.scoring.matching import matcher_for
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.matchers import Matcher
from lap_core.semantics.prompt_score import prompt_rows, prompt_stages
from lap_core.streaming import CameraState, Rows
from lap_core.timeline import Array, Spans, Timeline
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines


@dataclass(frozen=True, eq=False)
class LivePrompts:
    """For the videos of one dataset."""

    root: Path
    dictionary: Dictionary
    normal: Mapping[str, Array] = field(default_factory=dict)  # calibrates; embeddings by stream
    cameras: Collection[str] | None = None  # that `normal` has seen; None if it holds for all
    sentence_encoder: str | None = None
    only_stream: str | None = None  # "" for none at all
    progress: Progress = SILENT
    _matchers: dict[tuple[str, bool], Matcher] = field(default_factory=dict, init=False)

    def stream_of(self, video: Video) -> str | None:
        """The stream that the prompts are matched against for this video's score."""
        return next((name for name in psi_streams(video) if self.only_stream in (None, name)), None)

    def with_text(self, videos: Sequence[Video], *, always: bool = False) -> list[Video]:
        """These videos, with their captions embedded if the prompts are matched with those."""
        wanted = [video for video in videos if always or self.stream_of(video) == "text"]
        embedded = with_text(self.root, wanted, self.sentence_encoder, self.progress)
        renewed = dict(zip(wanted, embedded, strict=True))
        return [renewed.get(video, video) for video in videos]

    def is_calibrated_for(self, video: Video) -> bool:
        """What is usual on other cameras would raise false alarms on one that was never seen."""
        return self.cameras is None or video.scene is None or video.scene in self.cameras

    def matcher(self, video: Video, stream: str) -> Matcher:
        if (key := (stream, self.is_calibrated_for(video))) not in self._matchers:
            normal = self.normal.get(stream) if self.is_calibrated_for(video) else None
            self._matchers[key] = matcher_for(
                self.root, video, stream, self.dictionary, normal, self.progress
            )
        return self._matchers[key]

    def psi(self, video: Video, stream: str) -> Timeline:
        [video] = self.with_text([video], always=stream == "text")
        rows = Timelines(self.root, video).stream(stream)
        return self.matcher(video, stream).psi(rows, self._baseline(video, stream, rows))

    def rows(self, video: Video, stream: str, spans: Spans | None = None) -> tuple[Spans, Rows]:
        """The rows that the prompts' stages start from, over `spans` if those are given."""
        timelines = Timelines(self.root, video)
        embeddings = timelines.stream(stream)
        motion = timelines.motion() if stream == "visual" else None
        baseline = self._baseline(video, stream, embeddings)
        key = self.root, video.streams[stream].file, video.frames, video.duration_s
        matcher = self.matcher(video, stream)
        spans, columns = prompt_rows(matcher, embeddings, motion, baseline, spans, key)
        return spans, Rows.over(spans, columns, (key, len(spans)))

    def score_so_far(self, video: Video) -> Timeline:
        """The pictures' score without any look-ahead, as a forecast needs it."""
        spans, rows = self.rows(video, "visual")
        stages = prompt_stages(type(self.matcher(video, "visual")))
        scored, _ = CameraState(stages, look_ahead_s=0).step(rows, is_last=True)
        assert scored
        return Timeline(spans, scored["score"])

    def _baseline(self, video: Video, stream: str, rows: Timeline) -> Array:
        matcher = self.matcher(video, stream)
        return memory.keep_result(
            (self.root, video.streams[stream].file, matcher.baseline_version, video.frames),
            lambda: matcher.baseline(rows),
            lambda baseline: baseline.nbytes,
        )
