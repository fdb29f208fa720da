"""One decode of a video gives each snippet a picture, its embedding and its motion."""

import time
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
_DEADLINE_S, _LONGEST_BATCH = 0.5, 1024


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
    """Each snippet with its embedding, in order. Only a few batches are ever held.

    A still picture fills no batch, so one is also sent when it has grown old or long.
    """
    waiting: deque[tuple[list[Snippet], Future[Array] | None]] = deque()
    latest: list[Array] = []  # the embedding that a batch's first snippets may reuse

    def oldest() -> Iterator[tuple[Snippet, Array]]:
        batch, embedded = waiting.popleft()
        fresh = iter(embedded.result() if embedded else ())
        for snippet in batch:
            if snippet.is_new:
                latest[:] = [next(fresh)]
            yield snippet, latest[0]

    def is_ready() -> bool:
        embedded = waiting[0][1]
        return embedded is None or embedded.done()

    for batch in _batches(snippets, embedder.backend.batch_size):
        pictures = [each.shown for each in batch if each.is_new]
        waiting.append((batch, embedder.submit(pictures) if pictures else None))
        while waiting and (len(waiting) > 2 * embedder.backend.workers or is_ready()):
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
    batch: list[Snippet] = []
    count, began = 0, time.monotonic()
    for snippet in snippets:
        batch.append(snippet)
        count += snippet.is_new
        is_due = time.monotonic() - began > _DEADLINE_S or len(batch) == _LONGEST_BATCH
        if count == new_pictures or is_due:
            yield batch
            batch, count, began = [], 0, time.monotonic()
    if batch:
        yield batch
