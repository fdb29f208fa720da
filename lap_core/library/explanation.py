"""Gathers what Review draws about one video. None of it ever waits for a model to read footage."""

from dataclasses import dataclass
from functools import lru_cache

from lap_core.ingest.streams import psi_streams
from lap_core.scoring.factory import model_in_use, open_scorer, scoring_version
from lap_core.scoring.runs import ScoredVideo, scores_of
from lap_core.scoring.scorer import Scorer
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.events import Event, Scores
from lap_core.semantics.prompt_score import suddenness
from lap_core.timeline import Spans, Timeline
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.dismissals import dismissals_in, dismissals_version
from lap_core.workspace.models import find_model
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import get_dataset, same_cameras


@dataclass(frozen=True)
class Explanation:
    """Everything that Review draws."""

    video: Video
    clock: Spans
    scorer: Scorer
    scores: Scores
    threshold: float
    events: list[Event]  # as far as they lie in this video
    regions: Timeline | None
    psi: Timeline | None
    motion: Timeline | None  # the other term of the prompt score, from 0 to 1
    captions: Timeline | None
    truth: Timeline | None


def explain(workspace: Workspace, video: Video, psi_stream: str | None = None) -> Explanation:
    """Ψ is computed here and never stored. It may come from another stream than the score."""
    scorer, timelines = _scorer_in_use(workspace, video), Timelines(workspace.root, video)
    scored, motion = _in_its_run(workspace, scorer, video), timelines.motion()
    stream = psi_stream if psi_stream in psi_streams(video) else scorer.prompts.stream_of(video)
    return Explanation(
        video,
        timelines.clock,
        scorer,
        scored.scores,
        scored.threshold,
        scored.scores.events(scored.threshold),
        scored.regions,
        scorer.prompts.psi(video, stream) if stream else None,
        motion and suddenness(motion, timelines.boxes()),
        timelines.captions,
        timelines.truth(),
    )


def scores_by(
    workspace: Workspace, video: Video, model_id: int | None, *, may_read_footage: bool = False
) -> ScoredVideo:
    """The video as any model scores it, or with None, as the dictionary alone does."""
    model = None if model_id is None else find_model(workspace, model_id)
    dictionary = current_dictionary(workspace)
    scorer = open_scorer(
        workspace, video.dataset, dictionary, model, may_read_footage=may_read_footage
    )
    return _in_its_run(workspace, scorer, video)


def forecast_of(workspace: Workspace, video: Video) -> Timeline:
    """The forecast per horizon. A span's is known only at its last frame, and holds from there."""
    ahead = _scorer_in_use(workspace, video).outlook(video).ahead
    spans = ahead.spans.cut_at(ahead.spans.frames - 1)
    return Timeline(spans, ahead.known_by(spans.frames[:-1], before=0))


def _in_its_run(workspace: Workspace, scorer: Scorer, video: Video) -> ScoredVideo:
    return scores_of(scorer, [video], same_cameras(workspace, [video]))[0]


def _scorer_in_use(workspace: Workspace, video: Video) -> Scorer:
    dictionary, model = current_dictionary(workspace), model_in_use(workspace, video.dataset)
    names = video.dataset.name, model and model.name
    version = scoring_version(workspace, video.dataset, dictionary)
    dismissals = dismissals_version(dismissals_in(workspace, video.dataset_id))
    return _kept_scorer(workspace, video.dataset_id, dictionary, (version, names, dismissals))


@lru_cache(maxsize=4)  # opening one takes longer than scoring a video
def _kept_scorer(
    workspace: Workspace, dataset_id: int, dictionary: Dictionary, _version: object
) -> Scorer:
    dataset = get_dataset(workspace, dataset_id)
    model = model_in_use(workspace, dataset)
    return open_scorer(workspace, dataset, dictionary, model, may_read_footage=False)
