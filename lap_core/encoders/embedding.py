"""Embeds pictures in the background while footage is decoded, and keeps them in order."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import islice

from lap_core.encoders.image_text import PictureEmbedder
from lap_core.media.pictures import Picture
from lap_core.timeline import Array

_DEADLINE_S, _LONGEST_BATCH = 0.5, 1024

type Box = tuple[float, float, float, float]  # left, top, right and bottom, from 0 to 1


@dataclass(frozen=True)
class Row:
    """What is kept of a stretch of footage."""

    frames: int
    embedding: Array
    motion: Array
    box: Box | None = None  # around the main part that moves
    whole: Array | None = None  # the embedding of the frame alone, without any close-up


def embed_in_order[T](
    items: Iterable[T], pictures_of: Callable[[T], Sequence[Picture]], embedder: PictureEmbedder
) -> Iterator[tuple[T, list[Array]]]:
    """Give each item with the embeddings of its pictures. Only a few batches are ever held.

    A still picture fills no batch, so one is also sent when it has grown old or long.
    """
    waiting: deque[tuple[list[T], Future[Array] | None]] = deque()

    def oldest() -> Iterator[tuple[T, list[Array]]]:
        batch, embedded = waiting.popleft()
        fresh = iter(embedded.result() if embedded else ())
        return ((item, list(islice(fresh, len(pictures_of(item))))) for item in batch)

    def is_ready() -> bool:
        embedded = waiting[0][1]
        return embedded is None or embedded.done()

    for batch in _batches(items, pictures_of, embedder.backend.batch_size):
        pictures = [picture for item in batch for picture in pictures_of(item)]
        waiting.append((batch, embedder.submit(pictures) if pictures else None))
        while waiting and (len(waiting) > 2 * embedder.backend.workers or is_ready()):
            yield from oldest()
    while waiting:
        yield from oldest()


def _batches[T](
    items: Iterable[T], pictures_of: Callable[[T], Sequence[Picture]], size: int
) -> Iterator[list[T]]:
    batch: list[T] = []
    count, began = 0, time.monotonic()
    for item in items:
        batch.append(item)
        count += len(pictures_of(item))
        is_due = time.monotonic() - began > _DEADLINE_S or len(batch) == _LONGEST_BATCH
        if count >= size or is_due:
            yield batch
            batch, count, began = [], 0, time.monotonic()
    if batch:
        yield batch
