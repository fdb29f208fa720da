"""A bounded set of thumbnails, evenly spread over a video whose length is not known in advance."""

from dataclasses import dataclass

import cv2
import numpy as np

from lap_core.media.encode import encode_jpeg
from lap_core.media.pictures import Geometry, Picture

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
    """Takes a picture per snippet, and drops every second thumbnail whenever it is full."""

    def __init__(self, geometry: Geometry) -> None:
        self._size = geometry.fit(_SIDE)
        self._thumbnails: list[Picture] = []
        self._seen = 0

    def add(self, picture: Picture) -> None:
        if self._seen % snippets_per_thumbnail(self._seen + 1) == 0:
            if len(self._thumbnails) == MAX_THUMBNAILS:
                del self._thumbnails[1::2]
            small = cv2.resize(picture, self._size, interpolation=cv2.INTER_AREA)
            self._thumbnails.append(small.astype(np.uint8))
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
