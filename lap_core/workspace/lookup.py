"""Finds the video that a user names on the command line."""

from collections.abc import Sequence

from lap_core.errors import LapError
from lap_core.workspace.tables import Video


def video_named(videos: Sequence[Video], name: str) -> Video:
    found = [video for video in videos if video.name == name]
    found = found or [video for video in videos if name in (video.path, video.stem)]
    if not found:
        raise LapError(f"There is no video '{name}'. `lap videos` lists the names.")
    if len(found) > 1:
        places = " and ".join(f"'{each.name}' in '{each.dataset.name}'" for each in found[:2])
        raise LapError(f"'{name}' could be {places}. Give its full name, and --dataset.")
    return found[0]
