"""A folder of numbered images, read as a video."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from lap_core.errors import UnreadableVideoError
from lap_core.files import is_damage
from lap_core.media.formats import numbered_images
from lap_core.media.index import FrameIndex, MediaInfo
from lap_core.media.pictures import Frame, Geometry, check_frame_size

_DEFAULT_FPS = 25.0
_FORMATS = ("BMP", "JPEG", "PNG", "TIFF", "WEBP")


class ImageFolder:
    """An image that cannot be read repeats its neighbour, so that frame numbers match the files."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self._images = numbered_images(path)
        first = _first_readable(self._images)
        if first is None:
            raise UnreadableVideoError(f"Cannot read {path}: it holds no readable numbered images.")
        self._first = first
        self._unreadable: list[str] = []
        self.geometry = Geometry(first.width, first.height)
        self.nominal_fps = fps or _DEFAULT_FPS
        self.expected_frames = len(self._images)

    def scan(self) -> Generator[Frame]:
        self._unreadable.clear()
        frame = self._first
        for path in self._images:
            if (loaded := _load(path)) is None:
                self._unreadable.append(path.name)
            yield (frame := loaded or frame)

    def stamp_s(self, frame: Frame) -> float:
        return np.nan

    def index(self) -> FrameIndex:
        count, bad = len(self._images), self._unreadable
        damage = f"damaged: {len(bad)} unreadable images, the first is {bad[0]}" if bad else None
        info = MediaInfo(self.geometry.width, self.geometry.height, "images", None, damage)
        seconds = np.arange(count + 1) / self.nominal_fps
        return FrameIndex(info, seconds, np.arange(count), np.empty((0, 3), np.int64))

    def survey(self) -> FrameIndex:
        numbers = np.arange(len(self._images))
        return replace(self.index(), keyframes=np.column_stack([numbers] * 3))

    def keyframes(self, index: FrameIndex, frames: Sequence[int]) -> Generator[tuple[int, Frame]]:
        return ((n, frame) for n in frames if (frame := _load(self._images[n])))

    def read(self, index: FrameIndex, start_frame: int) -> Generator[tuple[int, Frame]]:
        for number in range(start_frame, min(len(index.packets), len(self._images))):
            earlier = (self._images[each] for each in range(number, -1, -1))
            yield number, _first_readable(earlier) or self._first


def _first_readable(paths: Iterable[Path]) -> Frame | None:
    return next(filter(None, map(_load, paths)), None)


def _load(path: Path) -> Frame | None:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            check_frame_size(path, *image.size)
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I;16"):
                return Frame.from_ndarray(np.asarray(upright, np.uint16), "gray16le")
            return Frame.from_ndarray(np.asarray(upright.convert("RGB")), "rgb24")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:  # Pillow's
        if not is_damage(error):
            raise UnreadableVideoError(f"Cannot read {path}: {error}.") from error
        return None
