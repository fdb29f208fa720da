"""Gives a dataset its own calibration, from its normal training videos."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lap_core.datasets.annotation import NORMAL, TRAIN
from lap_core.errors import LapError
from lap_core.progress import SILENT, Progress
from lap_core.workflows.matching import embed_captions, psi_streams
from lap_core.workflows.ready import make_whole
from lap_core.workflows.scorers import open_scorer
from lap_core.workflows.streams import sample_rows
from lap_core.workspace import Workspace
from lap_core.workspace.arrays import as_npy, store
from lap_core.workspace.derived import fingerprint
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.tables import Video
from lap_core.workspace.videos import find_dataset, list_videos

NORMAL_SAMPLE_ROWS = 2048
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
    videos = list_videos(workspace, dataset)
    normal = enough_of(
        [v for v in videos if (v.label, v.split) == (NORMAL, TRAIN) and psi_streams(v)]
    )
    if not normal:
        raise LapError(
            f"Dataset '{dataset}' has no normal training video with footage or captions to "
            "calibrate on. Label some videos normal and put them in the train split."
        )
    make_whole(workspace, normal, progress)
    root, samples = workspace.root, {}
    for name in {psi_streams(video)[0] for video in normal}:
        having = [video for video in normal if name in psi_streams(video)]
        if name == "text":
            embed_captions(root, having, having[0].dataset.sentence_encoder, progress)
        rows = sample_rows(root, having, name, NORMAL_SAMPLE_ROWS)
        samples[name] = store(root, "calibrations", as_npy(rows), ".npy")
    with workspace.write() as session:
        record = find_dataset(session, dataset)
        record.calibration = {
            "videos": sorted(video.id for video in normal),
            "samples": samples,
            "false_alarms_per_hour": false_alarms_per_hour,
        }
    scorer = open_scorer(workspace, record, current_dictionary(workspace), progress=progress)
    duration_s = sum(video.duration_s for video in normal)
    return CalibrationReport(
        scorer.calibration, scorer.threshold, false_alarms_per_hour, len(normal), duration_s
    )


def reset_calibration(workspace: Workspace, dataset: str) -> None:
    """Go back to the shipped calibration."""
    with workspace.write() as session:
        find_dataset(session, dataset).calibration = None


def enough_of(videos: Sequence[Video]) -> list[Video]:
    """About twelve hours, chosen by a shuffle that is the same every time."""
    shuffled = sorted(videos, key=lambda video: fingerprint(video.path))
    durations = np.cumsum([video.duration_s for video in shuffled])
    return shuffled[: np.searchsorted(durations, _ENOUGH_S) + 1]
