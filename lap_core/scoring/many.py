"""Scores many videos, so that one that cannot be scored says why and stops no other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lap_core.failures import attempt
from lap_core.progress import SILENT, Progress
from lap_core.scoring.factory import scorer_in_use
from lap_core.scoring.scorer import Scorer
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.events import Scores
from lap_core.timeline import Timeline
from lap_core.workspace import Workspace
from lap_core.workspace.tables import Video


@dataclass(frozen=True)
class ScoredVideo:
    video: Video
    scores: Scores
    threshold: float  # of its dataset's calibration or model
    regions: Timeline | None = None  # where in the picture, if the model can say

    @cached_property
    def peak(self) -> float:
        return float(self.scores.timeline.values.max())


@dataclass(frozen=True)
class Unscored:
    video: Video
    reason: str
    is_fault: bool = True  # False if it has nothing that this kind of scorer could read

    def __str__(self) -> str:
        return f"'{self.video.name}' could not be scored. {self.reason}"


def score_each(
    workspace: Workspace,
    videos: Sequence[Video],
    dictionary: Dictionary,
    progress: Progress = SILENT,
) -> Iterator[ScoredVideo | Unscored]:
    """Each video as its dataset's model or calibration scores it, or the reason why not."""
    for dataset in {video.dataset_id: video.dataset for video in videos}.values():
        members = [video for video in videos if video.dataset_id == dataset.id]
        scorer = attempt(scorer_in_use, workspace, dataset, dictionary, progress)
        if isinstance(scorer, Exception):
            yield from (Unscored(video, str(scorer)) for video in members)
            continue
        are_prepared = attempt(scorer.prepare, list(filter(scorer.can_score, members))) is None
        for video in members:
            found = attempt(_score, scorer, video, are_prepared and scorer.can_score(video))
            is_fault = scorer.can_score(video)
            yield Unscored(video, str(found), is_fault) if isinstance(found, Exception) else found


def can_now_score(
    workspace: Workspace, unscored: Sequence[Unscored], dictionary: Dictionary
) -> bool:
    """Whether a fault has passed. A repaired file changes nothing in the catalogue to say so."""
    faulty = [each.video for each in unscored if each.is_fault]
    return any(isinstance(each, ScoredVideo) for each in score_each(workspace, faulty, dictionary))


def _score(scorer: Scorer, video: Video, is_prepared: bool) -> ScoredVideo:
    if not is_prepared:
        scorer.prepare([video])
    return ScoredVideo(
        video, scorer.score(video), scorer.threshold_for(video), scorer.regions(video)
    )
