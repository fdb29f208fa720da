"""Groups videos into runs: a camera's recordings that follow one another without a gap."""

from collections.abc import Callable, Collection, Iterable
from datetime import timedelta

from lap_core.workspace.records import Video

# Recorders name their files to the second, and may lose a moment between two.
TOLERANCE = timedelta(seconds=2)


def runs_of(videos: Iterable[Video]) -> list[list[Video]]:
    """Group videos into runs, in order of time. One without a camera or a start is by itself."""
    videos = list(videos)
    runs = [[video] for video in videos if not is_timed(video)]
    timed = sorted(
        filter(is_timed, videos), key=lambda v: (v.dataset_id, v.scene, v.started_at, v.id)
    )
    for earlier, video in zip([None, *timed], timed, strict=False):
        if earlier and _follows(earlier, video):
            runs[-1].append(video)
        else:
            runs.append([video])
    return runs


def within_reach(
    videos: Iterable[Video], ids: Collection[int], reach: float, length: Callable[[Video], float]
) -> set[int]:
    """Those `ids`, and the ids of the videos that begin within `reach` after the end of one."""
    found, left = set(), 0.0
    for video in videos:
        if left > 0 or video.id in ids:
            found.add(video.id)
        left = reach if video.id in ids else left - length(video)
    return found


def is_timed(video: Video) -> bool:
    """Whether it can be part of a longer run."""
    return video.scene is not None and video.started_at is not None


def _follows(earlier: Video, video: Video) -> bool:
    assert earlier.started_at
    assert video.started_at
    gap = video.started_at - earlier.started_at - timedelta(seconds=earlier.duration_s)
    is_same_camera = (earlier.dataset_id, earlier.scene) == (video.dataset_id, video.scene)
    return is_same_camera and abs(gap) <= TOLERANCE and video.started_at > earlier.started_at
