"""Finds the videos whose dismissals quieten their cameras."""

from collections.abc import Hashable

from sqlalchemy import select

from lap_core.datasets.annotation import NORMAL, TEST
from lap_core.fingerprints import fingerprint
from lap_core.workspace.records import Video
from lap_core.workspace.tables import MarkRow, VideoRow
from lap_core.workspace.videos import read_videos
from lap_core.workspace.workspace import Workspace

type Dismissals = dict[Hashable, list[Video]]


def camera_of(video: Video) -> Hashable:
    """Tells a dataset's cameras apart. A video without one is a camera by itself."""
    return video.scene or video.id


def dismissals_in(workspace: Workspace, dataset_id: int) -> Dismissals:
    """By camera, the videos that have a normal mark, latest first. Test videos teach nothing."""
    is_marked = VideoRow.id.in_(select(MarkRow.video_id).filter_by(label=NORMAL))
    with workspace.read() as session:
        videos = read_videos(session, is_marked, VideoRow.dataset_id == dataset_id)
    found: Dismissals = {}
    for video in sorted(videos, key=lambda video: -video.id):
        if video.split != TEST and "visual" in video.streams:
            found.setdefault(camera_of(video), []).append(video)
    return found


def dismissals_version(dismissals: Dismissals) -> str:
    """Changes whenever these would quieten something else."""
    return fingerprint(
        [
            (
                video.id,
                video.scored_content(),
                [(m["start_frame"], m["end_frame"], m["label"]) for m in video.marks],
            )
            for videos in dismissals.values()
            for video in videos
        ]
    )
