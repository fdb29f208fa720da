"""The two passes of a skim over one video: its keyframes, and then a few stretches in full."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lap_core.errors import LapError, UnreadableVideoError
from lap_core.fingerprints import fingerprint
from lap_core.ingest.array_store import ArrayStore
from lap_core.ingest.readings import FULL_PASS, reported
from lap_core.ingest.skim.choices import Ranges
from lap_core.media.index import FrameIndex
from lap_core.progress import Progress
from lap_core.timeline import SKIM_GAP_S
from lap_core.workspace.recognition import Content
from lap_core.workspace.timelines import (
    INDEX_FILE,
    THUMBNAILS_FILE,
    content_folder,
    load_index,
    seconds_file,
)

if TYPE_CHECKING:
    from lap_core.encoders.embedding import Row
    from lap_core.media.footage import Footage

_SKIM_FOLDER = "skim"
_SHORTEST_S = 30  # a closer look would cover most of a shorter video


@dataclass(frozen=True)
class Skim:
    """Reads a few keyframes, unless that would save nothing or miscount the frames."""

    def stored(self, store: ArrayStore, key: str) -> Content | None:
        return store.find(key) or _partly_seen(store, key, _SKIM_FOLDER, ())

    def builds_on(self, store: ArrayStore, key: str) -> list[str]:
        return []

    def run(self, store: ArrayStore, footage: Footage, key: str, progress: Progress) -> None:
        from lap_core.encoders.fast_pass import embed_seconds, skim_seconds
        from lap_core.media.thumbnails import ThumbnailSheet

        index = footage.survey()
        if (
            not index
            or index.clock.duration_s < _SHORTEST_S
            or _contradicts_scan(store, index, key)
        ):
            return FULL_PASS.run(store, footage, key, progress)
        embedder, seconds = store.encoder.pictures(), index.clock.by_second()
        thumbnails = ThumbnailSheet(footage.geometry)
        decoded = footage.keyframes(index, index.sparse_keyframes(SKIM_GAP_S))
        keyframes = thumbnails.watching_keyframes(decoded, seconds.frame_count)
        seen = skim_seconds(footage.geometry, keyframes, seconds, embedder.backend.size)

        def by_second() -> Iterator[Row]:
            lengths = iter(seconds.lengths.tolist())
            for row in reported(embed_seconds(seen, embedder), progress):
                left = row.frames
                while left:
                    yield replace(row, frames=(frames := next(lengths)))
                    left -= frames
            store.write_overview(key, index, thumbnails)

        return store.write(by_second(), key, _SKIM_FOLDER)


@dataclass(frozen=True)
class CloserLook:
    """Puts the fast pass's rows in place of a skim's, in separate ranges of whole seconds."""

    ranges: Ranges

    def stored(self, store: ArrayStore, key: str) -> Content | None:
        return _partly_seen(store, key, self._folder, self.ranges)

    def builds_on(self, store: ArrayStore, key: str) -> list[str]:
        folder = content_folder(Path(), key)
        shared = [(folder / name).as_posix() for name in (INDEX_FILE, THUMBNAILS_FILE)]
        streams = _skimmed(store, key).streams
        return [*shared, seconds_file(streams["visual"]), *(each.file for each in streams.values())]

    @property
    def _folder(self) -> str:
        return f"{_SKIM_FOLDER}-{fingerprint(self.ranges)}"

    def run(self, store: ArrayStore, footage: Footage, key: str, progress: Progress) -> None:
        from lap_core.encoders.fast_pass import embed_seconds, read_seconds

        index, embedder = load_index(store.root, key), store.encoder.pictures()
        seconds = index.clock.by_second()
        closer: dict[int, Row] = {}
        for start, end in self.ranges:
            frames = islice(footage.read(index, start), end - start)
            timed = ((float(index.seconds[number]), frame) for number, frame in frames)
            seen = read_seconds(footage.geometry, timed, embedder.backend.size)
            rows = reported(embed_seconds(seen, embedder), progress)
            closer.update(enumerate(rows, int(seconds.index_of(start))))
        skimmed = enumerate(store.read(_skimmed(store, key)))
        merged = (replace(closer.get(number, row), frames=row.frames) for number, row in skimmed)
        store.write(merged, key, self._folder)


def _partly_seen(store: ArrayStore, key: str, subfolder: str, seen: Ranges) -> Content | None:
    if not (content := store.find(key, subfolder)):
        return None
    edges = np.concatenate([[0], *seen, [content.frames]]).reshape(-1, 2)
    visual = replace(content.streams["visual"], skimmed=edges[edges[:, 0] < edges[:, 1]].tolist())
    return replace(content, streams=content.streams | {"visual": visual})


def _skimmed(store: ArrayStore, key: str) -> Content:
    if content := Skim().stored(store, key):
        return content
    raise UnreadableVideoError("A video changed after it was skimmed. Add it again.")


def _contradicts_scan(store: ArrayStore, index: FrameIndex, key: str) -> bool:
    """An index from a full pass with another encoder is surer, and other videos rely on it."""
    with suppress(LapError):
        return len(load_index(store.root, key).packets) != len(index.packets)
    return False
