"""Gathers what Review draws about one video."""

from dataclasses import dataclass
from functools import lru_cache

from lap_core.ingest.streams import psi_streams
from lap_core.library.ranking import library_snapshot
from lap_core.scoring.factory import open_scorer, scorer_in_use
from lap_core.scoring.scorer import Scorer, motion_of
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.events import Event, Scores
from lap_core.semantics.scoring import motion_level
from lap_core.timeline import Spans, Timeline
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.models import find_model
from lap_core.workspace.tables import Dataset, Video
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import get_dataset


@dataclass(frozen=True)
class Explanation:
    """Everything that Review draws."""

    video: Video
    clock: Spans
    scorer: Scorer
    scores: Scores
    events: list[Event]
    psi: Timeline | None
    motion: Timeline | None  # the other term of the prompt score, from 0 to 1
    captions: Timeline | None
    truth: Timeline | None

    @property
    def threshold(self) -> float:
        return self.scorer.threshold_for(self.video)


def explain(
    workspace: Workspace, video: Video, psi_stream: str | None = None, scorer: Scorer | None = None
) -> Explanation:
    """Ψ is computed here and never stored. It may come from another stream than the score."""
    scorer = scorer or scorer_in_use(workspace, video.dataset, current_dictionary(workspace))
    scorer.prepare([video], with_captions=psi_stream == "text")
    scores, timelines = scorer.score(video), Timelines(workspace.root, video)
    stream = psi_stream if psi_stream in psi_streams(video) else scorer.psi_stream(video)
    psi = scorer.psi(video, stream) if stream else None
    motion = motion_of(timelines)
    return Explanation(
        video,
        timelines.clock,
        scorer,
        scores,
        scores.events(scorer.threshold_for(video)),
        psi,
        motion and motion_level(motion),
        timelines.captions,
        timelines.truth(),
    )


def scores_by(workspace: Workspace, video: Video, model_id: int | None) -> tuple[Timeline, float]:
    """The scores and the threshold of any model, or with None, of the dictionary alone."""
    model = None if model_id is None else find_model(workspace, model_id)
    scorer = open_scorer(workspace, video.dataset, current_dictionary(workspace), model)
    scorer.prepare([video])
    return scorer.timeline(video), scorer.threshold_for(video)


def forecast_of(workspace: Workspace, video: Video) -> Timeline:
    """Per horizon, the forecast that stands at each frame: a span's counts from its last frame."""
    scorer = scorer_in_use(workspace, video.dataset, current_dictionary(workspace))
    scorer.prepare([video])
    ahead = scorer.outlook(video).ahead
    spans = ahead.spans.cut_at(ahead.spans.frames - 1)
    return Timeline(spans, ahead.known_by(spans.frames[:-1], before=0))


def kept_scorer(workspace: Workspace, dataset: Dataset) -> Scorer:
    """`scorer_in_use`, for a process that explains one video after another."""
    name = find_model(workspace, dataset.model_id).name if dataset.model_id else None
    snapshot, dictionary = library_snapshot(workspace), current_dictionary(workspace)
    return _kept_scorer(workspace, dataset.id, dictionary, (snapshot, name))


@lru_cache(maxsize=4)
def _kept_scorer(
    workspace: Workspace, dataset_id: int, dictionary: Dictionary, _version: object
) -> Scorer:
    return scorer_in_use(workspace, get_dataset(workspace, dataset_id), dictionary)
