"""One decode of a video gives each snippet a picture, its embedding and its motion."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass

import cv2
import numpy as np

from lap_core.encoders.image_text import PictureEmbedder
from lap_core.encoders.motion import FLOW_SIZE, FLOW_STEP_FRAMES, GRID, MotionDescriber
from lap_core.media.footage import Footage
from lap_core.media.pictures import Frame, Picture, Scaler
from lap_core.timeline import SNIPPET_FRAMES, Array

_MIDDLE = SNIPPET_FRAMES // 2
# The picture stands still while under 2% of its cells differ by more than sensor noise.
_NOISE_LEVELS, _STILL_SHARE = 8, 0.02
_MAX_REUSED = 15  # so that a change too small to notice is still looked at soon


@dataclass(frozen=True)
class Snippet:
    picture: Picture  # the middle frame at the encoder's size
    is_new: bool  # false while the picture is the one already embedded
    motion: Array


def read_snippets(
    footage: Footage, size: tuple[int, int], *, every_snippet: bool = False
) -> Iterator[Snippet]:
    to_picture = Scaler(footage.geometry, size)
    describe = MotionDescriber()
    shown: tuple[Picture, Picture] | None = None  # the picture last embedded, and its grey
    reused = 0
    for frame, grey, greys in _sample(footage):
        if every_snippet or not shown or reused == _MAX_REUSED or has_changed(shown[1], grey):
            shown, reused = (to_picture(frame), grey), 0
        else:
            reused += 1
        yield Snippet(shown[0], not reused, describe(greys))


def embed_snippets(
    snippets: Iterable[Snippet], embedder: PictureEmbedder
) -> Iterator[tuple[Snippet, Array]]:
    """Each snippet with its embedding, in order. Only a few batches are ever held."""
    waiting: deque[tuple[list[Snippet], Future[Array]]] = deque()

    def oldest() -> Iterator[tuple[Snippet, Array]]:
        batch, embeddings = waiting.popleft()
        rows = np.cumsum([snippet.is_new for snippet in batch]) - 1
        return zip(batch, embeddings.result()[rows], strict=True)

    for batch in _batches(snippets, embedder.backend.batch_size):
        waiting.append((batch, embedder.submit([each.picture for each in batch if each.is_new])))
        if len(waiting) > 2 * embedder.backend.workers:
            yield from oldest()
    while waiting:
        yield from oldest()


def has_changed(before: Picture, after: Picture) -> bool:
    difference = cv2.resize(cv2.absdiff(before, after), GRID, interpolation=cv2.INTER_AREA)
    return bool((difference > _NOISE_LEVELS).mean() > _STILL_SHARE)


def _sample(footage: Footage) -> Iterator[tuple[Frame, Picture, list[Picture]]]:
    """Per snippet: its middle frame, that frame in grey, and the latest greys for flow."""
    to_grey = Scaler(footage.geometry, FLOW_SIZE, "gray")
    greys: deque[Picture] = deque(maxlen=SNIPPET_FRAMES // FLOW_STEP_FRAMES + 1)
    middle: tuple[Frame, Picture] | None = None
    for number, frame in enumerate(footage.scan()):
        offset = number % SNIPPET_FRAMES
        if offset % FLOW_STEP_FRAMES == 0:
            greys.append(to_grey(frame))
            if offset <= _MIDDLE:  # a last, short snippet makes do with an earlier frame
                middle = frame, greys[-1]
        if middle and offset == SNIPPET_FRAMES - 1:
            yield *middle, list(greys)
            middle = None
    if middle:
        yield *middle, list(greys)


def _batches(snippets: Iterable[Snippet], new_pictures: int) -> Iterator[list[Snippet]]:
    """Batches that start with a new picture, so that each holds every embedding it needs."""
    batch: list[Snippet] = []
    count = 0
    for snippet in snippets:
        if snippet.is_new and count == new_pictures:
            yield batch
            batch, count = [], 0
        batch.append(snippet)
        count += snippet.is_new
    if batch:
        yield batch
