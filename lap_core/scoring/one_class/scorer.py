"""Scores stored videos with a one-class model. What it finds in each is kept."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from lap_core.anticipation.findings import Findings
from lap_core.anticipation.forecast import Outlook
from lap_core.anticipation.model import NO_SCENE, OneClassModel
from lap_core.encoders.compute import Compute
from lap_core.errors import LapError
from lap_core.files import atomic
from lap_core.progress import SILENT, Progress
from lap_core.scoring.one_class.heads import open_head
from lap_core.scoring.scorer import Scorer
from lap_core.semantics.dictionary import Dictionary, Prompt
from lap_core.semantics.events import Scores
from lap_core.timeline import Spans, Timeline
from lap_core.wording import counted
from lap_core.workspace.tables import Video
from lap_core.workspace.timelines import content_folder

_CATEGORY = "Unusual"


class OneClassScorer(Scorer):
    """Prompts do not enter its scores, but Ψ can still be shown beside them."""

    def __init__(
        self,
        root: Path,
        dictionary: Dictionary,
        model: OneClassModel,
        *,
        model_name: str | None = None,
        sentence_encoder: str | None = None,
        compute: Compute | None = None,
        progress: Progress = SILENT,
    ) -> None:
        super().__init__(
            root,
            dictionary,
            model_name=model_name,
            sentence_encoder=sentence_encoder,
            progress=progress,
        )
        self.model, self.threshold = model, model.card.threshold
        self.calibration = f"of the model, from '{model.card.dataset}'"
        self._head = open_head(root, model.card.recipe, compute, progress)

    def prepare(self, videos: Sequence[Video], *, with_captions: bool = False) -> None:
        if with_captions:
            super().prepare(videos, with_captions=True)
        if lacking := next((video for video in videos if not video.source), None):
            raise LapError(
                f"Model '{self.model_name}' reads pictures, and '{lacking.name}' came without "
                "footage. Add its file, or train a model on this dataset's features."
            )
        if new := [video for video in videos if not self._file(video).exists()]:
            self._check_streams()
            self._head.prepare(new)
            title = f"Comparing {counted(len(new), 'video')} with normal footage"
            self._progress.begin(title, sum(video.frames for video in new))
            for video in new:
                self._findings(video)

    def can_score(self, video: Video) -> bool:
        return bool(video.source)

    def can_foresee(self, video: Video) -> bool:
        return self.can_score(video)

    def score(self, video: Video) -> Scores:
        findings = self._findings(video)
        reasons = [Prompt(reason, _CATEGORY) for reason in self._head.reasons]
        return Scores(self.model.scores(findings), findings.reasons, reasons)

    def outlook(self, video: Video) -> Outlook:
        return self.model.outlook(self._findings(video))

    def regions(self, video: Video) -> Timeline:
        findings = self._findings(video)
        return Timeline(findings.steps, findings.boxes)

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

    def _check_streams(self) -> None:
        for name, found in self._head.streams().items():
            if (needed := self.model.card.streams[name]).revision != found.revision:
                raise LapError(
                    f"Model '{self.model_name}' needs {name} from {needed.model} (revision "
                    f"{needed.revision}), but revision {found.revision} is here. Train it again."
                )

    def _file(self, video: Video) -> Path:
        name = f"findings-{self.model.version}-{self.model.scene_number(video.scene)}.npz"
        return content_folder(self.root, video.content_key) / name

    def _findings(self, video: Video) -> Findings:
        with (
            suppress(OSError, ValueError, EOFError, BadZipFile),
            np.load(self._file(video)) as kept,
        ):
            arrays = dict(kept)
            return Findings(Spans(arrays.pop("frames"), arrays.pop("seconds")), **arrays)
        self._head.prepare([video])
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
