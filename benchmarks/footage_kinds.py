"""Adding 1080p and 4K in H.264 and HEVC, and thousands of two-second clips.

The large files are 40 s from the generated quiet camera, and each time is divided by FFmpeg's to
decode the file. The command's includes starting Python and loading the model.

The clips are generated, at 320 × 240. They are added with a tiny encoder of random weights, so the
figure shows all that surrounds the encoder: files, motion, thumbnails, the catalogue and ranking.
Their baseline is PyAV decoding them on one thread.
"""

import struct
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

import lap_core
from benchmarks.common import KEPT, Figures, scratch_workspace, timed, tiny_encoder
from benchmarks.quiet_camera import FULL_HD, ULTRA_HD, decode_only, write_quiet
from benchmarks.timing import run_lap
from lap_core.library.adding import prepare_encoder
from lap_core.media.encode import write_video

COSTS = {
    "4K HEVC: Python": "Fast pass on 4K HEVC, against decoding alone",
}

_SIZES = {"1080p": FULL_HD, "4K": ULTRA_HD}
_FEW, _MANY = 100, 5_000


def large_files() -> dict[str, Path]:
    return {
        f"{name} {codec}": write_quiet(KEPT / "quiet" / f"{name}-{codec}.mp4", 2, None, size, codec)
        for name, size in _SIZES.items()
        for codec in ("H.264", "HEVC")
    }


def clips() -> list[Path]:
    """Beyond the first few they are copies, which a box of padding makes new content."""
    paths = [KEPT / "clips" / f"{number}.mp4" for number in range(_MANY)]
    for number, path in enumerate(paths):
        if number >= _FEW:
            padding = struct.pack(">I4sI", 12, b"free", number)
            path.write_bytes(paths[number % _FEW].read_bytes() + padding)
        elif not path.exists():
            tiles = np.random.default_rng(number).integers(0, 256, (3, 4, 3), np.uint8)
            picture = tiles.repeat(80, 0).repeat(80, 1)
            write_video(path, (np.roll(picture, 2 * n, axis=1) for n in range(50)), 25)
    return paths


def measure() -> Figures:
    files, paths, figures = large_files(), clips(), {}
    with scratch_workspace() as workspace:
        prepare_encoder(workspace, "any").pictures()
    for title, file in files.items():
        _, decoding_s = timed(partial(decode_only, file))
        figures[f"{title}: FFmpeg_s"] = decoding_s
        figures[f"{title}: Python"] = _in_python_s([file]) / decoding_s
        figures[f"{title}: command"] = _by_command_s(file) / decoding_s
    with TemporaryDirectory() as folder:
        tiny = tiny_encoder(Path(folder))
        _in_python_s(paths[:1], tiny)
        clip_s = timed(lambda: list(map(_decode, paths[:_FEW])))[1] / _FEW
        few_s = _in_python_s(paths[:_FEW], tiny)
        many_s = _by_command_s(paths[0].parent, f"--encoder={tiny}")
    return figures | {
        f"{_FEW} clips: Python": few_s / (_FEW * clip_s),
        f"{_MANY:,} clips: command": many_s / (_MANY * clip_s),
        f"{_MANY:,} clips: ms a clip": 1000 * many_s / _MANY,
    }


def _decode(path: Path) -> int:
    with av.open(path) as container:
        container.streams.video[0].thread_count = 1
        return sum(1 for _ in container.decode(video=0))


def _in_python_s(paths: list[Path], encoder: str | None = None) -> float:
    with scratch_workspace() as workspace:
        return timed(lambda: lap_core.add(workspace, paths, "footage", encoder=encoder))[1]


def _by_command_s(path: Path, *options: str) -> float:
    with scratch_workspace() as workspace:
        return timed(lambda: run_lap(workspace.root, "add", path, "--dataset=footage", *options))[1]
