"""The encoder that puts pictures and sentences in one space. It loads only what a call needs."""

import os
import platform
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import TYPE_CHECKING, Protocol

import numpy as np

from lap_core.encoders.checkpoints import Checkpoint, locate
from lap_core.encoders.compute import Compute
from lap_core.encoders.vectors import cached_embeddings, unit
from lap_core.errors import LapError
from lap_core.files import cache_dir
from lap_core.progress import SILENT, Progress
from lap_core.timeline import Array

if TYPE_CHECKING:
    from lap_core.encoders.towers import Towers

DEFAULT_ENCODER = "google/siglip-base-patch16-224"


class Backend(Protocol):
    """Embeds batches of uint8 pictures of `size`, on up to `workers` threads at once."""

    size: tuple[int, int]
    batch_size: int
    workers: int
    precision: str

    def __call__(self, pictures: Array) -> Array: ...


class PictureEmbedder:
    """Embeds in the background, so that decoding goes on meanwhile."""

    def __init__(self, backend: Backend, videos_at_once: int = 1) -> None:
        self.backend = backend
        self.videos_at_once = max(videos_at_once, min(4, max(2, backend.workers)))
        self._pool = ThreadPoolExecutor(backend.workers, "embed")

    def submit(self, pictures: Sequence[Array]) -> Future[Array]:
        batch = np.stack(pictures)
        return self._pool.submit(lambda: unit(self.backend(batch)))


class ImageTextEncoder:
    def __init__(self, checkpoint: Checkpoint, compute: Compute) -> None:
        self.checkpoint = checkpoint
        self.compute = compute
        self._lock = threading.RLock()
        self._embedding = threading.Lock()  # threads that need the same sentences embed them once
        self._towers: Towers | None = None
        self._pictures: PictureEmbedder | None = None

    def embed_sentences(self, sentences: Sequence[str], progress: Progress = SILENT) -> Array:
        cache = cache_dir() / "sentences" / f"{self.checkpoint.revision}.sqlite"
        with self._embedding:
            return cached_embeddings(cache, sentences, lambda: self._text(progress), progress)

    def pictures(self, progress: Progress = SILENT) -> PictureEmbedder:
        with self._lock:
            self._pictures = self._pictures or PictureEmbedder(
                self._choose_backend(progress), self.compute.tasks_at_once()
            )
            return self._pictures

    def _text(self, progress: Progress) -> Callable[[list[str]], Array]:
        from lap_core.encoders.gpu import ShrinkingBatches

        embed = ShrinkingBatches(self._load(progress).embed_sentences, "to embed a sentence")
        return lambda sentences: np.stack(embed(sentences))

    def _load(self, progress: Progress) -> Towers:
        with self._lock:
            if self._towers is None:
                progress.begin(f"Loading {self.checkpoint.name}")
                from lap_core.encoders.towers import load_towers

                self._towers = load_towers(self.checkpoint, self.compute.resolve_device())
            return self._towers

    def _choose_backend(self, progress: Progress) -> Backend:
        device, precision = self.compute.resolve_device(), self.compute.precision
        if device == "cpu" and precision != "fp32":
            from lap_core.encoders.conversion import converted_tower

            is_x86 = platform.machine().lower() in {"x86_64", "amd64"}
            tries_int8 = precision == "int8" or (precision == "auto" and is_x86)
            for int8 in (True, False) if tries_int8 else (False,):
                tower = converted_tower(
                    self.checkpoint, lambda: self._load(progress), int8=int8, progress=progress
                )
                if tower and precision in {"auto", tower.precision}:
                    return tower
                if precision == "int8":
                    raise LapError(
                        f"'{self.checkpoint.name}' is not accurate in int8 on this processor. "
                        "Use `--precision auto`."
                    )
        from lap_core.encoders.towers import TorchTower

        return TorchTower(self._load(progress), precision)


_shared = lru_cache(maxsize=2)(ImageTextEncoder)


def encoder_name(name: str | None = None) -> str:
    return name or os.environ.get("LAP_ENCODER") or DEFAULT_ENCODER


def open_encoder(
    name: str | None = None, compute: Compute | None = None, progress: Progress = SILENT
) -> ImageTextEncoder:
    """The encoder of that name, or the default. A process loads each one once."""
    checkpoint = locate(encoder_name(name), progress)
    return _shared(checkpoint, compute or Compute())
