"""Opens the scorer that fits a dataset and a model of any kind."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from lap_core.datasets.annotation import TEST
from lap_core.encoders.compute import Compute
from lap_core.evaluation.alarms import threshold_for_rate
from lap_core.failures import attempt
from lap_core.fingerprints import fingerprint
from lap_core.ingest.streams import psi_streams, with_text
from lap_core.progress import SILENT, Progress
from lap_core.scoring.by_prompts import PromptScorer
from lap_core.scoring.live_prompts import LivePrompts
from lap_core.scoring.model_files import Trained, load_model
from lap_core.scoring.model_streams import NORMAL_SAMPLE_ROWS, sample_rows, with_readable
from lap_core.scoring.runs import Outcome, ScoredVideo, Unscored, score_videos
from lap_core.scoring.scorer import Scorer
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.prompt_score import METHOD_VERSION, SHIPPED_THRESHOLD
from lap_core.timeline import Array, Timeline
from lap_core.workspace import Workspace
from lap_core.workspace.arrays import map_rows
from lap_core.workspace.calibrations import Calibration, calibration_of
from lap_core.workspace.derived import recall, remember
from lap_core.workspace.dismissals import dismissals_in
from lap_core.workspace.integrity import matches_its_name
from lap_core.workspace.models import find_model
from lap_core.workspace.records import Dataset, Model, Video
from lap_core.workspace.videos import get_videos, same_cameras

_ROUNDING = 1e-6
_ROWS_PER_CAMERA = 256  # at least, in its sample of normal footage


def open_scorer(
    workspace: Workspace,
    dataset: Dataset,
    dictionary: Dictionary,
    model: Model | None = None,
    *,
    psi_stream: str | None = None,
    may_read_footage: bool = True,
    progress: Progress = SILENT,
) -> Scorer:
    """Open a dataset's scorer. A model brings its calibration; without one, the dataset's applies.

    A page passes `may_read_footage=False`, and gets `NotReadyError` where it would have waited.
    """
    prompts = LivePrompts(
        workspace.root,
        dictionary,
        sentence_encoder=dataset.sentence_encoder,
        only_stream=psi_stream,
        progress=progress,
        dismissals=dismissals_in(workspace, dataset.id),
    )
    if model:
        trained = load_model(workspace.root, model)
        return scorer_of(prompts, trained, model.name, may_read_footage=may_read_footage)
    own = calibration_of(workspace, dataset)
    return _calibrated(workspace, dataset, prompts, own) if own else PromptScorer(prompts)


def scorer_of(
    prompts: LivePrompts,
    model: Trained | None,
    name: str | None = None,
    compute: Compute | None = None,
    *,
    may_read_footage: bool = True,
) -> Scorer:
    """The scorer of a model that is in memory. Each kind imports only what it needs."""
    if model is None:
        return PromptScorer(prompts)
    from lap_core.anticipation.model import OneClassModel

    if isinstance(model, OneClassModel):
        from lap_core.scoring.by_one_class_model import OneClassScorer

        return OneClassScorer(prompts, model, name, compute, may_read_footage=may_read_footage)
    from lap_core.scoring.by_weak_model import WeakScorer

    return WeakScorer(prompts, model, name, may_read_footage=may_read_footage)


def model_in_use(workspace: Workspace, dataset: Dataset) -> Model | None:
    return find_model(workspace, dataset.model_id) if dataset.model_id else None


def scoring_version(workspace: Workspace, dataset: Dataset, dictionary: Dictionary) -> str:
    """Names what scores a dataset. It changes whenever the scores of unchanged videos would."""
    if model := model_in_use(workspace, dataset):
        prompts = None if model.is_one_class else dictionary.version
        return fingerprint(METHOD_VERSION, prompts, model.id, dataset.sentence_encoder)
    return _prompts_version(dataset, dictionary, calibration_of(workspace, dataset))


def score_as_ranked(
    workspace: Workspace,
    videos: Sequence[Video],
    dictionary: Dictionary,
    *,
    may_read_footage: bool = True,
    progress: Progress = SILENT,
) -> Iterator[Outcome]:
    """Score videos of any datasets, each with the model or the calibration that ranks its own."""
    for dataset in {video.dataset_id: video.dataset for video in videos}.values():
        members = [video for video in videos if video.dataset_id == dataset.id]
        model = model_in_use(workspace, dataset)
        scorer = attempt(
            open_scorer,
            workspace,
            dataset,
            dictionary,
            model,
            may_read_footage=may_read_footage,
            progress=progress,
        )
        if isinstance(scorer, Exception):
            yield from (Unscored(video, str(scorer), error=scorer) for video in members)
        else:
            yield from score_videos(scorer, members, same_cameras(workspace, members))


def threshold_on(normal_scores: Sequence[Timeline], false_alarms_per_hour: float) -> float:
    """Footage too short to show so low a rate can raise the threshold, but not lower it."""
    hours = sum(each.spans.duration_s for each in normal_scores) / 3600
    found = threshold_for_rate(normal_scores, false_alarms_per_hour) if normal_scores else 0
    found += _ROUNDING  # the highest normal score must stay below it, however it is summed
    return found if hours * false_alarms_per_hour >= 1 else max(found, SHIPPED_THRESHOLD)


def normal_samples(
    root: Path, videos: Sequence[Video], progress: Progress = SILENT, rows: int = NORMAL_SAMPLE_ROWS
) -> dict[str, Array]:
    """Sample, by stream, the embeddings of normal footage that a calibration consists of."""
    samples = {}
    for name in {psi_streams(video)[0] for video in videos}:
        having = sorted(
            (v for v in videos if name in psi_streams(v)), key=lambda v: fingerprint(v.path)
        )
        if name == "text":
            having = with_text(root, having, having[0].dataset.sentence_encoder, progress)
        if readable := with_readable(root, having, name):
            samples[name] = sample_rows(root, readable, name, rows)
    return samples


def _calibrated(
    workspace: Workspace, dataset: Dataset, prompts: LivePrompts, own: Calibration
) -> PromptScorer:
    """Each camera is calibrated on its own videos, since another's usual would mislead."""

    @cache
    def by_camera() -> dict[str | None, list[Video]]:
        videos = get_videos(workspace, own.videos).values()
        return {camera: [v for v in videos if v.scene == camera] for camera in set(own.cameras)}

    files = {name: workspace.root / file for name, file in own.samples.items()}
    normal: dict[str | None, dict[str, Array]]
    if files and all(map(matches_its_name, files.values())):
        normal = {None: {name: map_rows(file) for name, file in files.items()}}
    else:
        rows = max(_ROWS_PER_CAMERA, NORMAL_SAMPLE_ROWS // len(by_camera()))
        normal = {
            camera: normal_samples(workspace.root, videos, prompts.progress, rows)
            for camera, videos in by_camera().items()
        }
    prompts = replace(prompts, normal=normal)
    # The thresholds are found anew for each dictionary, which keeps prompts live.
    subject = f"thresholds/{dataset.id}/{prompts.only_stream}"
    inputs = _prompts_version(dataset, prompts.dictionary, own)
    if not (found := recall(workspace, {subject: inputs}).get(subject)):
        scorer, thresholds, is_whole = PromptScorer(replace(prompts, dismissals={})), [], True
        for camera, videos in by_camera().items():
            wanted = list(filter(prompts.stream_of, videos))
            around = (video for video in same_cameras(workspace, wanted) if video.split != TEST)
            outcomes = score_videos(scorer, wanted, around)
            scores = [each.scores.timeline for each in outcomes if isinstance(each, ScoredVideo)]
            thresholds.append((camera, threshold_on(scores, own.false_alarms_per_hour)))
            is_whole &= len(scores) == len(wanted)
        found = {"by camera": thresholds}
        if is_whole:  # or it would outlast the repair of a damaged video
            remember(workspace, {subject: (inputs, found)})
    return PromptScorer(prompts, f"{dataset.name}-{own.version}", dict(found["by camera"]))


def _prompts_version(dataset: Dataset, dictionary: Dictionary, own: Calibration | None) -> str:
    return fingerprint(
        METHOD_VERSION, dictionary.version, own and vars(own), dataset.sentence_encoder
    )
