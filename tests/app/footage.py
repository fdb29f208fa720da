"""Videos whose frames carry their number as ten bars, as the awkward videos do."""

import numpy as np

from lap_core.media.encode import write_video

FPS = 25


def write_numbered(path, count):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, map(_picture, range(count)), FPS)
    return path


def _picture(number):
    bars = np.repeat([255 * (number >> shift & 1) for shift in range(9, -1, -1)], 16)
    return np.broadcast_to(bars[None, :, None], (96, 160, 3)).astype(np.uint8, order="C")
