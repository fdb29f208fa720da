"""One decode of a video gives each snippet a picture, its embedding and its motion."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import chain, pairwise, repeat

import numpy as np

from lap_core.encoders.attention import Attention, View
from lap_core.encoders.image_text import PictureEmbedder
from lap_core.encoders.motion import FLOW_STEP_FRAMES, WIDTH, MotionDescriber
from lap_core.media.footage import Footage
from lap_core.media.index import FrameIndex
from lap_core.media.pictures import Frame, Picture, Scaler
from lap_core.timeline import SKIM_GAP_S, SNIPPET_FRAMES, Array

_MIDDLE = SNIPPET_FRAMES // 2
_SETTLING_SNIPPETS = 4


@dataclass(frozen=True)
class Snippet(View):
    """The view of its middle frame, and its motion."""

    motion: Array


def read_snippets(
    footage: Footage,
    size: tuple[int, int],
    *,
    every_snippet: bool = False,
    frames: Iterable[Frame] | None = None,
) -> Iterator[Snippet]:
    """Of the whole footage, or of those of its `frames` that are given."""
    look = Attention(footage.geometry, size, None if every_snippet else _SETTLING_SNIPPETS)
    describe = MotionDescriber()
    for frame, grey, greys in _sample(footage.scan() if frames is None else frames, look.to_grey):
        yield Snippet(**vars(look(frame, grey)), motion=describe(greys))


def skim_snippets(footage: Footage, index: FrameIndex, size: tuple[int, int]) -> Iterator[Snippet]:
    """Each snippet shows the nearest of a few keyframes, and has no motion."""
    look, still = Attention(footage.geometry, size, settling=1), np.zeros(WIDTH, np.float32)
    keyframes, done = footage.keyframes(index, index.sparse_keyframes(SKIM_GAP_S)), 0
    for current, following in pairwise(chain(keyframes, [None])):
        assert current
        number, frame = current
        until = (number + following[0]) // 2 if following else len(index.packets)
        if (end := -(-until // SNIPPET_FRAMES)) > done:
            view = look(frame, look.to_grey(frame))
            yield Snippet(view.whole, view.shown, view.is_new, still)
            yield from repeat(Snippet(view.whole, view.shown, False, still), end - done - 1)
            done = end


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
        waiting.append((batch, embedder.submit([each.shown for each in batch if each.is_new])))
        if len(waiting) > 2 * embedder.backend.workers:
            yield from oldest()
    while waiting:
        yield from oldest()


def _sample(
    frames: Iterable[Frame], to_grey: Scaler
) -> Iterator[tuple[Frame, Picture, list[Picture]]]:
    """Per snippet: its middle frame, that frame in grey, and the latest greys for flow."""
    greys: deque[Picture] = deque(maxlen=SNIPPET_FRAMES // FLOW_STEP_FRAMES + 1)
    middle: tuple[Frame, Picture] | None = None
    for number, frame in enumerate(frames):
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
