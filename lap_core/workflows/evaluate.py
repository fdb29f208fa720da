"""Evaluates a dataset's test split."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lap_core.datasets.annotation import NORMAL, TEST, TRAIN, categories
from lap_core.datasets.held_values import read_scores
from lap_core.datasets.names import NameIndex
from lap_core.datasets.side_files import files_by_name
from lap_core.errors import LapError
from lap_core.evaluation.diagnosis import Diagnosis, diagnose
from lap_core.evaluation.metrics import Metrics, ScoredVideo, compute_metrics
from lap_core.progress import SILENT, Progress
from lap_core.timeline import Timeline
from lap_core.wording import counted
from lap_core.workflows.matching import psi_stream_named
from lap_core.workflows.prompts import Prompts, choose_dictionary
from lap_core.workflows.scorer import open_scorer
from lap_core.workspace import Workspace
from lap_core.workspace.models import find_model
from lap_core.workspace.tables import Video
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import list_videos


@dataclass(frozen=True)
class Evaluation:
    dataset: str
    metrics: Metrics
    diagnosis: Diagnosis
    unlabelled_videos: int
    in_both_splits: list[str]  # test videos whose content is also a training video's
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
    model: str | None = None,
    scores: Path | str | None = None,
    prompts: Prompts | None = None,
    psi: str | None = None,
    progress: Progress = SILENT,
) -> Evaluation:
    """Compare the test split's truth with a model, a folder of scores, or the dictionary alone.

    `psi` is `pictures` or `captions`, for a dataset that has both.
    """
    if scores and (model or prompts or psi):
        raise LapError("Scores from a folder are evaluated as they are, with no model or prompts.")
    videos = list_videos(workspace, dataset)
    tested = videos_to_test(dataset, videos)
    if scores:
        score, about = _from_folder(workspace.root, Path(scores), tested), {"scores": str(scores)}
    else:
        dictionary = choose_dictionary(workspace, prompts)
        record = find_model(workspace, model) if model else None
        scorer = open_scorer(
            workspace,
            tested[0].dataset,
            dictionary,
            record,
            psi_stream=psi_stream_named(psi),
            progress=progress,
        )
        scorer.prepare(tested)
        score = scorer.timeline
        about = {
            **({"model": model} if model else {}),
            "dictionary": dictionary.name,
            "dictionary_version": dictionary.version,
            "calibration": scorer.calibration,
        }
    scored = against_truth(workspace.root, tested, score, progress)
    trained_on = {video.content_key for video in videos if video.split == TRAIN}
    repeated = [video.name for video in tested if video.content_key in trained_on]
    unlabelled = sum(video.label is None for video in videos)
    return Evaluation(
        dataset,
        compute_metrics(scored),
        diagnose(scored, [v.id for v in tested]),
        unlabelled,
        repeated,
        **about,
    )


def videos_to_test(dataset: str, videos: Sequence[Video]) -> list[Video]:
    if tested := [video for video in videos if video.split == TEST]:
        return tested
    raise LapError(
        f"Dataset '{dataset}' has no labelled test video. Label videos in the library, or in a "
        "labels.csv with the columns video, label and split."
    )


def against_truth(
    root: Path,
    videos: Sequence[Video],
    score: Callable[[Video], Timeline],
    progress: Progress = SILENT,
) -> list[ScoredVideo]:
    progress.begin("Scoring the test split", len(videos))
    scored = []
    for video in videos:
        truth, kinds = Timelines(root, video).truth(), categories(video.label)
        is_abnormal = video.label != NORMAL
        if video.reviewed and truth:  # the analyst has had the last word
            is_abnormal = bool(truth.values.any())
            marked = (name for mark in video.marks for name in categories(mark["label"]))
            kinds = list(dict.fromkeys([*kinds, *marked])) if is_abnormal else []
        scored.append(ScoredVideo(score(video), is_abnormal, truth, kinds))
        progress.advance()
    return scored


def _from_folder(root: Path, folder: Path, videos: Sequence[Video]) -> Callable[[Video], Timeline]:
    if not folder.is_dir():
        raise LapError(f"There is no folder {folder}.")
    index = NameIndex(video.path for video in videos)
    files: dict[str, Path] = {}
    for suffix in (".json", ".npy"):
        # Nearest first, so that forecasts in sub-folders never stand in for the scores.
        for name, file in sorted(
            files_by_name(folder, suffix).items(), key=lambda e: e[0].count("/")
        ):
            if len(matches := index.find(name)) == 1:
                files.setdefault(matches[0], file)
    if missing := [video.name for video in videos if video.path not in files]:
        raise LapError(
            f"{folder} has no scores for {counted(len(missing), 'test video')}, such as "
            f"'{missing[0]}'. Each needs a <video>.json or <video>.npy."
        )
    return lambda video: read_scores(files[video.path], Timelines(root, video).clock)
