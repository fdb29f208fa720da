"""Evaluates a dataset's test split."""

from dataclasses import asdict, dataclass
from typing import Any

from lap_core.datasets.annotation import NORMAL, TEST, TRAIN, categories
from lap_core.errors import LapError
from lap_core.evaluation.metrics import Metrics, ScoredVideo, compute_metrics
from lap_core.progress import SILENT, Progress
from lap_core.wording import counted
from lap_core.workflows.prompts import Prompts, choose_dictionary
from lap_core.workflows.scorers import score_streams, scorer_for
from lap_core.workspace import Workspace
from lap_core.workspace.timelines import load_index, load_truth
from lap_core.workspace.videos import list_videos


@dataclass(frozen=True)
class Evaluation:
    dataset: str
    metrics: Metrics
    dictionary: str
    dictionary_version: str
    calibration: str
    unlabelled_videos: int
    in_both_splits: list[str]  # test videos whose content is also a training video's

    @property
    def scored_by(self) -> str:
        dictionary = f"dictionary '{self.dictionary}' (version {self.dictionary_version})"
        return f"{dictionary}, calibration '{self.calibration}'"

    def notes(self) -> list[str]:
        """What a reader of the figures should know."""
        notes = []
        if untimed := self.metrics.videos_without_times:
            notes.append(
                f"Frame figures leave out {counted(untimed, 'abnormal video')} without event times."
            )
        if self.unlabelled_videos:
            notes.append(f"Left out: {counted(self.unlabelled_videos, 'unlabelled video')}.")
        if self.in_both_splits:
            notes.append(
                f"These test videos are in training too: {', '.join(self.in_both_splits)}."
            )
        return notes

    def to_json(self) -> dict[str, Any]:
        about = asdict(self)
        return {**about.pop("metrics"), "anticipation": [], **about}


def evaluate(
    workspace: Workspace,
    dataset: str,
    *,
    prompts: Prompts | None = None,
    progress: Progress = SILENT,
) -> Evaluation:
    """Score the test split with a dictionary alone, and compare that with the truth."""
    dictionary = choose_dictionary(workspace, prompts)
    videos = list_videos(workspace, dataset)
    tested = [video for video in videos if video.split == TEST]
    if not tested:
        raise LapError(
            f"Dataset '{dataset}' has no labelled test video. Label videos in the library, or in a "
            "labels.csv with the columns video, label and split."
        )
    scorer = scorer_for(workspace, tested[0], dictionary, progress)
    progress.begin("Scoring the test split", len(tested))
    scored = []
    for video in tested:
        clock = load_index(workspace.root, video.content_key).clock
        scores = score_streams(scorer, workspace.root, video.streams, clock).timeline
        truth = load_truth(video, clock)
        scored.append(ScoredVideo(scores, video.label != NORMAL, truth, categories(video.label)))
        progress.advance()
    trained_on = {video.content_key for video in videos if video.split == TRAIN}
    return Evaluation(
        dataset=dataset,
        metrics=compute_metrics(scored),
        dictionary=dictionary.name,
        dictionary_version=dictionary.version,
        calibration=scorer.calibration.name,
        unlabelled_videos=sum(video.label is None for video in videos),
        in_both_splits=[video.name for video in tested if video.content_key in trained_on],
    )
