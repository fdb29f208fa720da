"""The scorer that needs no training: a dictionary alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from lap_core.anticipation.forecast import Outlook
from lap_core.errors import LapError
from lap_core.scoring.live_prompts import LivePrompts
from lap_core.scoring.scorer import cannot_foresee
from lap_core.semantics.dictionary import Prompt
from lap_core.semantics.prompt_score import SHIPPED_THRESHOLD, prompt_stages
from lap_core.streaming import LOOK_AHEAD_S, CameraState, Rows
from lap_core.timeline import Spans
from lap_core.workspace.records import Video


@dataclass(eq=False)
class PromptScorer:
    prompts: LivePrompts
    calibration: str = "shipped"
    threshold: float = SHIPPED_THRESHOLD
    model_name: str | None = None
    _starts: dict[tuple[str, bool], CameraState] = field(default_factory=dict, init=False)

    def threshold_for(self, video: Video) -> float:
        return self.threshold if self.prompts.is_calibrated_for(video) else SHIPPED_THRESHOLD

    def can_score(self, video: Video) -> bool:
        return self.prompts.stream_of(video) is not None

    def with_streams(self, videos: Sequence[Video]) -> list[Video]:
        return self.prompts.with_text(videos)

    def start(self, video: Video) -> CameraState:
        stream = self._stream_of(video)
        is_whole = video.streams[stream].rows == "segments"  # which only a finished video has
        if (key := (stream, is_whole)) not in self._starts:
            stages = prompt_stages(type(self.prompts.matcher(video, stream)))
            self._starts[key] = CameraState(stages, math.inf if is_whole else LOOK_AHEAD_S)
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
        cameras = {video.scene for video in videos if not self.prompts.is_calibrated_for(video)}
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
