"""A bounded set of thumbnails, evenly spread over a video whose length is not known in advance."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from lap_core.media.encode import encode_jpeg
from lap_core.media.pictures import Frame, Geometry, Picture, Scaler
from lap_core.timeline import SNIPPET_FRAMES

MAX_THUMBNAILS = 256
SHEET_COLUMNS = 16
_SIDE = 160


def snippets_per_thumbnail(snippet_count: int) -> int:
    """The smallest power of two that keeps a video's thumbnails within the bound."""
    return 1 << ((snippet_count - 1) // MAX_THUMBNAILS).bit_length()


@dataclass(frozen=True)
class SheetLayout:
    """Thumbnail `i` shows snippet `i * stride`, in row `i // columns` of one JPEG sheet."""

    width: int
    height: int
    stride: int
    columns: int = SHEET_COLUMNS

    @classmethod
    def of(cls, geometry: Geometry, snippet_count: int) -> SheetLayout:
        return cls(*geometry.fit(_SIDE), snippets_per_thumbnail(snippet_count))

    def box(self, snippet: int) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the thumbnail that stands for a snippet."""
        row, column = divmod(snippet // self.stride, self.columns)
        left, top = column * self.width, row * self.height
        return left, top, left + self.width, top + self.height


class ThumbnailSheet:
    """Takes a frame per snippet, and drops every second thumbnail whenever it is full."""

    def __init__(self, geometry: Geometry) -> None:
        self._size = geometry.fit(_SIDE)
        self._scale = Scaler(geometry, self._size, is_exact=False)
        self._thumbnails: list[Picture] = []
        self._seen = 0

    def watching(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Pass on all of a video's frames, and keep those in the middle of their snippets."""
        number, frame = 0, None
        for number, frame in enumerate(frames):
            if number % SNIPPET_FRAMES == SNIPPET_FRAMES // 2:
                self._show(frame, number + 1)
            yield frame
        if frame:  # a last, short snippet has no middle frame
            self._show(frame, number + 1)

    def watching_keyframes(
        self, keyframes: Iterable[tuple[int, Frame]], frame_count: int
    ) -> Iterator[tuple[int, Frame]]:
        """Pass on numbered keyframes, and let each stand for the snippets nearest to it."""
        for current, following in pairwise(chain(keyframes, [None])):
            assert current
            self._show(current[1], (current[0] + following[0]) // 2 if following else frame_count)
            yield current

    def _show(self, frame: Frame, until_frame: int) -> None:
        picture = None
        while self._seen * SNIPPET_FRAMES < until_frame:
            if self._seen % snippets_per_thumbnail(self._seen + 1) == 0:
                if len(self._thumbnails) == MAX_THUMBNAILS:
                    del self._thumbnails[1::2]
                self._thumbnails.append(
                    picture := self._scale(frame) if picture is None else picture
                )
            self._seen += 1

    def jpeg(self) -> bytes:
        width, height = self._size
        count = len(self._thumbnails)
        rows = -(-count // SHEET_COLUMNS)
        sheet = np.zeros((rows * height, min(count, SHEET_COLUMNS) * width, 3), np.uint8)
        for number, thumbnail in enumerate(self._thumbnails):
            left, top, right, bottom = SheetLayout(width, height, stride=1).box(number)
            sheet[top:bottom, left:right] = thumbnail
        return encode_jpeg(sheet)
