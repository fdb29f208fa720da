"""Opens the scorer that fits a dataset and a model of any kind."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from lap_core.encoders.compute import Compute
from lap_core.failures import where_possible
from lap_core.ingest.streams import embed_captions, psi_streams
from lap_core.progress import SILENT, Progress
from lap_core.scoring.model_files import Trained, load_model
from lap_core.scoring.model_streams import NORMAL_SAMPLE_ROWS, sample_rows, with_readable
from lap_core.scoring.scorer import Scorer, threshold_on
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.scoring import METHOD_VERSION
from lap_core.timeline import Array
from lap_core.workspace import Workspace
from lap_core.workspace.arrays import map_rows
from lap_core.workspace.calibrations import calibration_of
from lap_core.workspace.derived import fingerprint, recall, remember
from lap_core.workspace.integrity import matches_its_name
from lap_core.workspace.models import find_model
from lap_core.workspace.tables import Dataset, Model, Video
from lap_core.workspace.videos import videos_of

if TYPE_CHECKING:
    pass


def open_scorer(
    workspace: Workspace,
    dataset: Dataset,
    dictionary: Dictionary,
    model: Model | None = None,
    *,
    psi_stream: str | None = None,
    progress: Progress = SILENT,
) -> Scorer:
    """With a model, its calibration applies; without, the dataset's own if it has one."""
    root, encoder = workspace.root, dataset.sentence_encoder
    if model:
        return model_scorer(
            root,
            dictionary,
            load_model(root, model),
            model.name,
            sentence_encoder=encoder,
            psi_stream=psi_stream,
            progress=progress,
        )
    if not (own := calibration_of(workspace, dataset)):
        return Scorer(
            root, dictionary, sentence_encoder=encoder, psi_stream=psi_stream, progress=progress
        )

    @cache
    def videos() -> list[Video]:
        chosen = set(own.videos)
        return [video for video in videos_of(workspace, dataset.id) if video.id in chosen]

    files = {name: root / file for name, file in own.samples.items()}
    if files and all(map(matches_its_name, files.values())):
        normal = {name: map_rows(file) for name, file in files.items()}
    else:
        normal = normal_samples(root, videos(), progress)
    scorer = Scorer(
        root,
        dictionary,
        normal=normal,
        sentence_encoder=encoder,
        psi_stream=psi_stream,
        progress=progress,
    )
    # The threshold is found anew for each dictionary, which keeps prompts live.
    subject = f"threshold/{dataset.id}/{psi_stream}"
    inputs = scoring_inputs(workspace, dataset, dictionary)
    if not (found := recall(workspace, {subject: inputs}).get(subject)):
        wanted = list(filter(scorer.can_score, videos()))
        scorer.prepare(wanted)
        scores = [each for _, each in where_possible(wanted, scorer.timeline)]
        found = {"threshold": threshold_on(scores, own.false_alarms_per_hour)}
        if len(scores) == len(wanted):  # or it would outlast the repair of a damaged video
            remember(workspace, {subject: (inputs, found)})
    scorer.calibration, scorer.threshold = f"{dataset.name}-{own.version}", found["threshold"]
    scorer.calibrated_cameras = None if own.cameras is None else set(own.cameras)
    return scorer


def scorer_in_use(
    workspace: Workspace, dataset: Dataset, dictionary: Dictionary, progress: Progress = SILENT
) -> Scorer:
    model = find_model(workspace, dataset.model_id) if dataset.model_id else None
    return open_scorer(workspace, dataset, dictionary, model, progress=progress)


def scoring_inputs(workspace: Workspace, dataset: Dataset, dictionary: Dictionary) -> str:
    """Changes whenever the scores of unchanged videos would."""
    own = calibration_of(workspace, dataset)
    settings = own and vars(own), dataset.model_id, dataset.sentence_encoder
    return fingerprint(METHOD_VERSION, dictionary.version, settings)


def normal_samples(
    root: Path, videos: Sequence[Video], progress: Progress = SILENT
) -> dict[str, Array]:
    """By stream, the embeddings of normal footage that a calibration consists of."""
    samples = {}
    for name in {psi_streams(video)[0] for video in videos}:
        having = sorted(
            (v for v in videos if name in psi_streams(v)), key=lambda v: fingerprint(v.path)
        )
        if name == "text":
            embed_captions(root, having, having[0].dataset.sentence_encoder, progress)
        if readable := with_readable(root, having, name):
            samples[name] = sample_rows(root, readable, name, NORMAL_SAMPLE_ROWS)
    return samples


def model_scorer(
    root: Path,
    dictionary: Dictionary,
    model: Trained,
    name: str | None = None,
    *,
    sentence_encoder: str | None = None,
    psi_stream: str | None = None,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> Scorer:
    from lap_core.anticipation.model import OneClassModel

    if isinstance(model, OneClassModel):
        from lap_core.scoring.one_class.scorer import OneClassScorer

        return OneClassScorer(
            root,
            dictionary,
            model,
            model_name=name,
            sentence_encoder=sentence_encoder,
            compute=compute,
            progress=progress,
        )
    return Scorer(
        root,
        dictionary,
        model,
        model_name=name,
        sentence_encoder=sentence_encoder,
        psi_stream=psi_stream,
        progress=progress,
    )
