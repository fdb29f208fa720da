"""Gives a dataset its own calibration, from its normal training videos."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select

from lap_core.datasets.annotation import NORMAL, TEST, TRAIN
from lap_core.errors import LapError
from lap_core.fingerprints import fingerprint
from lap_core.ingest.completion import in_full
from lap_core.ingest.streams import psi_streams
from lap_core.progress import SILENT, Progress
from lap_core.scoring.factory import normal_samples, open_scorer
from lap_core.scoring.writing import write_events
from lap_core.wording import counted
from lap_core.workspace import Workspace
from lap_core.workspace.arrays import as_npy, store
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.events import OWN_LEVEL
from lap_core.workspace.records import Video
from lap_core.workspace.tables import CameraRow, EventRow, VideoRow
from lap_core.workspace.videos import existing_dataset, find_dataset, get_dataset, list_videos

_ENOUGH_S = 12 * 3600  # more would slow every prompt edit and hardly move the result


@dataclass(frozen=True)
class CameraCalibration:
    camera: str | None  # None for the videos that name no camera
    threshold: float
    duration_s: float  # of its normal footage
    events_before: int  # in all of its videos
    events_after: int


@dataclass(frozen=True)
class CalibrationReport:
    name: str
    threshold: float  # the highest of any camera
    false_alarms_per_hour: float
    videos: int
    duration_s: float
    notes: list[str]  # on the videos and cameras that it leaves out
    cameras: list[CameraCalibration]

    @property
    def outcome(self) -> str:
        """What it changed, in a sentence."""
        before = sum(each.events_before for each in self.cameras)
        after = sum(each.events_after for each in self.cameras)
        lowest = min(each.threshold for each in self.cameras)
        levels = " to ".join(dict.fromkeys(f"{each:.2f}" for each in (lowest, self.threshold)))
        return f"Events now start above {levels}. There were {before:,}, and there are {after:,}."


def calibrate(
    workspace: Workspace,
    dataset: str,
    false_alarms_per_hour: float = 1.0,
    progress: Progress = SILENT,
) -> CalibrationReport:
    """Quieten prompts that match each camera's ordinary days, and set its threshold on them."""
    if not 0 <= false_alarms_per_hour <= 3600:
        raise LapError(f"False alarms per hour must be 0 to 3600, not {false_alarms_per_hour}.")
    videos = list_videos(workspace, dataset)
    normal = enough_of(
        [video for video in videos if video.is_normal_training and psi_streams(video)]
    )
    if not normal:
        raise LapError(
            f"Dataset '{dataset}' has no normal training video with footage or captions to "
            "calibrate on. Label some videos normal and put them in the train split."
        )
    normal = in_full(workspace, normal, progress)
    before = _count_events(workspace, normal[0].dataset_id, progress)
    samples = {} if any(v.scene for v in normal) else store_samples(workspace, normal, progress)
    with workspace.write() as session:
        existing_dataset(session, normal[0].dataset_id).calibration = {
            "videos": sorted(video.id for video in normal),
            "samples": samples,
            "false_alarms_per_hour": false_alarms_per_hour,
        }
    record = get_dataset(workspace, normal[0].dataset_id)
    scorer = open_scorer(workspace, record, current_dictionary(workspace), progress=progress)
    after = _count_events(workspace, record.id, progress)
    cameras = [
        CameraCalibration(
            camera,
            scorer.threshold_for(video),
            sum(each.duration_s for each in normal if each.scene == camera),
            before.get(camera, 0),
            after.get(camera, 0),
        )
        for camera, video in sorted({v.scene: v for v in normal}.items(), key=lambda p: p[0] or "")
    ]
    return CalibrationReport(
        scorer.calibration,
        max(each.threshold for each in cameras),
        false_alarms_per_hour,
        len(normal),
        sum(video.duration_s for video in normal),
        [*_left_out(videos), *scorer.notices(videos)],
        cameras,
    )


def _count_events(
    workspace: Workspace, dataset_id: int, progress: Progress
) -> dict[str | None, int]:
    """Bring a dataset's events up to date, and count them by camera."""
    write_events(workspace, [dataset_id], progress)
    query = select(CameraRow.name, func.count()).select_from(EventRow).join(VideoRow)
    query = query.outerjoin(VideoRow.camera).group_by(CameraRow.name)
    query = query.where(EventRow.level == OWN_LEVEL, EventRow.dataset_id == dataset_id)
    with workspace.read() as session:
        return dict(session.execute(query).all())


def store_samples(
    workspace: Workspace, videos: Sequence[Video], progress: Progress
) -> dict[str, str]:
    """Write these videos' sample of embeddings, and return its file by stream."""
    samples = normal_samples(workspace.root, videos, progress).items()
    return {
        name: store(workspace.root, "calibrations", as_npy(rows), ".npy") for name, rows in samples
    }


def reset_calibration(workspace: Workspace, dataset: str) -> None:
    """Go back to the shipped calibration."""
    with workspace.write() as session:
        find_dataset(session, dataset).calibration = None


def enough_of(videos: Sequence[Video]) -> list[Video]:
    """About twelve hours, with every camera in them, by a shuffle that is the same every time."""
    shuffled = sorted(videos, key=lambda video: fingerprint(video.path))
    durations = np.cumsum([video.duration_s for video in shuffled])
    chosen = shuffled[: np.searchsorted(durations, _ENOUGH_S) + 1]
    seen = {video.scene for video in chosen}
    return chosen + list({v.scene: v for v in shuffled if v.scene not in seen}.values())


def _left_out(videos: Sequence[Video]) -> list[str]:
    normal = [video for video in videos if video.label == NORMAL]
    reasons = {
        "in the test split": [video for video in normal if video.split == TEST],
        "with a confirmed mark": [v for v in normal if v.split == TRAIN and not v.is_normal],
    }
    return [
        f"Left out: {counted(len(found), 'normal video')} {reason}, such as '{found[0].name}'."
        for reason, found in reasons.items()
        if found
    ]
