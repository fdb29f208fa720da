"""The streams that one-class heads read. Each is computed from the footage once, when needed."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock

from lap_core.anticipation.local.footprints import Footprints
from lap_core.encoders import patches
from lap_core.encoders.checkpoints import Checkpoint
from lap_core.encoders.compute import Compute
from lap_core.files import atomic
from lap_core.media.footage import Footage, open_footage
from lap_core.media.pictures import Picture, Scaler
from lap_core.progress import SILENT, Progress
from lap_core.timeline import Array, Spans
from lap_core.wording import counted
from lap_core.workspace.arrays import is_whole, map_rows, write_rows
from lap_core.workspace.records import Video
from lap_core.workspace.sources import source_of
from lap_core.workspace.timelines import Timelines, content_folder

_PATCHES_FILE, _STEPS_FILE = (f"{name}-{patches.VERSION}.npy" for name in ("patches", "steps"))


def footage_of(root: Path, video: Video) -> Footage:
    return open_footage(source_of(root, video), video.fps)


def compute_patches(root: Path, videos: Sequence[Video], progress: Progress = SILENT) -> None:
    def write(video: Video, folder: Path) -> None:
        footage = footage_of(root, video)
        stride = patches.step_frames(footage.nominal_fps)
        steps = [(0, 0)]  # where each step ends, in frames and in patches
        pictures = _last_of_each_step(footage, stride, progress)
        with write_rows(folder / _PATCHES_FILE, patches.WIDTH) as rows, closing(pictures):
            for found in patches.find_patches(pictures, stride / footage.nominal_fps):
                rows.extend(found)
                steps.append((steps[-1][0] + stride, steps[-1][1] + len(found)))
        _save(folder / _STEPS_FILE, np.array(steps))

    names, workers = (_PATCHES_FILE, _STEPS_FILE), min(8, os.cpu_count() or 1)
    _compute(root, videos, names, write, "Measuring local motion", workers, progress)


def footprints_of(root: Path, video: Video) -> tuple[Footprints, Spans]:
    """Frames after the last whole step get one more, without patches."""
    folder, clock = content_folder(root, video.content_key), Timelines(root, video).clock
    ends, edges = np.load(folder / _STEPS_FILE).T
    steps = clock.cut_at(ends)
    edges = np.pad(edges, (0, len(steps) + 1 - len(edges)), "edge")
    table = partial(map_rows, folder / _PATCHES_FILE)
    return Footprints(table, edges, np.diff(steps.seconds)), steps


def compute_tracks(
    root: Path,
    videos: Sequence[Video],
    detector: Checkpoint | None,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> None:
    from lap_core.encoders.tracks import track

    def write(video: Video, folder: Path) -> None:
        _save(folder / name, track(footage_of(root, video), detector, compute, progress))

    name = _tracks_file(detector.revision if detector else "")
    _compute(root, videos, [name], write, "Tracking objects", 1, progress)


def tracks_of(root: Path, video: Video, detector_revision: str) -> Array:
    return map_rows(content_folder(root, video.content_key) / _tracks_file(detector_revision))


def _tracks_file(detector_revision: str) -> str:
    from lap_core.encoders.tracks import TRACKING_VERSION

    return f"tracks-{TRACKING_VERSION}-{detector_revision or 'motion'}.npy"


def _compute(
    root: Path,
    videos: Sequence[Video],
    names: Sequence[str],
    write: Callable[[Video, Path], None],
    stage: str,
    workers: int,
    progress: Progress,
) -> None:
    def lacks(video: Video) -> bool:
        return not all(is_whole(content_folder(root, video.content_key) / name) for name in names)

    def fill(video: Video) -> None:
        folder = content_folder(root, video.content_key)
        with FileLock(folder / ".lock"):  # a page and a job may ask at once
            if lacks(video):
                write(video, folder)

    if missing := list(filter(lacks, videos)):
        for video in missing:  # refuse before any work
            source_of(root, video)
        progress.begin(
            f"{stage} in {counted(len(missing), 'video')}", sum(v.frames for v in missing)
        )
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(fill, missing))


def _last_of_each_step(footage: Footage, stride: int, progress: Progress) -> Generator[Picture]:
    to_picture = Scaler(footage.geometry, patches.PICTURE_SIZE, is_exact=False)
    for number, frame in enumerate(footage.scan(), 1):
        if number % stride == 0:
            yield to_picture(frame)
            progress.advance(stride)


def _save(path: Path, values: Array) -> None:
    with atomic(path) as unfinished:
        np.save(unfinished, values)
