"""A stable train/test split for labelled videos that have none."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from lap_core.datasets.annotation import TEST, TRAIN

_TEST_SHARE = 0.25


class Member(NamedTuple):
    path: str
    is_normal: bool
    scene: str | None
    split: str | None


def assign_splits(videos: Sequence[Member], watched: Collection[str] = ()) -> list[str]:
    """A split for each video; one that is already set never changes.

    A scene's videos stay together, unless that would leave a split without normal or abnormal ones.
    Normal videos alone can test nothing, so they all train. Each `watched` scene, which has
    unlabelled footage to score, keeps a normal video to be calibrated on.
    """
    if all(video.is_normal for video in videos):
        return [video.split or TRAIN for video in videos]
    normal = [video for video in videos if video.is_normal and video.scene in watched]
    provided = {video.scene for video in normal if video.split == TRAIN}
    free = (v for v in normal if not v.split and v.scene not in provided)
    kept = set({v.scene: v.path for v in sorted(free, key=lambda v: v.path)}.values())
    videos = [video._replace(split=TRAIN) if video.path in kept else video for video in videos]
    by_scene = _assign(videos, lambda video: video.scene or video.path)
    by_video = _assign(videos, lambda video: video.path)

    def coverage(splits: list[str]) -> int:
        return len({(video.is_normal, split) for video, split in zip(videos, splits, strict=True)})

    return max(by_scene, by_video, key=coverage)


def _assign(videos: Sequence[Member], group_of: Callable[[Member], str]) -> list[str]:
    groups: dict[str, list[Member]] = defaultdict(list)
    for video in videos:
        groups[group_of(video)].append(video)
    totals = Counter(video.is_normal for video in videos)
    in_test: Counter[bool] = Counter()
    split_of: dict[str, str] = {}
    for name in sorted(groups, key=lambda name: hashlib.sha256(name.encode()).digest()):
        members = groups[name]
        sizes = Counter(video.is_normal for video in members)
        is_needed = any(in_test[kind] < _TEST_SHARE * totals[kind] for kind in sizes)
        fits = all(in_test[kind] + size <= totals[kind] / 2 for kind, size in sizes.items())
        given = max((video.split for video in members if video.split), default=None)  # train wins
        split_of[name] = given or (TEST if is_needed and fits else TRAIN)
        in_test.update(each.is_normal for each in members if (each.split or split_of[name]) == TEST)
    return [video.split or split_of[group_of(video)] for video in videos]
