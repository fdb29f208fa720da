"""Any frame or stretch of a video on demand, in a form that browsers show."""

import os
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from lap_core.files import atomic
from lap_core.media.encode import encode_fragment, encode_jpeg
from lap_core.media.footage import Footage
from lap_core.media.index import FrameIndex
from lap_core.media.pictures import Frame, Picture, Scaler

_FRAGMENT_S = 1.0
_FRAGMENT_SIDE = 1280
_STILL_SIDE = 320


def frames_per_fragment(index: FrameIndex) -> int:
    return int(np.clip(round(_FRAGMENT_S / np.median(np.diff(index.seconds))), 4, 120))


class Player:
    """Converts one video piece by piece. Its decoder stays open, so playing on needs no seek."""

    def __init__(self, footage: Footage, index: FrameIndex) -> None:
        self._footage = footage
        self._index = index
        self._lock = threading.Lock()
        self._frames: Generator[tuple[int, Frame]] | None = None
        self._next_frame = 0
        self.fragment_frames = frames_per_fragment(index)
        self.fragment_count = -(-len(index.packets) // self.fragment_frames)

    def fragment(self, number: int) -> bytes:
        """MP4 of the frames from `number * fragment_frames` on, timed from zero."""
        start = number * self.fragment_frames
        end = min(start + self.fragment_frames, len(self._index.packets))
        edges_s = self._index.seconds[start : end + 1] - self._index.seconds[start]
        with self._lock:
            pictures = self._pictures(start, end)
            timed = zip(pictures, edges_s[:-1], edges_s[1:], strict=True)
            return encode_fragment(timed, edges_s[-1])

    def still(self, frame_number: int) -> bytes:
        """One frame as a small JPEG."""
        geometry = self._footage.geometry
        _, frame = next(self._footage.read(self._index, frame_number))
        return encode_jpeg(Scaler(geometry, geometry.fit(_STILL_SIDE))(frame))

    def _pictures(self, start: int, end: int) -> Iterator[Picture]:
        """Exactly one picture per frame: one that no longer decodes is replaced by the next."""
        geometry = self._footage.geometry
        width, height = geometry.fit(_FRAGMENT_SIDE)
        scale = Scaler(geometry, (width, height))
        frames = self._frames
        if frames is None or self._next_frame != start:
            frames = self._footage.read(self._index, start)
        self._frames = None  # a failure halfway must not leave a decoder at an unknown place
        picture = np.zeros((height, width, 3), np.uint8)
        wanted = start
        for number, frame in chain(frames, [(end - 1, None)]):
            picture = picture if frame is None else scale(frame)
            for _ in range(wanted, min(number + 1, end)):
                yield picture
            wanted = max(wanted, number + 1)
            if wanted >= end:
                break
        self._frames, self._next_frame = frames, wanted


class FragmentCache:
    """Converted pieces on disk. Past the cap, those unused for longest go first."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes

    def fetch(self, content_key: str, player: Player, number: int) -> bytes:
        path = self._folder / f"{content_key}-{number}.mp4"
        with suppress(FileNotFoundError):
            data = path.read_bytes()
            os.utime(path)
            return data
        data = player.fragment(number)
        with suppress(OSError), atomic(path) as partial:  # a full disk must not stop playback
            partial.write_bytes(data)
        self._evict()
        return data

    def _evict(self) -> None:
        with suppress(FileNotFoundError):  # another request is evicting too
            stats = {path: path.stat() for path in self._folder.glob("[!.]*.mp4")}
            excess = sum(stat.st_size for stat in stats.values()) - self._max_bytes
            for path in sorted(stats, key=lambda path: stats[path].st_mtime_ns):
                if excess <= 0:
                    break
                path.unlink()
                excess -= stats[path].st_size
