"""Checks a workspace and this machine, and rebuilds what can be computed again."""

import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from importlib import metadata
from pathlib import Path

from lap_core.encoders.checkpoints import locate_here
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import encoder_name, open_encoder
from lap_core.encoders.sentences import sentence_encoder_name
from lap_core.errors import LapError
from lap_core.files import is_damage
from lap_core.ingest.captions import captioner_name
from lap_core.ingest.completion import run_fast_pass
from lap_core.progress import SILENT, Progress
from lap_core.scoring.calibration import store_samples
from lap_core.workspace import Workspace, integrity
from lap_core.workspace.models import list_models
from lap_core.workspace.recording import set_generated_captions
from lap_core.workspace.records import Dataset, Json, Video
from lap_core.workspace.sources import changed_error, may_differ_unseen, source_of
from lap_core.workspace.unused import delete_unused
from lap_core.workspace.videos import existing_dataset, list_datasets, list_videos
from lap_core.workspace.workspace import FORMAT_VERSION

_STILL_WRITTEN_S = 60


class Trouble(StrEnum):
    MOVED = "moved"
    REPLACED = "replaced"
    BEING_WRITTEN = "being written"
    UNREADABLE = "unreadable"
    DAMAGED = "damaged"


@dataclass(frozen=True)
class Finding:
    trouble: Trouble
    subject: str  # `dataset/video`, `dataset NAME` or `model NAME`
    message: str


@dataclass(frozen=True)
class PretrainedModel:
    role: str
    name: str
    revision: str | None  # None if it is not on this machine


@dataclass(frozen=True)
class Checkup:
    version: str
    workspace: str
    format: int
    free_gb: float
    device: str
    precision: str | None  # of the encoder; None until that is on this machine
    models: list[PretrainedModel]
    videos: int
    skimmed_videos: int
    findings: list[Finding]


