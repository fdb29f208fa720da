"""Runs the fast pass on one video and stores its arrays, unless they exist already."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from lap_core.datasets.entries import Entry
from lap_core.encoders.image_text import ImageTextEncoder
from lap_core.errors import LapError, UnreadableVideoError
from lap_core.files import atomic
from lap_core.media.content import content_key, has_content, sample_in, sampled_key
from lap_core.progress import SILENT, Progress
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


@contextmanager
def reading_footage(source: Path) -> Iterator[None]:
    """Make an error of the system this one video's, so that work on the others goes on."""
    try:
        yield
    except OSError as error:
        raise UnreadableVideoError(f"Cannot read {source}: {error.strerror}.") from error


@dataclass(frozen=True)
class Analyser:
    root: Path
    encoder: ImageTextEncoder
    every_snippet: bool = False  # embed the picture even while it stands still

    def keys_of_known(self) -> Callable[[Entry], str | None]:
        """A function that gives an entry's key, or None if its sample shows that it is new.

        New footage is hashed when its turn comes, so an archive's first videos do not wait for it.
        """
        known = {sample_in(each.name) for each in content_folder(self.root, "").glob("*")}

        def key_of(entry: Entry) -> str | None:
            source, fps = entry.footage, entry.annotation.fps
            if entry.content_key:
                return entry.content_key
            with reading_footage(source):
                return content_key(source, fps) if sampled_key(source, fps) in known else None

        return key_of

    def stored(self, key: str) -> Content | None:
        """The finished result for this content, if it is whole and as exact as was asked for."""
        return self._stored_in(key, content_folder(self.root, key))

    def builds_on(self, key: str) -> list[str]:
        """The files of the workspace that `analyse` reads."""
        return []

    def _stored_in(self, key: str, folder: Path) -> Content | None:
        precision = self.encoder.compute.precision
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

    def borrow(self, other_root: Path, sources: Iterable[Path]) -> None:
        """Copy what another workspace has computed from the same content."""
        for source in sources:
            with suppress(OSError):  # it has none, or the file's own turn will report the cause
                key = content_key(source)
                shutil.copytree(content_folder(other_root, key), content_folder(self.root, key))

    def analyse(
        self, source: Path, key: str | None, fps: float | None = None, progress: Progress = SILENT
    ) -> Content:
        """Advances `progress` by the frames that it covers."""
        from lap_core.media.footage import open_footage

        with reading_footage(source):
            key = key or content_key(source, fps)
        folder = content_folder(self.root, key)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):  # a copy of this video may be under way elsewhere
            if not (content := self.stored(key)):
                for unfinished in folder.rglob(f".{'?' * 32}.*"):
                    unfinished.unlink()
                self._run(open_footage(source, fps), key, progress)
                content = self.stored(key)
        with reading_footage(source):
            is_unchanged = has_content(source, fps, key)
        if content is None or not is_unchanged:
            (folder / INDEX_FILE).unlink(missing_ok=True)
            raise UnreadableVideoError(
                f"{source} changed while it was read. Add it again when it has been written."
            )
        return content

    def _run(self, footage: Footage, key: str, progress: Progress) -> None:
        from lap_core.encoders.fast_pass import read_snippets

        size = self.encoder.pictures().backend.size
        snippets = read_snippets(footage, size, every_snippet=self.every_snippet)
        self._store(footage, snippets, footage.index, key, "", progress)

    def _store(
        self,
        footage: Footage,
        snippets: Iterable[Snippet],
        index: Callable[[], FrameIndex],
        key: str,
        subfolder: str,
        progress: Progress,
    ) -> None:
        """`index` is called after the last snippet."""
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
