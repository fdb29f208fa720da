"""What a kept result rests on, and which of those things have changed since it was made."""

from collections.abc import Sequence
from functools import lru_cache

from lap_core.datasets.annotation import TEST
from lap_core.fingerprints import RELEASE, Inputs, fingerprint
from lap_core.learning.leaks import leaked_videos
from lap_core.learning.teaching import data_version, training_videos
from lap_core.library.snapshot import library_snapshot
from lap_core.semantics.prompt_score import METHOD_VERSION
from lap_core.workspace import Workspace
from lap_core.workspace.calibrations import calibration_of
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.dismissals import camera_of, dismissals_in, dismissals_version
from lap_core.workspace.models import find_model
from lap_core.workspace.records import Json, Video


def evaluation_inputs(workspace: Workspace, dataset_id: int, model_id: int | None) -> Inputs:
    return _evaluation_inputs(workspace, dataset_id, model_id, workspace.revision())


def learning_inputs(workspace: Workspace, dataset_ids: Sequence[int]) -> Inputs:
    """Say what a result rests on that comes from training and then testing on these datasets."""
    return _learning_inputs(workspace, tuple(dataset_ids), workspace.revision())


@lru_cache(maxsize=64)
def _evaluation_inputs(
    workspace: Workspace, dataset_id: int, model_id: int | None, _revision: int
) -> Inputs:
    videos = _videos(workspace, [dataset_id])
    model = find_model(workspace, model_id) if model_id else None
    reads_captions = _reads_captions(model.card) if model else not all(v.source for v in videos)
    inputs = _of_testing(videos, with_captions=reads_captions)
    inputs["overlap with training"] = fingerprint(
        [v.id for v in leaked_videos(workspace, videos, model)]
    )
    if not model or model.card["blended"]:
        inputs["prompts"] = current_dictionary(workspace).version
        tested = {camera_of(video) for video in videos if video.split == TEST}
        dismissals = dismissals_in(workspace, dataset_id).items()
        inputs["dismissals"] = dismissals_version({c: v for c, v in dismissals if c in tested})
    if not model and videos:
        own = calibration_of(workspace, videos[0].dataset)
        inputs["calibration"] = fingerprint(own and vars(own))
    return inputs


@lru_cache(maxsize=16)
def _learning_inputs(workspace: Workspace, dataset_ids: tuple[int, ...], _revision: int) -> Inputs:
    videos = _videos(workspace, dataset_ids)
    teaching = training_videos(videos)
    return _of_testing(videos, with_captions=True) | {
        "training videos or their marks": fingerprint(
            data_version(teaching), [v.scene for v in teaching]
        ),
        "prompts": current_dictionary(workspace).version,
    }


def _of_testing(videos: Sequence[Video], *, with_captions: bool) -> dict[str, str]:
    def truth(video: Video) -> object:
        marks = [(each["start_frame"], each["end_frame"], each["label"]) for each in video.marks]
        return (
            video.id,
            video.label,
            video.is_normal,
            video.events,
            marks if video.reviewed else None,
        )

    tested = sorted((video for video in videos if video.split == TEST), key=lambda video: video.id)
    content = [
        (v.scored_content(with_captions=with_captions), v.dataset.sentence_encoder) for v in tested
    ]
    return {
        "test labels": fingerprint(list(map(truth, tested))),
        "test videos": fingerprint(content),
        RELEASE: str(METHOD_VERSION),
    }


def _reads_captions(card: Json) -> bool:
    return "text" in card["streams"] | card["blended"]


def _videos(workspace: Workspace, dataset_ids: Sequence[int]) -> list[Video]:
    return [
        video for video in library_snapshot(workspace).videos if video.dataset_id in dataset_ids
    ]
