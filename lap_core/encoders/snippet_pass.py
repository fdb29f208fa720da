"""Reads footage in snippets of 16 frames, as the paper does and as models of format 1 expect."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lap_core.encoders.attention import Attention
from lap_core.encoders.embedding import Row, embed_in_order
from lap_core.encoders.image_text import PictureEmbedder
from lap_core.encoders.motion import MotionDescriber
from lap_core.media.pictures import Frame, Geometry, Picture, Scaler
from lap_core.timeline import SNIPPET_FRAMES, Array

_MIDDLE, _FLOW_STEP_FRAMES = SNIPPET_FRAMES // 2, 4
_SETTLING_SNIPPETS = 4


@dataclass(frozen=True)
class Snippet:
    shown: Picture | None  # of its middle frame; None while the last one holds
    motion: Array  # per frame

    def pictures(self) -> list[Picture]:
        return [] if self.shown is None else [self.shown]


def read_snippets(
    geometry: Geometry,
    frames: Iterable[Frame],
    size: tuple[int, int],
    *,
    every_snippet: bool = False,
) -> Iterator[Snippet]:
    look = Attention(geometry, size, None if every_snippet else _SETTLING_SNIPPETS)
    describe = MotionDescriber()
    for frame, grey, greys in _sample(frames, look.to_grey):
        yield Snippet(look(frame, grey), describe(greys, _FLOW_STEP_FRAMES))


def embed_snippets(snippets: Iterable[Snippet], embedder: PictureEmbedder) -> Iterator[Row]:
    latest: list[Array] = []
    for snippet, embeddings in embed_in_order(snippets, Snippet.pictures, embedder):
        latest = embeddings or latest
        yield Row(SNIPPET_FRAMES, latest[0], snippet.motion)


def _sample(
    frames: Iterable[Frame], to_grey: Scaler
) -> Iterator[tuple[Frame, Picture, list[Picture]]]:
    """Per snippet: its middle frame, that frame in grey, and the latest greys for flow."""
    greys: deque[Picture] = deque(maxlen=SNIPPET_FRAMES // _FLOW_STEP_FRAMES + 1)
    middle: tuple[Frame, Picture] | None = None
    for number, frame in enumerate(frames):
        offset = number % SNIPPET_FRAMES
        if offset % _FLOW_STEP_FRAMES == 0:
            greys.append(to_grey(frame))
            if offset <= _MIDDLE:  # a last, short snippet makes do with an earlier frame
                middle = frame, greys[-1]
        if middle and offset == SNIPPET_FRAMES - 1:
            yield *middle, list(greys)
            middle = None
    if middle:
        yield *middle, list(greys)
