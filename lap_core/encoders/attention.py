"""Decides what the encoder sees of a snippet: nothing new, the frame, or the part that changed."""

import cv2
import numpy as np

from lap_core.encoders.changes import changed_cells, has_changed
from lap_core.encoders.motion import FLOW_SIZE, GRID
from lap_core.media.pictures import Frame, Geometry, Picture, Scaler
from lap_core.timeline import Array

# A change too small to notice is still looked at, though less often as the stillness lasts.
_REUSED_AT_FIRST, _MAX_REUSED = 15, 127

# A close-up has the frame's shape, and these are its side as a fraction of the frame's.
_WIDEST, _NARROWEST = 0.6, 0.25
_MINOR_PART = 0.25  # of the largest changed part; smaller ones, such as a clock, are left out


class Attention:
    """A picture that stands still `settling` times becomes the background.

    At the encoder's size, an event in a corner of a large frame is a few dozen pixels. So while one
    part alone differs from the background, the encoder is shown that part.
    """

    def __init__(self, geometry: Geometry, size: tuple[int, int], settling: int | None) -> None:
        """With None for `settling`, every frame is shown, and whole."""
        self.to_grey = Scaler(geometry, FLOW_SIZE, "gray")
        self._geometry, self._size, self._settling = geometry, size, settling
        self._to_whole = Scaler(geometry, size)
        self._last: Picture | None = None
        self._background: Picture | None = None
        self._reused = self._still_for = 0

    def __call__(self, frame: Frame, grey: Picture) -> Picture | None:
        """The picture to embed, or None while the last one still holds."""
        if self._last is not None and self._settling and not has_changed(self._last, grey):
            self._reused, self._still_for = self._reused + 1, self._still_for + 1
            if self._reused == self._settling:
                self._background = grey
            if self._reused <= min(max(_REUSED_AT_FIRST, self._still_for // 4), _MAX_REUSED):
                return None
        else:
            self._still_for = 0
        self._last, self._reused = grey, 0
        close_up = self._close_up(frame, grey)
        return self._to_whole(frame) if close_up is None else close_up

    def _close_up(self, frame: Frame, grey: Picture) -> Picture | None:
        if self._background is None or not has_changed(self._background, grey):
            return None
        first, end = _extent(changed_cells(self._background, grey))
        size = np.array(self._size)
        sharpest = max(size / (self._geometry.width, self._geometry.height))  # never enlarged
        if (side := max(*(end - first), sharpest, _NARROWEST)) > _WIDEST:
            return None
        enlarged = np.ceil(size / side).astype(int)
        left, top = ((first + end) / 2 * enlarged - size / 2).clip(0, enlarged - size).astype(int)
        picture = Scaler(self._geometry, (int(enlarged[0]), int(enlarged[1])))(frame)
        return picture[top : top + size[1], left : left + size[0]]


def _extent(cells: Array) -> tuple[Array, Array]:
    """The corners of the box around the main parts, as (x, y) fractions of the picture."""
    stats = cv2.connectedComponentsWithStats(cells.astype(np.uint8))[2][1:]
    main = stats[stats[:, cv2.CC_STAT_AREA] >= _MINOR_PART * stats[:, cv2.CC_STAT_AREA].max()]
    return main[:, :2].min(axis=0) / GRID, (main[:, :2] + main[:, 2:4]).max(axis=0) / GRID
