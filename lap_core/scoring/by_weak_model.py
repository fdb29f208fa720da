"""The scorer of a weakly supervised model, whose head is blended with the live prompts."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from lap_core.anticipation.forecast import Outlook
from lap_core.anticipation.foresight import foresee
from lap_core.detection.examples import common_spans, side_by_side
from lap_core.detection.model import Detector
from lap_core.ingest.resampling import resampled
from lap_core.ingest.streams import find_checkpoint
from lap_core.scoring.live_prompts import LivePrompts
from lap_core.scoring.model_streams import check_streams, sampling_needed
from lap_core.scoring.scorer import cannot_foresee
from lap_core.semantics.dictionary import Prompt
from lap_core.streaming import LOOK_AHEAD_S, CameraState, Rows
from lap_core.timeline import Array, Spans, Timeline
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines

_NO_PROMPT = Prompt("Flagged by the trained model")


class WeakScorer:
    has_own_reasons: ClassVar[bool] = False

    def __init__(
        self,
        prompts: LivePrompts,
        detector: Detector,
        model_name: str | None,
        *,
        may_read_footage: bool = True,
    ) -> None:
        """The model brings its own calibration, and says which stream the prompts match."""
        card = detector.card
        if card.psi_stream:
            sample = detector.references.get("normal")
            normal: dict[str | None, dict[str, Array]] = (
                {} if sample is None else {None: {card.psi_stream: sample}}
            )
            prompts = replace(prompts, only_stream=card.psi_stream, normal=normal)
        if (text := card.needs.get("text")) and text.revision:
            prompts = replace(
                prompts, sentence_encoder=find_checkpoint(text, prompts.progress).name
            )
        self.prompts, self.model_name, self._detector = prompts, model_name, detector
        self.calibration, self.threshold = f"of the model, from '{card.dataset}'", card.threshold
        self._may_read_footage = may_read_footage
        self._starts: dict[tuple[str | None, bool], CameraState] = {}

    def threshold_for(self, video: Video) -> float:
        return self.threshold

    def can_score(self, video: Video) -> bool:
        return True

    def with_streams(self, videos: Sequence[Video]) -> list[Video]:
        if sampling := sampling_needed(self._detector.card.needs):
            root, progress = self.prompts.root, self.prompts.progress
            videos = resampled(
                root, videos, sampling, progress, may_read_footage=self._may_read_footage
            )
        videos = self.prompts.with_text(videos, always="text" in self._detector.card.needs)
        check_streams(self.prompts.root, self.model_name or "this run", self._detector, videos)
        return videos

    def start(self, video: Video) -> CameraState:
        stream, inputs = self.prompts.stream_of(video), self._detector.card.streams
        has_segments = any(video.streams[name].rows == "segments" for name in inputs)
        is_whole = has_segments or not self._detector.can_stream
        if (key := (stream, is_whole)) not in self._starts:
            matcher = self.prompts.matcher(video, stream) if stream else None
            stages = self._detector.stages(matcher)
            self._starts[key] = CameraState(stages, math.inf if is_whole else LOOK_AHEAD_S)
        return self._starts[key]

    def rows(self, video: Video) -> tuple[Spans, Rows]:
        spans = common_spans(inputs := self._inputs(video))
        columns = {"reason": np.zeros(len(spans), int), "features": side_by_side(inputs, spans)}
        key: object = [video.streams[name].file for name in inputs], video.frames, video.duration_s
        if stream := self.prompts.stream_of(video):
            _, matched = self.prompts.rows(video, stream, spans)
            columns, key = {**columns, **matched.columns}, (key, matched.key)
        return spans, Rows.over(spans, columns, repr(key))

    def reasons(self, video: Video) -> Sequence[Prompt]:
        return self.prompts.dictionary.prompts if self.prompts.stream_of(video) else [_NO_PROMPT]

    def can_foresee(self, video: Video) -> bool:
        return self._detector.card.streams.keys() != {"text"}

    def outlook(self, video: Video) -> Outlook:
        if not self.can_foresee(video):
            raise cannot_foresee(video)
        [video] = self.with_streams([video])
        is_blended = self._detector.card.psi_stream == "visual"
        match = self.prompts.score_so_far(video) if is_blended else None
        return foresee(self._detector, self._inputs(video), match)

    def notices(self, videos: Sequence[Video]) -> list[str]:
        return []

    def _inputs(self, video: Video) -> dict[str, Timeline]:
        timelines = Timelines(self.prompts.root, video)
        return {name: timelines.stream(name) for name in self._detector.card.streams}
