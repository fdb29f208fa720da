"""Checks and stores the features and captions that come with a video."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lap_core.datasets.entries import Entry
from lap_core.datasets.features import fits_snippets
from lap_core.datasets.held_values import check_within, read_captions
from lap_core.errors import DamagedError, LapError
from lap_core.fingerprints import fingerprint
from lap_core.media.formats import MAX_FRAMES
from lap_core.timeline import SNIPPET_FRAMES, Array
from lap_core.workspace.arrays import as_npy, store
from lap_core.workspace.recognition import Content
from lap_core.workspace.records import Captions, Origin, Stream, Video
from lap_core.workspace.timelines import store_captions, stored_rows

UNNAMED = "an unnamed encoder"
_DEFAULT_FPS = 30.0


class Importer:
    """Holds each stream of a dataset to one encoder and one width."""

    def __init__(self, root: Path, videos: list[Video], entries: list[Entry]) -> None:
        self._root = root
        self._kinds: dict[str, tuple[str, int]] = {}
        for video in videos:
            for name, stream in video.streams.items():
                if name not in self._kinds:
                    with suppress(DamagedError):  # importing it again is the remedy
                        self._kinds[name] = stream.model, stored_rows(root, stream).shape[1]
        for name in {name for entry in entries for name in entry.features} - self._kinds.keys():
            self._kinds[name] = _usual_kind(name, entries)

    def content(self, entry: Entry, footage: Content | None) -> Content:
        """Check and store an entry's features and captions.

        `footage` is what is known from the video's own frames, if it has any.
        """
        frames = footage.frames if footage else entry.annotation.frames
        arrays = {name: files.read(frames) for name, files in entry.features.items()}
        captions = read_captions(entry.captions) if entry.captions else None
        frames = frames or _estimate_frames(entry, arrays, captions)
        if not footage and frames > MAX_FRAMES:
            raise LapError(
                f"{entry.path} would have {frames:,} frames, and the limit without footage is "
                f"{MAX_FRAMES:,}. Correct its 'frames' or its captions' keys, or split it."
            )
        streams = {name: self._stream(entry, name, rows, frames) for name, rows in arrays.items()}
        stored = None
        if captions and entry.captions:
            check_within(list(captions), frames, entry.captions)
            stored = Captions(file=store_captions(self._root, captions), captioner=None)
        if footage:
            if clash := streams.keys() & footage.streams.keys():
                raise LapError(
                    f"{entry.path} has footage, from which the stream '{min(clash)}' is computed. "
                    "Give the imported stream another name."
                )
            return replace(footage, streams=footage.streams | streams, captions=stored)
        files = [stream.file for _, stream in sorted(streams.items())]
        key = fingerprint(files[:1] or (stored and stored.file) or entry.path, frames)
        fps = entry.annotation.fps or _DEFAULT_FPS
        return Content(key, frames, frames / fps, None, streams, stored, fps)

    def _stream(self, entry: Entry, name: str, values: Array, frames: int) -> Stream:
        files = entry.features[name]
        kind = files.encoder or UNNAMED, values.shape[1]
        if kind != self._kinds[name]:
            encoder, width = self._kinds[name]
            raise LapError(
                f"{files.files[0]} is {kind[1]} wide, from {kind[0]}, but the stream '{name}' is "
                f"{width} wide, from {encoder}. Extract it again, or import it as another stream."
            )
        if files.rows == "snippets" and not fits_snippets(len(values), frames):
            raise LapError(
                f"{files.files[0]} has {len(values)} rows, but {frames} frames make "
                f"{-(-frames // SNIPPET_FRAMES)} snippets. If the rows are equal segments, write "
                '{"rows": "segments"} in stream.json.'
            )
        file = store(self._root, "features", as_npy(values), ".npy")
        return Stream(file, Origin.IMPORT, kind[0], "", preprocessing=files.rows, rows=files.rows)


def _usual_kind(name: str, entries: list[Entry]) -> tuple[str, int]:
    """By majority of the first few, so that one wrong file does not condemn the others."""
    kinds = []
    for files in [entry.features[name] for entry in entries if name in entry.features][:9]:
        try:
            kinds.append((files.encoder or UNNAMED, files.read().shape[1]))
        except LapError:
            continue  # it is reported when its turn comes
    return max(kinds, key=kinds.count, default=(UNNAMED, 0))


def _estimate_frames(
    entry: Entry, arrays: Mapping[str, Array], captions: Mapping[int, str] | None
) -> int:
    snippets = [
        len(rows) for name, rows in arrays.items() if entry.features[name].rows == "snippets"
    ]
    if snippets:
        return SNIPPET_FRAMES * min(snippets)
    if entry.annotation.events or not (arrays or captions):
        raise LapError(
            f"{entry.path} has no footage, so its length is unknown. Give it in the column "
            "'frames' of labels.csv."
        )
    return max(
        SNIPPET_FRAMES * max(map(len, arrays.values()), default=0),
        max(captions or [0]) + SNIPPET_FRAMES,
    )
