"""Ranks the library, and explains one video."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache

import numpy as np

from lap_core.progress import SILENT, Progress
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.events import Event, Scores
from lap_core.semantics.scoring import motion_level
from lap_core.timeline import Spans, Timeline
from lap_core.workflows.matching import psi_streams
from lap_core.workflows.prompts import Prompts, choose_dictionary
from lap_core.workflows.scored import Unscored, can_now_score, score_each
from lap_core.workflows.scorer import Scorer, motion_of
from lap_core.workflows.scorers import open_scorer, scorer_in_use, scoring_inputs
from lap_core.workspace import Workspace
from lap_core.workspace.derived import fingerprint, recall, remember
from lap_core.workspace.dictionaries import current_dictionary, save_dictionary
from lap_core.workspace.models import find_model
from lap_core.workspace.snapshot import Snapshot, Snapshots
from lap_core.workspace.tables import Dataset, Json, Video
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import get_dataset, list_videos

_SPARKLINE_POINTS = 48

_snapshots = lru_cache(maxsize=1)(Snapshots)


@dataclass(frozen=True)
class Summary:
    video: Video
    peak: Event | None = None  # the highest event, or the highest span of a video without events
    event_count: int | None = None
    sparkline: Sequence[float] = ()
    unscored: Unscored | None = None  # in place of those three

    @property
    def score(self) -> float:
        """For sorting. A video that could not be scored lies below every other."""
        return self.peak.score if self.peak else -1

    @property
    def reason(self) -> str:
        return (
            self.peak.prompt
            if self.peak
            else f"Not scored. {self.unscored and self.unscored.reason}"
        )

    @property
    def peak_s(self) -> float:
        return self.peak.start_s if self.peak else 0

    @cached_property
    def title(self) -> str:
        return f"{self.video.name}  ·  {f'{self.score:.2f}' if self.peak else 'not scored'}"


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


def rank(
    workspace: Workspace, videos: Sequence[Video], progress: Progress = SILENT
) -> list[Summary]:
    """The videos with their scores in brief, worst first. Only what changed is scored again."""
    dictionary = current_dictionary(workspace)
    datasets = {video.dataset_id: video.dataset for video in videos}
    scoring = {key: scoring_inputs(workspace, each, dictionary) for key, each in datasets.items()}
    inputs = {
        _subject(video): fingerprint(scoring[video.dataset_id], scored_content(video))
        for video in videos
    }
    known, fresh, unscored = recall(workspace, inputs), {}, []
    stale = [video for video in videos if _subject(video) not in known]
    for each in score_each(workspace, stale, dictionary, progress):
        if isinstance(each, Unscored):
            unscored.append(Summary(each.video, unscored=each))
        else:
            fresh[_subject(each.video)] = _summarise(each.scores, each.threshold)
    remember(workspace, {subject: (inputs[subject], value) for subject, value in fresh.items()})
    known |= fresh
    summaries = [
        Summary(video, Event(**value["peak"]), value["events"], value["sparkline"])
        for video in videos
        if (value := known.get(_subject(video)))
    ]
    return sorted([*summaries, *unscored], key=lambda summary: (-summary.score, summary.video.id))


def library_snapshot(workspace: Workspace) -> Snapshot:
    return _snapshots(workspace).latest()


def ranked_library(workspace: Workspace) -> list[Summary]:
    """`rank` on every video. Asking again costs next to nothing, also after a mark."""
    snapshot, dictionary = library_snapshot(workspace), current_dictionary(workspace)
    ranked = _ranked(workspace, snapshot, dictionary.version)
    if can_now_score(workspace, [each.unscored for each in ranked if each.unscored], dictionary):
        _ranked.cache_clear()
    return _ranked(workspace, snapshot, dictionary.version)


@lru_cache(maxsize=1)
def _ranked(workspace: Workspace, snapshot: Snapshot, _dictionary_version: str) -> list[Summary]:
    return rank(workspace, snapshot.videos)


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


def use_dictionary(
    workspace: Workspace,
    prompts: Prompts,
    progress: Progress = SILENT,
    based_on: Dictionary | None = None,
) -> Dictionary:
    """Make a dictionary the workspace's, and score the library with it."""
    dictionary = choose_dictionary(workspace, prompts)
    save_dictionary(workspace, dictionary, based_on)
    rank(workspace, [v for v in list_videos(workspace) if v.source], progress)
    return dictionary


def _subject(video: Video) -> str:
    return f"summary/{video.id}"


def scored_content(video: Video, *, with_captions: bool = True) -> object:
    """All that a video's scores depend on, of what is stored about it."""
    stored = {
        name: s["file"] for name, s in video.streams.items() if s["preprocessing"] != "captions"
    }
    return (
        stored,
        video.captions if with_captions else None,
        video.frames,
        video.duration_s,
        video.scene,
    )


def _summarise(scores: Scores, threshold: float) -> Json:
    events, spans = scores.events(threshold), scores.timeline.spans
    peak = max(events, key=lambda event: event.score, default=None) or scores.peak()
    points = spans.cut_at(np.linspace(0, spans.frame_count, _SPARKLINE_POINTS + 1).round())
    # Each point keeps its stretch's maximum, so that a brief event survives the shrinking.
    sparkline = scores.timeline.align(points, "max").values.round(3).tolist()
    return {"peak": asdict(peak), "events": len(events), "sparkline": sparkline}
