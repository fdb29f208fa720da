"""The scorer that needs no training: a dictionary alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from lap_core.anticipation.forecast import Outlook
from lap_core.errors import LapError
from lap_core.scoring.live_prompts import LivePrompts
from lap_core.scoring.scorer import cannot_foresee
from lap_core.semantics.dictionary import Prompt
from lap_core.semantics.prompt_score import SHIPPED_THRESHOLD, prompt_stages
from lap_core.streaming import CameraState, Rows
from lap_core.timeline import Spans
from lap_core.workspace.records import Video


@dataclass(eq=False)
class PromptScorer:
    has_own_reasons: ClassVar[bool] = False

    prompts: LivePrompts
    calibration: str = "shipped"
    thresholds: Mapping[str | None, float] = field(default_factory=dict)  # as `prompts.normal`
    model_name: str | None = None
    _starts: dict[tuple[str, bool], CameraState] = field(default_factory=dict, init=False)

    def threshold_for(self, video: Video) -> float:
        return self.thresholds.get(self.prompts.calibrated_as(video), SHIPPED_THRESHOLD)

    def can_score(self, video: Video) -> bool:
        return self.prompts.stream_of(video) is not None

    def with_streams(self, videos: Sequence[Video]) -> list[Video]:
        return self.prompts.with_text(videos)

    def start(self, video: Video) -> CameraState:
        stream = self._stream_of(video)
        is_whole = video.streams[stream].rows == "segments"  # which only a finished video has
        if (key := (stream, is_whole)) not in self._starts:
            matcher = self.prompts.matcher(video, stream)
            look_ahead_s = math.inf if is_whole else matcher.look_ahead_s
            self._starts[key] = CameraState(prompt_stages(matcher), look_ahead_s)
        return self._starts[key]

    def rows(self, video: Video) -> tuple[Spans, Rows]:
        return self.prompts.rows(video, self._stream_of(video))

    def reasons(self, video: Video) -> Sequence[Prompt]:
        return self.prompts.dictionary.prompts

    def can_foresee(self, video: Video) -> bool:
        return self.prompts.stream_of(video) == "visual"

    def outlook(self, video: Video) -> Outlook:
        if not self.can_foresee(video):
            raise cannot_foresee(video)
        return Outlook.persisting(self.prompts.score_so_far(video))

    def notices(self, videos: Sequence[Video]) -> list[str]:
        if not self.thresholds or None in self.thresholds:
            return []
        cameras = {video.scene for video in videos} - self.thresholds.keys()
        return [
            f"Camera '{camera}' had no normal training video to calibrate on, so it keeps the "
            "shipped calibration."
            for camera in sorted(filter(None, cameras))
        ]

    def _stream_of(self, video: Video) -> str:
        if stream := self.prompts.stream_of(video):
            return stream
        needed = "captions" if self.prompts.only_stream == "text" else "footage or captions"
        raise LapError(
            f"Prompts cannot be matched with '{video.name}': that needs {needed}, or embeddings "
            "whose encoder is named. Add those, or train a model on it."
        )
