"""Scores stored videos with a dictionary, and with a trained model if there is one."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lap_core.anticipation.forecast import Outlook
from lap_core.errors import LapError
from lap_core.ingest.streams import embed_captions, find_checkpoint, psi_streams
from lap_core.progress import SILENT, Progress
from lap_core.scoring.matching import prompt_scorer
from lap_core.scoring.model_streams import check_streams
from lap_core.semantics.dictionary import Dictionary, Prompt
from lap_core.semantics.events import Scores, threshold_for_rate
from lap_core.semantics.rarity import LEAST_ROWS, rarity
from lap_core.semantics.scoring import SHIPPED_THRESHOLD, PromptScorer
from lap_core.timeline import Array, Timeline
from lap_core.workspace import memory
from lap_core.workspace.tables import Stream, Video
from lap_core.workspace.timelines import Timelines

if TYPE_CHECKING:
    from lap_core.detection.model import Detector

_NO_PROMPT = Prompt("Flagged by the trained model")


class Scorer:
    """For the videos of one dataset. `prepare` them once, and then score each."""

    def __init__(
        self,
        root: Path,
        dictionary: Dictionary,
        detector: Detector | None = None,
        *,
        model_name: str | None = None,
        normal: dict[str, Array] | None = None,
        sentence_encoder: str | None = None,
        psi_stream: str | None = None,
        progress: Progress = SILENT,
    ) -> None:
        """`normal` holds embeddings of normal footage by stream; a model brings its own."""
        self.root, self.dictionary, self.detector = root, dictionary, detector
        self.model_name, self.calibration, self.threshold = model_name, "shipped", SHIPPED_THRESHOLD
        self._normal, self._sentence_encoder = normal or {}, sentence_encoder
        # The cameras that a dataset's own calibration has seen; None if it holds for all.
        self.calibrated_cameras: set[str] | None = None
        self._psi_stream, self._progress = psi_stream, progress
        self._prompt_scorers: dict[tuple[str, bool], PromptScorer] = {}
        if detector:
            card = detector.card
            self.calibration, self.threshold = (
                f"of the model, from '{card.dataset}'",
                card.threshold,
            )
            self._psi_stream = card.psi_stream or psi_stream
            if card.psi_stream and "normal" in detector.references:
                self._normal = {card.psi_stream: detector.references["normal"]}
            if (text := card.needs.get("text")) and text.revision:
                made = Stream(file="", model=text.model, revision=text.revision, preprocessing="")
                self._sentence_encoder = find_checkpoint(made, progress).name

    def prepare(self, videos: Sequence[Video], *, with_captions: bool = False) -> None:
        """Compute the streams that are missing, and refuse any that the model does not know."""
        needs_text = with_captions or (self.detector and "text" in self.detector.card.needs)
        captioned = [video for video in videos if needs_text or self.psi_stream(video) == "text"]
        embed_captions(self.root, captioned, self._sentence_encoder, self._progress)
        if self.detector:
            check_streams(self.root, self.model_name or "this run", self.detector, videos)

    def psi_stream(self, video: Video) -> str | None:
        usable = (name for name in psi_streams(video) if self._psi_stream in (None, name))
        return next(usable, None)

    def can_score(self, video: Video) -> bool:
        return bool(self.detector or self.psi_stream(video))

    def prompts_for(self, video: Video, stream: str) -> PromptScorer:
        if (key := (stream, self.is_calibrated_for(video))) not in self._prompt_scorers:
            normal = self._normal.get(stream) if self.is_calibrated_for(video) else None
            self._prompt_scorers[key] = prompt_scorer(
                self.root, video, stream, self.dictionary, normal, self._progress
            )
        return self._prompt_scorers[key]

    def is_calibrated_for(self, video: Video) -> bool:
        """What is usual on other cameras would raise false alarms on one that was never seen."""
        cameras = self.calibrated_cameras
        return cameras is None or video.scene is None or video.scene in cameras

    def threshold_for(self, video: Video) -> float:
        return self.threshold if self.is_calibrated_for(video) else SHIPPED_THRESHOLD

    def score(self, video: Video) -> Scores:
        timelines = Timelines(self.root, video)
        from_prompts = self._prompt_scores(timelines)
        if not self.detector:
            if from_prompts is None:
                raise LapError(
                    f"Prompts cannot be matched with '{video.name}': that needs "
                    f"{'captions' if self._psi_stream == 'text' else 'footage or captions'}, or "
                    "embeddings whose encoder is named. Add those, or train a model on it."
                )
            return from_prompts
        scores = self.detector.blend(self._head_scores(timelines, self.detector), from_prompts)
        if from_prompts is None:
            return Scores(scores, np.zeros(len(scores), int), [_NO_PROMPT])
        middles = (scores.spans.frames[:-1] + scores.spans.frames[1:]) // 2
        best = from_prompts.best_prompt[from_prompts.timeline.spans.index_of(middles)]
        return Scores(scores, best, from_prompts.prompts)

    def psi(self, video: Video, stream: str) -> Timeline:
        rows = Timelines(self.root, video).stream(stream)
        return self.prompts_for(video, stream).psi(rows, self._baseline(video, stream, rows))

    def timeline(self, video: Video) -> Timeline:
        return self.score(video).timeline

    def can_foresee(self, video: Video) -> bool:
        """A caption may tell of what comes after its frame, so there must be more than captions."""
        if self.detector:
            return self.detector.card.streams.keys() != {"text"}
        return self.psi_stream(video) == "visual"

    def outlook(self, video: Video) -> Outlook:
        """Scores and forecasts from past frames alone."""
        if not self.can_foresee(video):
            raise LapError(
                f"'{video.name}' is scored from captions alone, and a caption may describe what "
                "comes after its frame, so it cannot feed a forecast. Use footage or features."
            )
        timelines = Timelines(self.root, video)
        if not self.detector:
            return Outlook.persisting(self._match_so_far(timelines))
        from lap_core.anticipation.foresight import foresee

        card = self.detector.card
        match = self._match_so_far(timelines) if card.psi_stream == "visual" else None
        return foresee(
            self.detector, {name: timelines.stream(name) for name in card.streams}, match
        )

    def regions(self, video: Video) -> Timeline | None:
        """Where in the picture the score comes from, as `Findings.boxes`, if the model can say."""
        return None

    def notices(self, videos: Sequence[Video]) -> list[str]:
        """What a reader of these videos' scores should know."""
        cameras = {video.scene for video in videos if not self.is_calibrated_for(video)}
        return [
            f"Camera '{camera}' had no normal training video to calibrate on, so it keeps the "
            "shipped calibration."
            for camera in sorted(filter(None, cameras))
        ]

    def _head_scores(self, timelines: Timelines, detector: Detector) -> Timeline:
        """No prompt changes these, so they outlast an edit."""
        names, video = list(detector.card.streams), timelines.video
        files = (video.streams[name]["file"] for name in names)
        return memory.keep_result(
            (detector.identity, *files, video.frames, video.duration_s),
            lambda: detector.score({name: timelines.stream(name) for name in names}),
            lambda scores: 3 * scores.values.nbytes,
        )

    def _prompt_scores(self, timelines: Timelines) -> Scores | None:
        video = timelines.video
        if not (stream := self.psi_stream(video)):
            return None
        motion = motion_of(timelines) if stream == "visual" else None
        rows = timelines.stream(stream)
        baseline = self._baseline(video, stream, rows)
        rare = None
        if stream == "visual" and len(rows) > LEAST_ROWS:
            key = self.root, video.streams[stream]["file"], "rarity"
            rare = memory.keep_result(key, lambda: rarity(rows.values), lambda each: each.nbytes)
        return self.prompts_for(video, stream).score(rows, motion, baseline, rare)

    def _match_so_far(self, timelines: Timelines) -> Timeline:
        prompts, rows = self.prompts_for(timelines.video, "visual"), timelines.stream("visual")
        return prompts.so_far(
            rows, motion_of(timelines), self._baseline(timelines.video, "visual", rows)
        )

    def _baseline(self, video: Video, stream: str, rows: Timeline) -> Array:
        prompts = self.prompts_for(video, stream)
        return memory.keep_result(
            (self.root, video.streams[stream]["file"], prompts.baseline_version, video.frames),
            lambda: prompts.baseline(rows),
            lambda baseline: baseline.nbytes,
        )


def threshold_on(normal_scores: Sequence[Timeline], false_alarms_per_hour: float) -> float:
    """Footage too short to show so low a rate can raise the threshold, but not lower it."""
    hours = sum(each.spans.duration_s for each in normal_scores) / 3600
    found = threshold_for_rate(normal_scores, false_alarms_per_hour) if normal_scores else 0
    return found if hours * false_alarms_per_hour >= 1 else max(found, SHIPPED_THRESHOLD)


def motion_of(timelines: Timelines) -> Timeline | None:
    return timelines.stream("motion") if timelines.video.source else None
