"""Turn actors on a view into what its camera would record."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache

import cv2
import numpy as np

from .camera import HEIGHT, WIDTH
from .canvas import Picture
from .everyday import Actor
from .sites import VIEWS

_GRAIN_LEVELS = 5
_GRAIN_SPARE_ROWS = 97


def record(
    scene: str, actors: list[Actor], start_time: datetime, frames: int, fps: float
) -> Iterator[Picture]:
    for frame in range(frames):
        time_s = frame / fps
        canvas = VIEWS[scene].canvas()
        canvas.paint(figure for actor in actors for figure in actor(time_s))
        # A moving window on one sheet of grain is far quicker than new random numbers.
        row = 37 * frame % _GRAIN_SPARE_ROWS
        cv2.add(canvas.picture, _grain()[row : row + HEIGHT], canvas.picture)
        clock = start_time + timedelta(seconds=time_s)
        _caption(canvas.picture, f"SYNTHETIC  {scene}  {clock:%Y-%m-%d %H:%M:%S}")
        yield canvas.picture


@cache
def _grain() -> Picture:
    shape = (HEIGHT + _GRAIN_SPARE_ROWS, WIDTH, 1)
    return np.random.default_rng(0).integers(_GRAIN_LEVELS, size=shape, dtype=np.uint8).repeat(3, 2)


def _caption(picture: Picture, text: str) -> None:
    font, size = cv2.FONT_HERSHEY_SIMPLEX, 0.36
    (width, _), _ = cv2.getTextSize(text, font, size, 1)
    picture[-18:, : width + 12] //= 3
    cv2.putText(picture, text, (6, HEIGHT - 5), font, size, (240, 240, 240), 1, cv2.LINE_AA)
