"""Writes the fast pass's arrays for one encoder, and finds them again by a video's content."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lap_core.encoders.image_text import ImageTextEncoder
from lap_core.errors import LapError
from lap_core.files import atomic
from lap_core.progress import Progress
from lap_core.timeline import SNIPPET_FRAMES
from lap_core.workspace.arrays import write_rows
from lap_core.workspace.recognition import Content
from lap_core.workspace.records import Origin, Stream
from lap_core.workspace.timelines import (
    INDEX_FILE,
    THUMBNAILS_FILE,
    content_folder,
    load_index,
    load_stream,
)

if TYPE_CHECKING:
    from lap_core.encoders.fast_pass import Snippet
    from lap_core.media.footage import Footage
    from lap_core.media.index import FrameIndex

_MOTION_FILE = "motion-1.npy"


@dataclass(frozen=True)
class ArrayStore:
    root: Path
    encoder: ImageTextEncoder
    every_snippet: bool

    def find(self, key: str, subfolder: str = "") -> Content | None:
        """The finished result for this content, if it is whole and as exact as was asked for."""
        folder, precision = (
            content_folder(self.root, key) / subfolder,
            self.encoder.compute.precision,
        )
        wanted = self._visual_name(
            "*" if precision == "auto" else precision, "all" if self.every_snippet else "*"
        )
        visual = min(folder.glob(wanted), default=None)
        if visual is None or not (content_folder(self.root, key) / THUMBNAILS_FILE).exists():
            return None
        *_, made_in, coverage = visual.stem.split("-")
        streams = {
            "visual": Stream(
                file=visual.relative_to(self.root).as_posix(),
                origin=Origin.FOOTAGE,
                model=self.encoder.checkpoint.name,
                revision=self.encoder.checkpoint.revision,
                preprocessing="the middle frame, bicubic",
                precision=made_in,
                every_snippet=coverage == "all",
            ),
            "motion": Stream(
                file=(folder / _MOTION_FILE).relative_to(self.root).as_posix(),
                origin=Origin.FOOTAGE,
                model="DIS optical flow",
                revision="1",
                preprocessing="every fourth frame, grey, 128 × 96",
            ),
        }
        try:
            index = load_index(self.root, key)
            for stream in streams.values():
                load_stream(self.root, stream, index.clock)
        except LapError:
            return None
        clock = index.clock
        return Content(key, clock.frame_count, clock.duration_s, index.info.damage, streams)

    def write(
        self,
        footage: Footage,
        snippets: Iterable[Snippet],
        index: Callable[[], FrameIndex],
        key: str,
        subfolder: str,
        progress: Progress,
    ) -> None:
        """Embed the snippets and store all that they give. `index` is called after the last."""
        from lap_core.encoders.fast_pass import embed_snippets
        from lap_core.media.thumbnails import ThumbnailSheet

        embedder, thumbnails = self.encoder.pictures(), ThumbnailSheet(footage.geometry)
        folder = content_folder(self.root, key)
        name = self._visual_name(embedder.backend.precision, "all" if self.every_snippet else "new")
        with (
            write_rows(folder / subfolder / name) as visual,
            write_rows(folder / subfolder / _MOTION_FILE) as motion,
        ):
            for snippet, embedding in embed_snippets(snippets, embedder):
                visual.append(embedding)
                motion.append(snippet.motion)
                thumbnails.add(snippet.whole)
                progress.advance(SNIPPET_FRAMES)
            index().save(folder / INDEX_FILE)
            with atomic(folder / THUMBNAILS_FILE) as partial:
                partial.write_bytes(thumbnails.jpeg())

    def _visual_name(self, precision: str, coverage: str) -> str:
        return f"visual-{self.encoder.checkpoint.revision}-{precision}-{coverage}.npy"
