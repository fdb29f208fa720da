"""Cuts a close-up of a part of the frame, at the encoder's size."""

import cv2
import numpy as np

from lap_core.encoders.embedding import Box
from lap_core.media.pictures import Frame, Geometry, Picture, Scaler

_MARGIN = 1.4  # times the part's longer side
_NARROWEST = 0.28  # of the frame's shorter side; a closer view fits every sentence about a person
_LARGEST_AREA = 0.7  # of the frame; a wider view shows nothing that the whole frame does not


class CloseUps:
    def __init__(self, geometry: Geometry, size: tuple[int, int]) -> None:
        # No close-up needs more pixels than the narrowest, so a large frame is shrunk first.
        frame = np.array([geometry.width, geometry.height])
        self._frame = np.rint(frame * min(1, max(size) / _NARROWEST / frame.min())).astype(int)
        self._shrink = Scaler(geometry, (int(self._frame[0]), int(self._frame[1])))
        self._size = size

    def __call__(self, frame: Frame, part: Box) -> Picture | None:
        """A square around the part, enlarged if need be; None if it would be most of the frame."""
        first, end = np.reshape(part, (2, 2)) * self._frame
        side = max(_MARGIN * (end - first).max(), _NARROWEST * self._frame.min(), 2)
        if (sides := np.minimum(side, self._frame)).prod() > _LARGEST_AREA * self._frame.prod():
            return None
        corner = ((first + end - sides) / 2).clip(0, self._frame - sides)
        left, top, right, bottom = np.rint([*corner, *(corner + sides)]).astype(int)
        cut = self._shrink(frame)[top:bottom, left:right]
        how = cv2.INTER_AREA if sides.min() > max(self._size) else cv2.INTER_CUBIC
        return np.asarray(cv2.resize(cut, self._size, interpolation=how), np.uint8)
