"""A stretch of footage as an MP4 that any player opens, with a record of where it came from."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from lap_core.errors import LapError
from lap_core.export.records import wall_clock
from lap_core.files import atomic
from lap_core.library.playback import frame_index
from lap_core.media.encode import write_timed_video
from lap_core.media.footage import open_footage
from lap_core.media.pictures import Picture, Scaler
from lap_core.workspace import Workspace
from lap_core.workspace.records import Json, Video
from lap_core.workspace.sources import source_of
from lap_core.workspace.timelines import Timelines

_ROUNDING_S = 0.05  # lengths are shown to a tenth of a second


def frames_between(
    workspace: Workspace, video: Video, start_s: float, end_s: float
) -> tuple[int, int]:
    """The half-open frames of a stretch, which must lie wholly within the video."""
    if not 0 <= start_s < end_s <= video.duration_s + _ROUNDING_S:
        raise LapError(
            f"'{video.name}' runs from 0 to {video.duration_s:.1f} s, so it has no stretch from "
            f"{start_s:g} to {end_s:g} s. Give a start and a later end within it."
        )
    clock = Timelines(workspace.root, video).clock
    return clock.first_frame_from(start_s), clock.first_frame_from(end_s)


def write_clip(
    workspace: Workspace, video: Video, start_frame: int, end_frame: int, path: Path
) -> Json:
    """Exactly these frames at full size, without sound. The record goes beside it, as `.json`."""
    source, index = source_of(workspace.root, video), frame_index(workspace, video)
    if not 0 <= start_frame < end_frame <= video.frames:
        raise LapError(
            f"That stretch is not within the {video.duration_s:.1f} s of '{video.name}'."
        )
    footage = open_footage(source, video.fps)
    scale = Scaler(footage.geometry, footage.geometry.fit(max(index.info.width, index.info.height)))
    start_s, end_s = index.seconds[[start_frame, end_frame]].tolist()

    def timed() -> Iterator[tuple[Picture, float, float]]:
        frames = takewhile(lambda pair: pair[0] < end_frame, footage.read(index, start_frame))
        for number, frame in frames:
            yield scale(frame), index.seconds[number] - start_s, index.seconds[number + 1] - start_s

    write_timed_video(path, timed())
    record = {
        "source": source.name,
        "source_sha256": _sha256(source) if source.is_file() else None,
        "dataset": video.dataset.name,
        "video": video.name,
        "scene": video.scene,
        "start_time": wall_clock(video, start_s),
        "start_s": round(start_s, 6),
        "end_s": round(end_s, 6),
        "start_frame": start_frame,
        "end_frame": end_frame,
        "clip_sha256": _sha256(path),
    }
    with atomic(record_path(path)) as partial:
        partial.write_text(json.dumps(record, indent=1, ensure_ascii=False), "utf-8")
    return record


def record_path(clip: Path) -> Path:
    return clip.with_name(f"{clip.name}.json")


def zipped_clip(workspace: Workspace, video: Video, start_frame: int, end_frame: int) -> bytes:
    """The clip and its record as one download."""
    archive = io.BytesIO()
    with TemporaryDirectory() as folder, zipfile.ZipFile(archive, "w") as files:
        path = Path(folder) / f"frames-{start_frame}-{end_frame}.mp4"
        write_clip(workspace, video, start_frame, end_frame, path)
        for file in (path, record_path(path)):
            files.write(file, file.name)
    return archive.getvalue()


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