def doctor(
    workspace: Workspace,
    *,
    repair: bool = False,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> Checkup:
    """Check the workspace, without downloading anything. With `repair`, report what is left."""
    compute, root = compute or Compute(), workspace.root
    workspace.check_catalogue()
    videos = list_videos(workspace)
    if repair:
        _repair(workspace, videos, progress)
        _repair_calibrations(workspace, videos := list_videos(workspace), progress)
        delete_unused(workspace, ())
    findings = [*_of_trained_models(workspace), *_of_calibrations(workspace)]
    progress.begin("Checking stored files", len(videos))
    for video in videos:
        findings += _of_source(root, video)
        try:
            findings += _of_arrays(root, video)
        except PermissionError as error:
            findings.append(Finding(Trouble.UNREADABLE, _subject(video), str(error)))
        progress.advance()
    models = _pretrained_models(videos)
    encoder = open_encoder(models[0].name, compute) if models[0].revision else None
    return Checkup(
        version=metadata.version("lap-studio"),
        workspace=str(root),
        format=FORMAT_VERSION,
        free_gb=round(shutil.disk_usage(root).free / 1e9, 1),
        device=compute.resolve_device(),
        precision=encoder.pictures(progress).backend.precision if encoder else None,
        models=models,
        videos=len(videos),
        skimmed_videos=sum(bool(video.skimmed) for video in videos),
        findings=findings,
    )


def _repair(workspace: Workspace, videos: list[Video], progress: Progress) -> None:
    root, broken = workspace.root, {}
    progress.begin("Looking for damage", len(videos))
    for video in videos:
        files = integrity.damaged_footage_files(root, video)
        can_be_rebuilt = files and video.has_footage and not any(_of_source(root, video))
        if can_be_rebuilt:
            broken[video] = files
        elif video.captions and integrity.has_damaged_captions(root, video):
            (root / video.captions.file).unlink(missing_ok=True)
            set_generated_captions(workspace, video, None)
            progress.log(f"The captions of '{video.name}' were damaged. Run `lap caption` again.")
        progress.advance()
    for path in {path for files in broken.values() for path in files}:
        path.unlink(missing_ok=True)
    for problem in run_fast_pass(workspace, list(broken), progress):
        progress.log(problem)


def _repair_calibrations(workspace: Workspace, videos: list[Video], progress: Progress) -> None:
    for dataset, stored in _with_damaged_samples(workspace):
        samples = store_samples(
            workspace, [v for v in videos if v.id in stored["videos"]], progress
        )
        with workspace.write() as session:
            if (record := existing_dataset(session, dataset.id)).calibration == stored:
                record.calibration = stored | {"samples": samples}


def _with_damaged_samples(workspace: Workspace) -> Iterator[tuple[Dataset, Json]]:
    for dataset in list_datasets(workspace):
        files = (
            workspace.root / f for f in (dataset.calibration or {}).get("samples", {}).values()
        )
        if dataset.calibration and not all(map(integrity.matches_its_name, files)):
            yield dataset, dataset.calibration


def _of_calibrations(workspace: Workspace) -> Iterator[Finding]:
    message = (
        f"Its sample in {workspace.root / 'calibrations'} is missing or damaged, and is computed "
        "anew at each use. Run `lap doctor --repair`."
    )
    for dataset, _ in _with_damaged_samples(workspace):
        yield Finding(Trouble.DAMAGED, f"dataset {dataset.name}", message)


def _count_frames(source: Path, video: Video) -> int:
    from lap_core.media.footage import open_footage

    footage = open_footage(source, video.fps)
    is_as_before = (index := footage.survey()) and len(index.packets) == video.frames
    return video.frames if is_as_before else sum(1 for _ in footage.scan())


def _of_source(root: Path, video: Video) -> Iterator[Finding]:
    if not video.has_footage:
        return
    try:
        source = source_of(root, video)
        if may_differ_unseen(root, video, source) and _count_frames(source, video) != video.frames:
            raise changed_error(source)
    except LapError as error:
        trouble, message, source = Trouble.REPLACED, str(error), root / str(video.source)
        if not is_damage(error):
            trouble = Trouble.UNREADABLE
        elif not source.exists():
            trouble = Trouble.MOVED
        elif time.time() - source.stat().st_mtime < _STILL_WRITTEN_S:
            trouble = Trouble.BEING_WRITTEN
            message = f"{source} changed in the last minute. Add it again when it has been written."
        yield Finding(trouble, _subject(video), message)


def _of_arrays(root: Path, video: Video) -> Iterator[Finding]:
    remedies = dict.fromkeys(integrity.damaged_imports(root, video), "Add its dataset folder again")
    rebuilt = integrity.damaged_footage_files(root, video)
    if not rebuilt and video.captions and integrity.has_damaged_captions(root, video):
        rebuilt = [root / video.captions.file]
    for path, remedy in (remedies | dict.fromkeys(rebuilt, "Run `lap doctor --repair`")).items():
        yield Finding(Trouble.DAMAGED, _subject(video), f"{path} is missing or damaged. {remedy}.")


def _of_trained_models(workspace: Workspace) -> Iterator[Finding]:
    for model in list_models(workspace):
        if not integrity.matches_its_name(path := workspace.root / model.file):
            message = f"{path} is missing or damaged. Train or import the model again."
            yield Finding(Trouble.DAMAGED, f"model {model.name}", message)


def _pretrained_models(videos: list[Video]) -> list[PretrainedModel]:
    """Those for new footage, and then any others that the datasets use."""
    used = [
        ("encoder", encoder_name()),
        ("captioner", captioner_name()),
        ("sentence encoder", sentence_encoder_name(None)),
        *(("encoder", video.streams["visual"].model) for video in videos if video.source),
        *(("sentence encoder", sentence_encoder_name(v.dataset.sentence_encoder)) for v in videos),
    ]
    found = {(role, name): locate_here(name) for role, name in dict.fromkeys(used)}
    return [PretrainedModel(*key, each.revision if each else None) for key, each in found.items()]


def _subject(video: Video) -> str:
    return f"{video.dataset.name}/{video.name}"
