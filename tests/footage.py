"""Footage whose frames show their own numbers, so that a test can tell which frame it got."""

import io
import subprocess

import av
import numpy as np

from lap_core.media.encode import write_video
from lap_core.media.footage import open_footage
from lap_core.media.pictures import Scaler
from tests.support import program

H264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -g 25 -bf 2"
_BITS = 10


def numbered(number, size=(160, 120)):
    """Binary bars above; red at the bottom left and blue at the bottom right."""
    width, height = size
    picture = np.zeros((height, width, 3), np.uint8)
    shifts = _BITS - 1 - np.arange(width) * _BITS // width
    picture[: height // 2] = 255 * (number >> shifts & 1)[:, None]
    picture[height // 2 :, : width // 2, 0] = picture[height // 2 :, width // 2 :, 2] = 255
    return picture


def number_of(picture):
    """None unless the picture is upright and has its colours."""
    height, width, _ = picture.shape
    left, right = picture[height * 3 // 4, [width // 4, width * 3 // 4]] > 128
    if (left.tolist(), right.tolist()) != ([True, False, False], [False, False, True]):
        return None
    bars = picture[height // 4, (2 * np.arange(_BITS) + 1) * width // (2 * _BITS), 1] > 128
    return int("".join(map(str, bars.astype(int))), 2)


def clip(path, first=0, frames=40):
    """A plain MP4 that needs no FFmpeg program. Each `first` gives other content."""
    write_video(path, map(numbered, range(first, first + frames)), 25)
    return path


def encode(path, options=H264, numbers=range(100)):
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "160x120", "-r", "25", "-i", "-"]
    command = [program("ffmpeg"), "-v", "error", "-y", *source, *options.split(), path]
    subprocess.run(command, input=b"".join(map(bytes, map(numbered, numbers))), check=True)
    return path


def scan(path, fps=None):
    """The footage, its index, and the number that each frame shows."""
    footage = open_footage(path, fps)
    scale = Scaler(footage.geometry, (80, 60))
    numbers = [number_of(scale(frame)) for frame in footage.scan()]
    return footage, footage.index(), numbers


def shown_at(footage, index, frame_number):
    number, frame = next(footage.read(index, frame_number))
    assert number == frame_number
    return number_of(Scaler(footage.geometry, (80, 60))(frame))


def decode_fragment(data):
    """Each frame's number and time."""
    with av.open(io.BytesIO(data)) as container:
        frames = container.decode(video=0)
        return [(number_of(frame.to_ndarray(format="rgb24")), frame.time) for frame in frames]
