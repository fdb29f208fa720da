"""How much of a video the fast pass reads. `skim.passes` has the ways that read only a part."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from lap_core.ingest.array_store import ArrayStore, Sampling
from lap_core.progress import Progress
from lap_core.workspace.recognition import Content

if TYPE_CHECKING:
    from lap_core.encoders.embedding import Row
    from lap_core.media.footage import Footage


class Reading(Protocol):
    def stored(self, store: ArrayStore, key: str) -> Content | None:
        """Find a finished result for this content that is as good as this reading's, or better."""

    def builds_on(self, store: ArrayStore, key: str) -> list[str]:
        """List the workspace's files that `run` reads, so that they can be sent to a cluster."""

    def run(self, store: ArrayStore, footage: Footage, key: str, progress: Progress) -> None: ...


@dataclass(frozen=True)
class FullPass:
    """Decodes every frame."""

    def stored(self, store: ArrayStore, key: str) -> Content | None:
        return store.find(key)

    def builds_on(self, store: ArrayStore, key: str) -> list[str]:
        return []

    def run(self, store: ArrayStore, footage: Footage, key: str, progress: Progress) -> None:
        from lap_core.encoders.fast_pass import embed_seconds, read_seconds
        from lap_core.encoders.snippet_pass import embed_snippets, read_snippets
        from lap_core.media.footage import with_times
        from lap_core.media.thumbnails import ThumbnailSheet

        embedder, thumbnails = store.encoder.pictures(), ThumbnailSheet(footage.geometry)
        frames, size = thumbnails.watching(footage.scan()), embedder.backend.size
        if store.sampling == Sampling.SECONDS:
            seconds = read_seconds(footage.geometry, with_times(footage, frames), size)
            rows = embed_seconds(seconds, embedder)
        else:
            is_every = store.sampling == Sampling.EVERY_SNIPPET
            snippets = read_snippets(footage.geometry, frames, size, every_snippet=is_every)
            rows = embed_snippets(snippets, embedder)

        def and_overview() -> Iterator[Row]:  # so that the rows, which finish a video, appear last
            yield from reported(rows, progress)
            store.write_overview(key, footage.index(), thumbnails)

        store.write(and_overview(), key)


def reported(rows: Iterable[Row], progress: Progress) -> Iterator[Row]:
    for row in rows:
        progress.advance(row.frames)
        yield row


FULL_PASS = FullPass()
