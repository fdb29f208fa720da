"""Footage of a quiet camera: one real still, with sensor noise, a ticking clock and inset events.

It is H.264 or HEVC as cameras write it: 25 frames a second, a keyframe every two seconds, no
B-frames. A long file joins copies of one 20 s piece, which no part of the product can exploit.
"""

import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import FOOTAGE
from lap_core.media.footage import open_footage
from lap_core.media.pictures import Scaler
from lap_core.timeline import Array

FPS, PIECE_S, EVENT_AT_S = 25, 20, 5
FULL_HD, ULTRA_HD = (1920, 1080), (3840, 2160)
_ENCODERS = {
    "H.264": "libx264 -preset superfast",
    "HEVC": "libx265 -preset ultrafast -x265-params log-level=none",
}
FFMPEG = ("ffmpeg", "-v", "error", "-y")
_BITS_PER_PIXEL = 0.08  # 4 Mbit/s at 1080p


@dataclass(frozen=True)
class Inset:
    """Real footage that covers a tenth of the picture for a while."""

    source: Path
    first_frame: int
    seconds: int


def write_quiet(
    path: Path,
    pieces: int,
    events: Mapping[int, Inset] | None = None,
    size: tuple[int, int] = FULL_HD,
    codec: str = "H.264",
) -> Path:
    """`events` are by piece, and start `EVENT_AT_S` into it. An existing file is kept."""
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    insets = [(events or {}).get(number) for number in range(pieces)]
    files = {each: path.with_suffix(f".{n}.mp4") for n, each in enumerate(set(insets))}
    rate = round(_BITS_PER_PIXEL * size[0] * size[1] * FPS)
    for inset, file in files.items():
        raw = f"-f rawvideo -pix_fmt yuv420p -s {size[0]}x{size[1]} -r {FPS} -i -"
        options = f"{raw} -c:v {_ENCODERS[codec]} -g {2 * FPS} -bf 0 -b:v {rate}"
        with subprocess.Popen([*FFMPEG, *options.split(), file], stdin=subprocess.PIPE) as encoder:
            assert encoder.stdin
            encoder.stdin.writelines(frame.data for frame in piece_frames(size, inset))
    (listing := path.with_suffix(".txt")).write_text(
        "".join(f"file {files[i].name}\n" for i in insets)
    )
    subprocess.run([*FFMPEG, "-f", "concat", "-i", listing, "-c", "copy", path], check=True)
    for file in (*files.values(), listing):
        file.unlink()
    return path


def decode_only(path: Path) -> None:
    subprocess.run([*FFMPEG, "-i", path, "-f", "null", "-"], check=True)


def piece_frames(size: tuple[int, int], inset: Inset | None) -> Iterator[Array]:
    """As planes of YUV 4:2:0."""
    width, height = size
    still = next(_pictures(FOOTAGE / "shanghaitech" / "01_0014.mp4", size, 0))
    noise = np.random.default_rng(0).normal(0, 3, (height + 97, width)).astype(np.int8)
    side = round(width * 0.1**0.5), round(height * 0.1**0.5)
    shown = _pictures(inset.source, side, inset.first_frame) if inset else iter(())
    for number in range(PIECE_S * FPS):
        picture, second = still.copy(), number // FPS
        if inset and EVENT_AT_S <= second < EVENT_AT_S + inset.seconds:
            picture[height // 2 :, width // 2 :][: side[1], : side[0]] = next(shown)
        clock = f"2026-03-14 08:00:{second:02}"
        cv2.putText(picture, clock, (40, 70), 0, height / 720, (255, 255, 255), 3)
        planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
        grain = noise[37 * number % 97 :][:height]
        planes[:height] = cv2.add(planes[:height], grain, dtype=cv2.CV_8U)
        yield planes


def _pictures(source: Path, size: tuple[int, int], first: int) -> Iterator[Array]:
    footage = open_footage(source)
    return map(Scaler(footage.geometry, size), islice(footage.scan(), first, None))
