"""From decoded frames to upright pictures of a chosen size."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from av import VideoFrame
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from lap_core.errors import UnreadableVideoError

Frame = VideoFrame
Picture = NDArray[np.uint8]

MAX_PIXELS = 8192 * 8192
# FFmpeg's numbers for the colour matrices that it can convert. The rest are read as BT.709.
_KNOWN_MATRICES = {*range(8), 9}


@dataclass(frozen=True)
class Geometry:
    """How frames are meant to be shown: the upright size, with square pixels."""

    width: int
    height: int
    quarter_turns: int = 0  # counter-clockwise, from the decoded frame to the upright picture

    def fit(self, longest_side: int) -> tuple[int, int]:
        """Width and height within a square, never enlarged, and even as H.264 needs them."""
        scale = min(1, longest_side / max(self.width, self.height))
        width, height = (max(2, round(side * scale / 2) * 2) for side in (self.width, self.height))
        return width, height


class Scaler:
    """Converts, resizes and turns a frame in one step, so no full-size RGB copy is ever made."""

    def __init__(
        self,
        geometry: Geometry,
        size: tuple[int, int],
        pixel_format: Literal["rgb24", "gray"] = "rgb24",
        *,
        is_exact: bool = True,
    ) -> None:
        """An encoder gets the resizing that it was trained with. Measures of motion need less."""
        self._turns = geometry.quarter_turns
        self._width, self._height = size[::-1] if self._turns % 2 else size
        self._format = pixel_format
        self._interpolation = (
            Interpolation.AREA
            if pixel_format == "gray" or not is_exact
            else Interpolation.BICUBIC | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
        )
        self._reformatter = VideoReformatter()

    def __call__(self, frame: Frame) -> Picture:
        scaled = self._reformatter.reformat(
            frame,
            self._width,
            self._height,
            self._format,
            src_colorspace=None if frame.colorspace in _KNOWN_MATRICES else Colorspace.ITU709,
            interpolation=self._interpolation,
            threads=1,
        )
        return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), self._turns), np.uint8)


def check_frame_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadableVideoError(
            f"Cannot read {path}: its frames are {width} × {height}, and the limit is "
            f"{MAX_PIXELS // 10**6} megapixels. Export it at a lower resolution."
        )
