"""Groups videos into runs: a camera's recordings that follow one another without a gap."""

from collections.abc import Callable, Collection, Iterable
from datetime import timedelta
from itertools import groupby

from lap_core.timeline import SNIPPET_FRAMES
from lap_core.workspace.records import Video

# Recorders name their files to the second, and may lose a moment between two.
TOLERANCE = timedelta(seconds=2)


def by_camera(videos: Iterable[Video]) -> list[list[Video]]:
    """Each camera's videos in order of time. One without a camera or a start is by itself."""
    videos = list(videos)
    timed = sorted(
        filter(is_timed, videos), key=lambda v: (v.dataset_id, v.scene, v.started_at, v.id)
    )
    cameras = groupby(timed, key=lambda video: (video.dataset_id, video.scene))
    return [[video] for video in videos if not is_timed(video)] + [list(c) for _, c in cameras]


def runs_of(videos: Iterable[Video]) -> list[list[Video]]:
    """Group videos into runs, in order of time."""
    runs: list[list[Video]] = []
    for first, *others in by_camera(videos):
        runs.append([first])
        for video in others:
            if follows(runs[-1][-1], video):
                runs[-1].append(video)
            else:
                runs.append([video])
    return runs


def fewest_rows(video: Video) -> float:
    """How many rows a video has at least, whether they are seconds or snippets."""
    return max(1, min(video.duration_s - 0.5, video.frames / SNIPPET_FRAMES))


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


def follows(earlier: Video, video: Video) -> bool:
    """Whether a video goes on where an earlier one of its camera ends."""
    assert earlier.started_at
    assert video.started_at
    gap = video.started_at - earlier.started_at - timedelta(seconds=earlier.duration_s)
    return abs(gap) <= TOLERANCE and video.started_at > earlier.started_at
