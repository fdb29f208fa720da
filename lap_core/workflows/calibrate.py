"""Gives a dataset its own calibration, from its normal training videos."""

from dataclasses import dataclass

import numpy as np

from lap_core.datasets.annotation import NORMAL, TRAIN
from lap_core.errors import LapError
from lap_core.progress import SILENT, Progress
from lap_core.workflows.scorers import scorer_for
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.videos import find_dataset, get_video, list_videos

_ENOUGH_S = 12 * 3600  # more would slow every prompt edit and hardly move the result


@dataclass(frozen=True)
class CalibrationReport:
    name: str
    threshold: float
    false_alarms_per_hour: float
    videos: int
    duration_s: float


def calibrate(
    workspace: Workspace,
    dataset: str,
    false_alarms_per_hour: float = 1.0,
    progress: Progress = SILENT,
) -> CalibrationReport:
    """Quieten prompts that match this site's ordinary days, and set the event threshold on them."""
    if not 0 <= false_alarms_per_hour <= 3600:
        raise LapError(f"False alarms per hour must be 0 to 3600, not {false_alarms_per_hour}.")
    normal = [v for v in list_videos(workspace, dataset) if (v.label, v.split) == (NORMAL, TRAIN)]
    if not normal:
        raise LapError(
            f"Dataset '{dataset}' has no normal training video to calibrate on. Label some videos "
            "normal and put them in the train split."
        )
    normal.sort(key=lambda video: video.content_key)  # a shuffle that is the same every time
    durations = np.cumsum([video.duration_s for video in normal])
    chosen = normal[: np.searchsorted(durations, _ENOUGH_S) + 1]
    with workspace.write() as session:
        find_dataset(session, dataset).calibration = {
            "videos": sorted(video.id for video in chosen),
            "false_alarms_per_hour": false_alarms_per_hour,
        }
    video = get_video(workspace, chosen[0].id)
    fitted = scorer_for(workspace, video, current_dictionary(workspace), progress).calibration
    duration_s = float(durations[len(chosen) - 1])
    return CalibrationReport(
        fitted.name, fitted.threshold, false_alarms_per_hour, len(chosen), duration_s
    )


def reset_calibration(workspace: Workspace, dataset: str) -> None:
    """Go back to the shipped calibration."""
    with workspace.write() as session:
        find_dataset(session, dataset).calibration = None
