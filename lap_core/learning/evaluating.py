"""Evaluates a dataset's test split."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from lap_core.anticipation.forecast import Outlook
from lap_core.datasets.annotation import TEST
from lap_core.errors import LapError
from lap_core.evaluation.anticipation import ForecastVideo, HorizonMetrics, anticipation_metrics
from lap_core.evaluation.diagnosis import Diagnosis, diagnose
from lap_core.evaluation.incidents import EventMetrics, event_metrics
from lap_core.evaluation.metrics import Metrics, VideoWithTruth, compute_metrics
from lap_core.ingest.completion import in_full
from lap_core.ingest.streams import psi_stream_named
from lap_core.learning.leaks import leaked_videos
from lap_core.learning.outside_scores import ScoreFolder
from lap_core.learning.truth import against_truth, outside_recordings, recordings
from lap_core.progress import SILENT, Progress
from lap_core.scoring.dictionaries import Prompts, choose_dictionary
from lap_core.scoring.factory import open_scorer
from lap_core.scoring.runs import scores_of
from lap_core.scoring.scorer import Scorer
from lap_core.timeline import HORIZONS_S
from lap_core.wording import counted
from lap_core.workspace import Workspace
from lap_core.workspace.models import find_model
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import list_videos


@dataclass(frozen=True)
class Evaluation:
    dataset: str
    events: EventMetrics
    metrics: Metrics
    diagnosis: Diagnosis
    unlabelled_videos: int
    in_both_splits: list[str]  # test videos whose footage teaches, or has taught the model
    anticipation: list[HorizonMetrics]
    notices: list[str]  # from the model
    scores: str | None = None
    model: str | None = None
    dictionary: str | None = None
    dictionary_version: str | None = None
    calibration: str | None = None

    @property
    def scored_by(self) -> str:
        if self.scores:
            return f"the scores in {self.scores}"
        model = f"model '{self.model}', " if self.model else ""
        dictionary = f"dictionary '{self.dictionary}' (version {self.dictionary_version})"
        return f"{model}{dictionary}, calibration {self.calibration}"

    def notes(self) -> list[str]:
        """What a reader of the figures should know."""
        notes = list(self.notices)
        if untimed := self.metrics.videos_without_times:
            notes.append(
                f"Frame figures leave out {counted(untimed, 'abnormal video')} without event times."
            )
        if self.unlabelled_videos:
            notes.append(f"Left out: {counted(self.unlabelled_videos, 'unlabelled video')}.")
        if self.in_both_splits:
            notes.append(
                f"These test videos are or were in training too: {', '.join(self.in_both_splits)}."
            )
        return notes

    def to_json(self) -> dict[str, Any]:
        about = asdict(self)
        return {**about.pop("metrics"), **about}


def evaluate(
    workspace: Workspace,
    dataset: str,
    *,
    model: str | None = None,
    scores: Path | str | None = None,
    prompts: Prompts | None = None,
    psi: str | None = None,
    anticipation: bool | Literal["if possible"] = False,
    progress: Progress = SILENT,
) -> Evaluation:
    """Compare the test split's truth with a model, a folder of scores, or the dictionary alone.

    `psi` is `pictures` or `captions`, for a dataset that has both. `anticipation` adds the
    figures of forecasts from past frames alone.
    """
    if scores and (model or prompts or psi):
        raise LapError("Scores from a folder are evaluated as they are, with no model or prompts.")
    videos = list_videos(workspace, dataset)
    tested = videos_to_test(dataset, videos)
    record = find_model(workspace, model) if model else None
    source: Scorer | ScoreFolder
    if scores:
        source, about = ScoreFolder(workspace.root, Path(scores), tested), {"scores": str(scores)}
        scored = against_truth(workspace.root, tested, list(map(source.timeline, tested)))
        runs, notices = outside_recordings(tested, scored), []
    else:
        dictionary = choose_dictionary(workspace, prompts)
        tested = in_full(workspace, tested, progress)
        scorer = open_scorer(
            workspace,
            tested[0].dataset,
            dictionary,
            record,
            psi_stream=psi_stream_named(psi),
            progress=progress,
        )
        progress.begin("Scoring the test split")
        outcomes = scores_of(scorer, tested, videos)
        scored = against_truth(workspace.root, tested, [each.scores.timeline for each in outcomes])
        source, runs, notices = scorer, recordings(scorer, outcomes, scored), scorer.notices(tested)
        about = {
            **({"model": model} if model else {}),
            "dictionary": dictionary.name,
            "dictionary_version": dictionary.version,
            "calibration": scorer.calibration,
        }
    if anticipation == "if possible":
        anticipation = isinstance(source, ScoreFolder) or all(map(source.can_foresee, tested))
    repeated = [video.name for video in leaked_videos(workspace, videos, record)]
    unlabelled = sum(video.label is None for video in videos)
    return Evaluation(
        dataset,
        event_metrics(runs),
        compute_metrics(scored),
        diagnose(scored, [v.id for v in tested]),
        unlabelled,
        repeated,
        _anticipate(workspace.root, tested, scored, source, progress) if anticipation else [],
        notices,
        **about,
    )


def videos_to_test(dataset: str, videos: Sequence[Video]) -> list[Video]:
    if tested := [video for video in videos if video.split == TEST]:
        return tested
    raise LapError(
        f"Dataset '{dataset}' has no labelled test video. Label videos in the library, or in a "
        "labels.csv with the columns video, label and split."
    )


def _anticipate(
    root: Path,
    videos: Sequence[Video],
    scored: Sequence[VideoWithTruth],
    source: Scorer | ScoreFolder,
    progress: Progress,
) -> list[HorizonMetrics]:
    """A folder without forecasts is evaluated as if its scores were to stay as they are."""
    forecasts = source.forecasts() if isinstance(source, ScoreFolder) else {}
    progress.begin("Forecasting", len(videos))
    forecast_videos = []
    for video, each in zip(videos, scored, strict=True):
        progress.advance()
        if each.truth is None:
            continue
        if forecasts:
            present, ahead = each.scores, {h: f.timeline(video) for h, f in forecasts.items()}
        else:
            outlook = (
                source.outlook(video)
                if not isinstance(source, ScoreFolder)
                else Outlook.persisting(each.scores)
            )
            present, ahead = outlook.present, outlook.by_horizon()
        clock = Timelines(root, video).clock
        forecast_videos.append(ForecastVideo(clock, each.truth, present, ahead))
    return [anticipation_metrics(forecast_videos, horizon_s) for horizon_s in HORIZONS_S]
