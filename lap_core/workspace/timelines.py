"""A stored video's clock, streams and truth, as timelines."""

from pathlib import Path
from zipfile import BadZipFile

from lap_core.datasets.annotation import NORMAL, frame_range
from lap_core.errors import LapError
from lap_core.media.index import FrameIndex
from lap_core.timeline import Spans, Timeline
from lap_core.workspace.arrays import map_rows
from lap_core.workspace.tables import Stream, Video

INDEX_FILE = "index.npz"
THUMBNAILS_FILE = "thumbnails.jpg"


def content_folder(root: Path, content_key: str) -> Path:
    """Videos with the same content share what was computed from it."""
    return root / "arrays" / content_key


def load_index(root: Path, content_key: str) -> FrameIndex:
    path = content_folder(root, content_key) / INDEX_FILE
    try:
        return FrameIndex.load(path)
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise _damaged(path) from error


def load_stream(root: Path, stream: Stream, clock: Spans) -> Timeline:
    try:
        return Timeline(clock.snippets(), map_rows(root / stream["file"]))
    except (OSError, ValueError, EOFError) as error:
        raise _damaged(root / stream["file"]) from error


def load_truth(video: Video, clock: Spans) -> Timeline | None:
    """True on abnormal frames. None unless every frame's state is known."""
    if video.label == NORMAL:
        return Timeline.from_intervals(clock, [])
    if video.label is None or not video.events:
        return None
    return Timeline.from_intervals(clock, [frame_range(event, clock) for event in video.events])


def _damaged(path: Path) -> LapError:
    return LapError(f"{path} is missing or damaged. Add the video again to rebuild it.")
