"""Scores stored videos with a dictionary, and with a trained model if there is one."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lap_core.errors import LapError
from lap_core.progress import SILENT, Progress
from lap_core.semantics.dictionary import Dictionary, Prompt
from lap_core.semantics.events import Scores, threshold_for_rate
from lap_core.semantics.scoring import METHOD_VERSION, SHIPPED_THRESHOLD, PromptScorer
from lap_core.timeline import Array, Timeline
from lap_core.workflows.matching import embed_captions, find_checkpoint, prompt_scorer, psi_streams
from lap_core.workflows.streams import check_streams
from lap_core.workspace import Workspace, memory
from lap_core.workspace.arrays import map_rows
from lap_core.workspace.derived import fingerprint, recall, remember
from lap_core.workspace.tables import Dataset, Model, Stream, Video
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import list_videos

if TYPE_CHECKING:
    from lap_core.detection.model import Detector

_NO_PROMPT = Prompt("Flagged by the trained model")


class Scorer:
    """For the videos of one dataset. `prepare` them once, and then score each."""

    def __init__(
        self,
        root: Path,
        dictionary: Dictionary,
        detector: "Detector | None" = None,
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
        self._psi_stream, self._progress = psi_stream, progress
        self._prompt_scorers: dict[str, PromptScorer] = {}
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
        if stream not in self._prompt_scorers:
            self._prompt_scorers[stream] = prompt_scorer(
                self.root, video, stream, self.dictionary, self._normal.get(stream), self._progress
            )
        return self._prompt_scorers[stream]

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
        timelines = Timelines(self.root, video)
        baseline = self._baseline(timelines, stream)
        return self.prompts_for(video, stream).psi(timelines.stream(stream), baseline)

    def timeline(self, video: Video) -> Timeline:
        return self.score(video).timeline

    def threshold_on(self, normal_videos: Sequence[Video], false_alarms_per_hour: float) -> float:
        """Footage too short to show so low a rate can raise the threshold, but not lower it."""
        scores = [self.timeline(video) for video in normal_videos]
        hours = sum(video.duration_s for video in normal_videos) / 3600
        found = threshold_for_rate(scores, false_alarms_per_hour) if scores else 0
        return found if hours * false_alarms_per_hour >= 1 else max(found, SHIPPED_THRESHOLD)

    def _head_scores(self, timelines: Timelines, detector: "Detector") -> Timeline:
        """No prompt changes these, so they outlast an edit."""
        names, video = list(detector.card.streams), timelines.video
        files = (video.streams[name]["file"] for name in names)
        return memory.keep(
            (detector.identity, *files, video.frames, video.duration_s),
            lambda: detector.score({name: timelines.stream(name) for name in names}),
            lambda scores: (scores, 3 * scores.values.nbytes),
        )

    def _prompt_scores(self, timelines: Timelines) -> Scores | None:
        video = timelines.video
        if not (stream := self.psi_stream(video)):
            return None
        motion = motion_of(timelines) if stream == "visual" else None
        rows, baseline = timelines.stream(stream), self._baseline(timelines, stream)
        return self.prompts_for(video, stream).score(rows, motion, baseline)

    def _baseline(self, timelines: Timelines, stream: str) -> Array:
        prompts = self.prompts_for(timelines.video, stream)
        key = self.root, timelines.video.streams[stream]["file"], prompts.baseline_version
        return memory.keep(
            (*key, timelines.video.frames),
            lambda: prompts.baseline(timelines.stream(stream)),
            lambda baseline: (baseline, baseline.nbytes),
        )


def motion_of(timelines: Timelines) -> Timeline | None:
    return timelines.stream("motion") if timelines.video.source else None


def open_scorer(
    workspace: Workspace,
    dataset: Dataset,
    dictionary: Dictionary,
    model: Model | None = None,
    *,
    psi_stream: str | None = None,
    progress: Progress = SILENT,
) -> Scorer:
    """With a model, its calibration applies; without, the dataset's own if it has one."""
    own = None if model else dataset.calibration
    scorer = Scorer(
        workspace.root,
        dictionary,
        load_detector(workspace.root, model) if model else None,
        model_name=model.name if model else None,
        normal={k: map_rows(workspace.root / v) for k, v in own["samples"].items()}
        if own
        else None,
        sentence_encoder=dataset.sentence_encoder,
        psi_stream=psi_stream,
        progress=progress,
    )
    if own:  # the threshold is found anew for each dictionary, which keeps prompts live
        subject = f"threshold/{dataset.id}/{psi_stream}"
        inputs = scoring_inputs(dataset, dictionary)
        if not (found := recall(workspace, {subject: inputs}).get(subject)):
            chosen = set(own["videos"])
            videos = [v for v in list_videos(workspace, dataset.name) if v.id in chosen]
            videos = [video for video in videos if scorer.can_score(video)]
            scorer.prepare(videos)
            found = {"threshold": scorer.threshold_on(videos, own["false_alarms_per_hour"])}
            remember(workspace, {subject: (inputs, found)})
        scorer.calibration = f"{dataset.name}-{fingerprint(own)[:6]}"
        scorer.threshold = found["threshold"]
    return scorer


def scoring_inputs(dataset: Dataset, dictionary: Dictionary) -> str:
    """Changes whenever the scores of unchanged videos would."""
    settings = dataset.calibration, dataset.model_id, dataset.sentence_encoder
    return fingerprint(METHOD_VERSION, dictionary.version, settings)


def load_detector(root: Path, model: Model) -> "Detector":
    from lap_core.detection.plugins import look_for_plugins_in

    for folder in model.plugin_folders or []:
        look_for_plugins_in(Path(folder))
    return _load(root / model.file, model.plugin_folders is not None)


@lru_cache(maxsize=4)
def _load(path: Path, is_trusted: bool) -> "Detector":
    from lap_core.detection.model import Detector

    return Detector.load(path, trust_plugins=is_trusted)
