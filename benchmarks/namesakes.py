"""Adding 5,000 files that are all called `video.mp4`, against as many with names of their own.

The files lie in folders such as `08/15/`, as some recorders write them. They are copies of one
clip, so that the time is the catalogue's and not the encoder's.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import lap_core
from benchmarks.common import Figures, scratch_workspace, timed, tiny_encoder
from benchmarks.timing import write_clip

_FILES = 5_000


def measure() -> Figures:
    with TemporaryDirectory() as name:
        folder = Path(name)
        clip, encoder = write_clip(folder / "clip.mp4", "160x120", 1), tiny_encoder(folder)
        distinct_ms = _ms_per_file(clip, folder / "distinct", "video-{}.mp4", encoder)
        namesakes_ms = _ms_per_file(clip, folder / "namesakes", "video.mp4", encoder)
    return {
        "milliseconds per file, with distinct names": distinct_ms,
        "namesakes, against distinct names": namesakes_ms / distinct_ms,
    }


def _ms_per_file(clip: Path, folder: Path, name: str, encoder: str) -> float:
    for number in range(_FILES):
        (place := folder / f"{number // 60:02}" / f"{number % 60:02}").mkdir(parents=True)
        shutil.copyfile(clip, place / name.format(number))
    with scratch_workspace() as workspace:
        lap_core.add(workspace, clip, "first", encoder=encoder)
        report, seconds = timed(lambda: lap_core.add(workspace, folder, "many", encoder=encoder))
    assert len(report.videos) == _FILES
    return 1000 * seconds / _FILES
