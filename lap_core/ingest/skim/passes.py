"""The two passes of a skim over one video: its keyframes, and then a few stretches in full."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lap_core.errors import LapError, UnreadableVideoError
from lap_core.fingerprints import fingerprint
from lap_core.ingest.array_store import ArrayStore
from lap_core.ingest.readings import FULL_PASS
from lap_core.ingest.skim.choices import Ranges
from lap_core.media.index import FrameIndex
from lap_core.progress import Progress
from lap_core.timeline import SNIPPET_FRAMES
from lap_core.workspace.arrays import map_rows, write_rows
from lap_core.workspace.recognition import Content
from lap_core.workspace.timelines import INDEX_FILE, THUMBNAILS_FILE, content_folder, load_index

if TYPE_CHECKING:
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
        from lap_core.encoders.fast_pass import skim_snippets

        index = footage.survey()
        if (
            not index
            or index.clock.duration_s < _SHORTEST_S
            or _contradicts_scan(store, index, key)
        ):
            return FULL_PASS.run(store, footage, key, progress)
        snippets = skim_snippets(footage, index, store.encoder.pictures().backend.size)
        return store.write(footage, snippets, lambda: index, key, _SKIM_FOLDER, progress)


@dataclass(frozen=True)
class CloserLook:
    """Puts the fast pass's rows in place of a skim's, in separate ranges of whole snippets."""

    ranges: Ranges

    def stored(self, store: ArrayStore, key: str) -> Content | None:
        return _partly_seen(store, key, self._folder, self.ranges)

    def builds_on(self, store: ArrayStore, key: str) -> list[str]:
        folder = content_folder(Path(), key)
        shared = [(folder / name).as_posix() for name in (INDEX_FILE, THUMBNAILS_FILE)]
        return [*shared, *(stream.file for stream in _skimmed(store, key).streams.values())]

    @property
    def _folder(self) -> str:
        return f"{_SKIM_FOLDER}-{fingerprint(self.ranges)}"

    def run(self, store: ArrayStore, footage: Footage, key: str, progress: Progress) -> None:
        from lap_core.encoders.fast_pass import embed_snippets, read_snippets

        skimmed = _skimmed(store, key).streams
        files = [store.root / skimmed[name].file for name in ("visual", "motion")]
        visual, motion = (np.array(map_rows(file)) for file in files)
        index, embedder = load_index(store.root, key), store.encoder.pictures()
        for start, end in self.ranges:
            frames = (frame for _, frame in islice(footage.read(index, start), end - start))
            snippets = read_snippets(footage, embedder.backend.size, frames=frames)
            found = embed_snippets(snippets, embedder)
            for row, (snippet, embedding) in enumerate(found, start // SNIPPET_FRAMES):
                visual[row], motion[row] = embedding, snippet.motion
                progress.advance(SNIPPET_FRAMES)
        for file, rows in zip(files, (visual, motion), strict=True):
            with write_rows(content_folder(store.root, key) / self._folder / file.name) as writer:
                writer.extend(rows)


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
