"""How much of a video the fast pass reads. `skim.passes` has the ways that read only a part."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from lap_core.ingest.array_store import ArrayStore
from lap_core.progress import Progress
from lap_core.workspace.recognition import Content

if TYPE_CHECKING:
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
        from lap_core.encoders.fast_pass import read_snippets

        size = store.encoder.pictures().backend.size
        snippets = read_snippets(footage, size, every_snippet=store.every_snippet)
        store.write(footage, snippets, footage.index, key, "", progress)


FULL_PASS = FullPass()
