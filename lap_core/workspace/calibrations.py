"""A dataset's own calibration as it stands, given what has been said about its videos since."""

from dataclasses import dataclass

from lap_core.fingerprints import fingerprint
from lap_core.workspace.records import Dataset
from lap_core.workspace.videos import get_videos
from lap_core.workspace.workspace import Workspace


@dataclass(frozen=True)
class Calibration:
    videos: list[int]
    samples: dict[str, str]  # by stream, the file of their embeddings, if they name no camera
    false_alarms_per_hour: float
    cameras: list[str | None]  # of each video

    @property
    def version(self) -> str:
        return fingerprint(vars(self))[:6]


def calibration_of(workspace: Workspace, dataset: Dataset) -> Calibration | None:
    """Give a dataset's own calibration.

    Videos in which an incident has been confirmed are left out, which may leave none.
    """
    if not (stored := dataset.calibration):
        return None
    chosen = set(stored["videos"])
    videos = get_videos(workspace, chosen).values()
    scenes = {video.id: video.scene for video in videos if video.is_normal_training}
    if not scenes:
        return None
    return Calibration(
        sorted(scenes),
        stored["samples"] if scenes.keys() == chosen and not any(scenes.values()) else {},
        stored["false_alarms_per_hour"],
        [scenes[video_id] for video_id in sorted(scenes)],
    )
