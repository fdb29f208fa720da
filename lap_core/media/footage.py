"""One interface for video files and folders of images."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from lap_core.errors import UnreadableVideoError
from lap_core.media.image_folder import ImageFolder
from lap_core.media.index import FrameIndex, RunningClock
from lap_core.media.pictures import Frame, Geometry
from lap_core.media.video_file import VideoFile


class Footage(Protocol):
    geometry: Geometry
    nominal_fps: float
    expected_frames: int  # a guess for progress bars; headers are often wrong

    def scan(self) -> Generator[Frame]:
        """Every frame that decodes, in the order shown."""

    def stamp_s(self, frame: Frame) -> float:
        """The timestamp of a frame that the scan has just given; NaN if it has none."""

    def index(self) -> FrameIndex:
        """What the finished scan found."""

    def survey(self) -> FrameIndex | None:
        """The index without a scan; None if only a scan can tell."""

    def keyframes(self, index: FrameIndex, frames: Sequence[int]) -> Generator[tuple[int, Frame]]:
        """Those of these keyframes that decode, with their numbers. Nothing else is decoded."""

    def read(self, index: FrameIndex, start_frame: int) -> Generator[tuple[int, Frame]]:
        """Numbered frames from `start_frame` on, in a time that does not depend on where it is."""


def open_footage(path: Path, fps: float | None = None) -> Footage:
    """Check that `path` can be decoded. `fps` is the rate to assume if it has no timestamps."""
    try:
        return ImageFolder(path, fps) if path.is_dir() else VideoFile(path, fps)
    except OSError as error:
        raise UnreadableVideoError(f"Cannot read {path}: {error.strerror}.") from error


def with_times(footage: Footage, frames: Iterable[Frame]) -> Iterator[tuple[float, Frame]]:
    """Give the frames of a scan with their times, before the scan's end has made the index."""
    clock = RunningClock(footage.nominal_fps)
    return ((clock.time_of(footage.stamp_s(frame)), frame) for frame in frames)
