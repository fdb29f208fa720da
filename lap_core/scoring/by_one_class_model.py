"""The scorer of a one-class model. What the model finds in each video is kept on disk."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar
from zipfile import BadZipFile

import numpy as np

from lap_core.anticipation import appearance
from lap_core.anticipation.findings import Findings
from lap_core.anticipation.forecast import Outlook
from lap_core.anticipation.model import NO_SCENE, OneClassModel
from lap_core.encoders.compute import Compute
from lap_core.errors import LapError, NotReadyError
from lap_core.files import atomic
from lap_core.ingest.array_store import Sampling
from lap_core.ingest.resampling import resampled
from lap_core.scoring.live_prompts import LivePrompts
from lap_core.scoring.model_streams import check_stream
from lap_core.scoring.one_class_heads import open_head
from lap_core.semantics.dictionary import Prompt
from lap_core.semantics.events import at_rest
from lap_core.streaming import CameraState, Rows
from lap_core.timeline import Spans
from lap_core.wording import counted
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines, content_folder

_CATEGORY = "Unusual"


class OneClassScorer:
    """Its rows are what the model's head finds in the footage. Prompts do not enter its scores."""

    has_own_reasons: ClassVar[bool] = True

    def __init__(
        self,
        prompts: LivePrompts,
        model: OneClassModel,
        model_name: str | None,
        compute: Compute | None = None,
        *,
        may_read_footage: bool = True,
    ) -> None:
        self.prompts, self.model, self.model_name = prompts, model, model_name
        self.calibration = f"of the model, from '{model.card.dataset}'"
        self.threshold, self._may_read_footage = model.card.threshold, may_read_footage
        self._head = open_head(prompts.root, model.card.recipe, compute, prompts.progress)
        self._start = CameraState(model.stages())

    def threshold_for(self, video: Video) -> float:
        return self.threshold

    def can_score(self, video: Video) -> bool:
        return bool(video.source)

    def with_streams(self, videos: Sequence[Video]) -> list[Video]:
        if lacking := next((video for video in videos if not video.source), None):
            raise LapError(
                f"Model '{self.model_name}' reads pictures, and '{lacking.name}' came without "
                "footage. Add its file, or train a model on this dataset's features."
            )
        if self.model.appearance:
            root, progress = self.prompts.root, self.prompts.progress
            may_read = self._may_read_footage
            videos = resampled(root, videos, Sampling.SECONDS, progress, may_read_footage=may_read)
            needed = self.model.card.streams["visual"]
            check_stream(root, self.model_name or "this run", "visual", needed, videos)
        if new := [video for video in videos if not self._file(video).exists()]:
            self._prepare_head(new)
            title = f"Comparing {counted(len(new), 'video')} with normal footage"
            self.prompts.progress.begin(title, sum(video.frames for video in new))
            for video in new:
                self._motion_findings(video)
        return list(videos)

    def start(self, video: Video) -> CameraState:
        return self._start

    def rows(self, video: Video) -> tuple[Spans, Rows]:
        found = self._findings(video)
        columns = {"surprise": found.surprise, "reason": found.reasons, "box": found.boxes}
        return found.steps, Rows.over(found.steps, columns)

    def reasons(self, video: Video) -> Sequence[Prompt]:
        return [Prompt(reason, _CATEGORY) for reason in (*self._head.reasons, appearance.REASON)]

    def can_foresee(self, video: Video) -> bool:
        return self.can_score(video)

    def outlook(self, video: Video) -> Outlook:
        return self.model.outlook(self._findings(*self.with_streams([video])))

    def notices(self, videos: Sequence[Video]) -> list[str]:
        card, scenes = self.model.card, sorted({video.scene or NO_SCENE for video in videos})
        notices = []
        for scene in scenes if card.recipe.scenes else []:
            number = self.model.scene_number(scene)
            if number is None and scene in card.normal_s:
                notices.append(too_little(scene, card.normal_s[scene]))
            elif number is None:
                subject = (
                    f"has never seen scene '{scene}'"
                    if scene
                    else "was given footage without a scene"
                )
                notices.append(
                    f"Model '{self.model_name}' {subject}, so its pooled model scores it. "
                    "Name one of its scenes, or train it with normal footage from this camera."
                )
            elif card.scenes[number] != scene:
                notices.append(f"Footage without a scene is scored as '{card.scenes[number]}'.")
        return notices

    def _prepare_head(self, videos: Sequence[Video]) -> None:
        if not self._may_read_footage:
            raise NotReadyError(f"Model '{self.model_name}' has yet to watch '{videos[0].name}'.")
        for name, found in self._head.streams().items():
            if (needed := self.model.card.streams[name]).revision != found.revision:
                raise LapError(
                    f"Model '{self.model_name}' needs {name} from {needed.model} (revision "
                    f"{needed.revision}), but revision {found.revision} is here. Train it again."
                )
        self._head.prepare(videos)

    def _file(self, video: Video) -> Path:
        name = f"findings-{self.model.version}-{self.model.scene_number(video.scene)}.npz"
        return content_folder(self.prompts.root, video.content_key) / name

    def _findings(self, video: Video) -> Findings:
        found, scene = self._motion_findings(video), self.model.scene_number(video.scene)
        if scene is None or not (looks := self.model.appearance):  # the pooled model knows no place
            return found
        timelines = Timelines(self.prompts.root, video)
        visual, boxes = timelines.stream("visual"), timelines.boxes()
        assert boxes
        return looks.added_to(found, visual, at_rest(boxes), scene, len(self._head.reasons))

    def _motion_findings(self, video: Video) -> Findings:
        with (
            suppress(OSError, ValueError, EOFError, BadZipFile),
            np.load(self._file(video)) as kept,
        ):
            arrays = dict(kept)
            return Findings(Spans(arrays.pop("frames"), arrays.pop("seconds")), **arrays)
        self._prepare_head([video])
        findings = self._head.examine(self.model, video)
        arrays = vars(findings) | vars(findings.steps)
        with atomic(self._file(video)) as partial:
            np.savez(partial, **{name: each for name, each in arrays.items() if name != "steps"})
        return findings


LEAST_NORMAL_S = 5.0  # for a scene's own model, and in all


def too_little(scene: str, seconds: float) -> str:
    subject = f"Scene '{scene}' has" if scene else "The videos without a scene have"
    return (
        f"{subject} {seconds:.1f} s of normal footage, under the {LEAST_NORMAL_S:g} s that a model "
        "of its own needs, so the pooled model scores it. Add normal footage and train again."
    )
