"""Checks the names that users give, and finds the video that one means."""

from collections.abc import Sequence

from lap_core.errors import LapError
from lap_core.workspace.records import Video

_CHOICES_SHOWN = 4


def video_named(videos: Sequence[Video], name: str) -> Video:
    """Find a video by its name or `dataset/name`, or else by its path or its file's stem."""
    found = [video for video in videos if name in (video.name, _full_name(video))]
    found = found or [video for video in videos if name in (video.path, video.stem)]
    if not found:
        raise LapError(f"There is no video '{name}'. `lap videos` lists the names.")
    if len(found) > 1:
        choices = " or ".join(f"'{_full_name(video)}'" for video in found[:_CHOICES_SHOWN])
        raise LapError(f"{len(found)} videos are called '{name}'. Say which, as in {choices}.")
    return found[0]


def filmed_by(videos: Sequence[Video], camera: str) -> list[Video]:
    """The videos of the one camera with this name."""
    found = [video for video in videos if video.scene == camera]
    if not found:
        names = sorted({f"'{video.scene}'" for video in videos if video.scene})
        raise LapError(
            f"There is no camera '{camera}'. The cameras are: {', '.join(names) or 'none'}."
        )
    if len(datasets := sorted({f"'{video.dataset.name}'" for video in found})) > 1:
        raise LapError(
            f"The datasets {' and '.join(datasets)} each have a camera '{camera}'. Say which with "
            "--dataset."
        )
    return found


def _full_name(video: Video) -> str:
    return f"{video.dataset.name}/{video.name}"


def check_name(name: str, kind: str) -> None:
    if not (0 < len(name) <= 100 and name.isprintable() and name == name.strip()):
        raise LapError(
            f"'{name}' cannot name a {kind}. Use 1 to 100 characters, with no space at either end."
        )
