"""Recognises, among a dataset's videos, the one that a file or its features belong to."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from lap_core.datasets.entries import Entry
from lap_core.datasets.names import NameIndex
from lap_core.media.content import has_content, sample_in, sampled_key
from lap_core.workspace.folder import is_upload
from lap_core.workspace.records import Captions, Stream, Video
from lap_core.workspace.sources import has_its_source


@dataclass(frozen=True)
class Content:
    """What is in a video, and the streams made from it."""

    key: str
    frames: int
    duration_s: float
    damage: str | None
    streams: dict[str, Stream]
    captions: Captions | None = None
    fps: float | None = None


class KnownVideos:
    """A dataset's videos as an add found them, indexed so that namesakes do not slow it down."""

    def __init__(self, root: Path, videos: Iterable[Video]) -> None:
        self._root = root
        self._by_path: dict[str, dict[str, Video]] = defaultdict(dict)  # each by stem first
        # By stem, frame rate and sample of the content, and then by path.
        self._alike: dict[str, dict[float | None, dict[str, dict[str, Video]]]] = {}
        for video in videos:
            self._by_path[video.stem][video.path] = video
            if video.source:
                by_sample = self._alike.setdefault(video.stem, {}).setdefault(video.fps, {})
                by_sample.setdefault(sample_in(video.content_key), {})[video.path] = video
        self._indexes: dict[tuple[str, bool], NameIndex] = {}

    def joined_by(self, entry: Entry) -> Video | None:
        """The video that an entry without footage adds its features, captions or labels to."""
        return self._named_by(entry, only_waiting=False)

    def take_waiting(self, entry: Entry) -> Video | None:
        """The video whose features came before this footage. None is given out twice."""
        video = self._named_by(entry, only_waiting=True)
        return self._by_path[entry.stem].pop(video.path) if video else None

    def take_moved(self, entry: Entry, content: Content) -> Video | None:
        """The video whose footage has moved to this file, or has been uploaded once more."""
        source = entry.footage
        for fps, by_sample in self._alike.get(entry.stem, {}).items():
            is_same_rate = fps == content.fps  # the rate is a part of the key
            sample = sample_in(content.key) if is_same_rate else sampled_key(source, fps)
            alike = by_sample.get(sample, {})
            for path in chain([entry.path] if entry.path in alike else [], list(alike)):
                if not (video := alike.get(path)):
                    continue
                if not is_upload(self._root, source) and has_its_source(self._root, video):
                    del alike[path]  # it is where it was, so nobody need ask again
                elif is_same_footage(video, source, content):
                    return alike.pop(path)
        return None

    def _named_by(self, entry: Entry, *, only_waiting: bool) -> Video | None:
        namesakes = self._by_path[entry.stem]
        if (key := (entry.stem, only_waiting)) not in self._indexes:
            paths = (path for path, v in namesakes.items() if not (only_waiting and v.source))
            self._indexes[key] = NameIndex(paths)
        matches = self._indexes[key].find(entry.path)
        return namesakes.get(matches[0]) if len(matches) == 1 else None


def is_same_footage(video: Video, source: Path, content: Content) -> bool:
    if video.content_key == content.key:
        return True
    # A key also differs if it is for another frame rate, or is only a sample.
    may_fit = video.fps != content.fps or video.content_key == sample_in(content.key)
    is_as_long = video.frames == content.frames
    return may_fit and is_as_long and has_content(source, video.fps, video.content_key)
