"""Runs the fast pass on one video and stores its arrays, unless they exist already."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from lap_core.datasets.entries import Entry
from lap_core.encoders.image_text import ImageTextEncoder
from lap_core.errors import UnreadableVideoError
from lap_core.ingest.array_store import ArrayStore, Sampling
from lap_core.ingest.readings import FULL_PASS, Reading
from lap_core.media.content import content_key, has_content, sample_in, sampled_key
from lap_core.progress import SILENT, Progress
from lap_core.workspace.recognition import Content
from lap_core.workspace.timelines import (
    INDEX_FILE,
    content_folder,
)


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
    sampling: Sampling = Sampling.SECONDS
    reading: Reading = FULL_PASS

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

    @property
    def store(self) -> ArrayStore:
        return ArrayStore(self.root, self.encoder, self.sampling)

    def stored(self, key: str) -> Content | None:
        return self.reading.stored(self.store, key)

    def borrow(self, other_root: Path, sources: Iterable[Path]) -> None:
        """Copy what another workspace has computed from the same content."""
        for source in sources:
            with suppress(OSError):  # it has none, or the file's own turn will report the cause
                key = content_key(source)
                shutil.copytree(content_folder(other_root, key), content_folder(self.root, key))

    def analyse(
        self, source: Path, key: str | None, fps: float | None = None, progress: Progress = SILENT
    ) -> Content:
        """Analyse one video unless that has been done, and advance `progress` by its frames."""
        from lap_core.media.footage import open_footage

        with reading_footage(source):
            key = key or content_key(source, fps)
        folder = content_folder(self.root, key)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):  # a copy of this video may be under way elsewhere
            if not (content := self.stored(key)):
                for unfinished in folder.rglob(f".{'?' * 32}.*"):
                    unfinished.unlink()
                self.reading.run(self.store, open_footage(source, fps), key, progress)
                content = self.stored(key)
        with reading_footage(source):
            is_unchanged = has_content(source, fps, key)
        if content is None or not is_unchanged:
            (folder / INDEX_FILE).unlink(missing_ok=True)
            raise UnreadableVideoError(
                f"{source} changed while it was read. Add it again when it has been written."
            )
        return content
