"""Writes the fast pass's arrays for one encoder, and finds them again by a video's content."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from lap_core.encoders.image_text import ImageTextEncoder
from lap_core.errors import LapError
from lap_core.files import atomic
from lap_core.workspace.arrays import map_rows, write_rows
from lap_core.workspace.recognition import Content
from lap_core.workspace.records import Origin, Stream
from lap_core.workspace.timelines import (
    INDEX_FILE,
    SECONDS_FILE,
    THUMBNAILS_FILE,
    content_folder,
    load_index,
    load_stream,
    seconds_file,
)

if TYPE_CHECKING:
    from lap_core.encoders.embedding import Row
    from lap_core.media.index import FrameIndex
    from lap_core.media.thumbnails import ThumbnailSheet

_NO_BOX = (np.nan,) * 4


class Sampling(StrEnum):
    """How footage is cut into rows. The values end the names of stored files."""

    SECONDS = "seconds"
    SNIPPETS = "new"  # a picture is embedded only if it is new
    EVERY_SNIPPET = "all"

    @classmethod
    def chosen(cls, *, every_snippet: bool) -> Sampling:
        return cls.EVERY_SNIPPET if every_snippet else cls.SECONDS


class _Method(NamedTuple):
    visual: str
    motion: str
    motion_file: str


WHOLE_FRAMES = "each second's frame, bicubic"
# Model files name the preprocessing that they need in these words.
METHODS = {
    Sampling.SECONDS: _Method(
        "each second's frame and close-up, bicubic",
        "five frames a second, grey, 128 × 96",
        "motion-2.npy",
    ),
    Sampling.SNIPPETS: _Method(
        "the middle frame, bicubic", "every fourth frame, grey, 128 × 96", "motion-1.npy"
    ),
}


@dataclass(frozen=True)
class ArrayStore:
    root: Path
    encoder: ImageTextEncoder
    sampling: Sampling

    @property
    def _rows(self) -> Literal["seconds", "snippets"]:
        return "seconds" if self.sampling == Sampling.SECONDS else "snippets"

    @property
    def _method(self) -> _Method:
        return METHODS[Sampling.SECONDS if self._rows == "seconds" else Sampling.SNIPPETS]

    def find(self, key: str, subfolder: str = "") -> Content | None:
        """The finished result for this content, if it is whole and as exact as was asked for."""
        folder, method = content_folder(self.root, key) / subfolder, self._method
        precision = self.encoder.compute.precision.replace("auto", "*")
        also = [Sampling.EVERY_SNIPPET] if self.sampling == Sampling.SNIPPETS else []
        names = (self._visual_name(precision, each) for each in (self.sampling, *also))
        visual = min((path for name in names for path in folder.glob(name)), default=None)
        if visual is None or not (content_folder(self.root, key) / THUMBNAILS_FILE).exists():
            return None
        *_, made_in, sampling = visual.stem.split("-")
        streams = {
            "visual": Stream(
                file=visual.relative_to(self.root).as_posix(),
                origin=Origin.FOOTAGE,
                model=self.encoder.checkpoint.name,
                revision=self.encoder.checkpoint.revision,
                preprocessing=method.visual,
                precision=made_in,
                rows=self._rows,
                every_snippet=sampling == Sampling.EVERY_SNIPPET,
            ),
            "motion": Stream(
                file=(folder / method.motion_file).relative_to(self.root).as_posix(),
                origin=Origin.FOOTAGE,
                model="DIS optical flow",
                revision="1",
                preprocessing=method.motion,
                rows=self._rows,
            ),
        }
        if self.sampling == Sampling.SECONDS:
            file = _frame_file(visual).relative_to(self.root).as_posix()
            streams["whole_frame"] = replace(
                streams["visual"], file=file, preprocessing=WHOLE_FRAMES
            )
        try:
            index = load_index(self.root, key)
            for stream in streams.values():
                load_stream(self.root, stream, index.clock)
        except LapError:
            return None
        clock = index.clock
        return Content(key, clock.frame_count, clock.duration_s, index.info.damage, streams)

    def read(self, content: Content) -> Iterator[Row]:
        """The rows of content that was read by the second, as `write` got them."""
        from lap_core.encoders.embedding import Row

        files = [content.streams[name].file for name in ("visual", "motion", "whole_frame")]
        files.append(seconds_file(content.streams["visual"]))
        arrays = (map_rows(self.root / file) for file in files)
        for embedding, speeds, whole, second in zip(*arrays, strict=True):
            yield Row(int(second[0]), embedding, speeds, tuple(second[1:]), whole)

    def write(self, rows: Iterable[Row], key: str, subfolder: str = "") -> None:
        """Store a video's rows as they come."""
        folder, seconds = content_folder(self.root, key) / subfolder, array("f")
        name = self._visual_name(self.encoder.pictures().backend.precision, self.sampling)
        by_second = self.sampling == Sampling.SECONDS
        with (
            write_rows(folder / name) as visual,
            write_rows(folder / self._method.motion_file) as motion,
            write_rows(_frame_file(folder / name)) if by_second else nullcontext() as wholes,
        ):
            for row in rows:
                visual.append(row.embedding)
                motion.append(row.motion)
                if wholes and row.whole is not None:
                    wholes.append(row.whole)
                    seconds.extend((row.frames, *(row.box or _NO_BOX)))
            if by_second:
                with atomic(folder / SECONDS_FILE) as partial:
                    np.save(partial, np.reshape(seconds, (-1, 5)))

    def write_overview(self, key: str, index: FrameIndex, thumbnails: ThumbnailSheet) -> None:
        """Store what any reading of a video gives, whatever the encoder."""
        folder = content_folder(self.root, key)
        index.save(folder / INDEX_FILE)
        with atomic(folder / THUMBNAILS_FILE) as partial:
            partial.write_bytes(thumbnails.jpeg())

    def _visual_name(self, precision: str, sampling: Sampling) -> str:
        return f"visual-{self.encoder.checkpoint.revision}-{precision}-{sampling}.npy"


def _frame_file(visual: Path) -> Path:
    return visual.with_name(visual.name.replace("visual", "whole_frame", 1))
