"""Adding 1080p and 4K in H.264 and HEVC, and thousands of two-second clips.

The large files are 40 s from the generated quiet camera, and each time is divided by FFmpeg's to
decode the file. The command's includes starting Python and loading the model. The clips are
generated stills at 320 × 240, so each is one picture to embed, and their baseline is the encoder
alone on as many pictures.
"""

from concurrent.futures import wait
from functools import partial
from pathlib import Path

import numpy as np

import lap_core
from benchmarks.common import KEPT, Figures, scratch_workspace, timed
from benchmarks.quiet_camera import FULL_HD, ULTRA_HD, decode_only, write_quiet
from benchmarks.timing import run_lap
from lap_core.media.encode import write_video
from lap_core.workflows.add import prepare_encoder

COSTS = {
    "4K HEVC: Python": "Fast pass on 4K HEVC, against decoding alone",
    "5,000 clips: command": "5,000 clips, against their embedding alone",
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
    paths = [KEPT / "clips" / f"{number}.mp4" for number in range(_MANY)]
    for number, path in enumerate(paths):
        if not path.exists():
            tiles = np.random.default_rng(number).integers(0, 256, (3, 4, 3), np.uint8)
            write_video(path, [tiles.repeat(80, 0).repeat(80, 1)] * 50, 25)
    return paths


def measure() -> Figures:
    files, paths, figures = large_files(), clips(), {}
    with scratch_workspace() as workspace:
        embedder = prepare_encoder(workspace, "any").pictures()
    for title, file in files.items():
        _, decoding_s = timed(partial(decode_only, file))
        figures[f"{title}: FFmpeg_s"] = decoding_s
        figures[f"{title}: Python"] = _in_python_s([file]) / decoding_s
        figures[f"{title}: command"] = _by_command_s(file) / decoding_s
    picture = np.zeros((*embedder.backend.size[::-1], 3), np.uint8)
    picture_s = timed(lambda: wait([embedder.submit([picture]) for _ in range(_FEW)]))[1] / _FEW
    return figures | {
        "the encoder alone, pictures a second": 1 / picture_s,
        f"{_FEW} clips: Python": _in_python_s(paths[:_FEW]) / (_FEW * picture_s),
        f"{_MANY:,} clips: command": _by_command_s(paths[0].parent) / (_MANY * picture_s),
    }


def _in_python_s(paths: list[Path]) -> float:
    with scratch_workspace() as workspace:
        return timed(lambda: lap_core.add(workspace, paths, "footage"))[1]


def _by_command_s(path: Path) -> float:
    with scratch_workspace() as workspace:
        return timed(lambda: run_lap(workspace.root, "add", path, "--dataset=footage"))[1]
