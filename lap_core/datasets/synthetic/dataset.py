"""Plan the sample clips, and write them as a dataset folder."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import cycle
from pathlib import Path

import numpy as np

from . import scripts
from .canvas import Picture
from .recording import record
from .sites import VIEWS

FPS = 25
NORMAL = "normal"

_MORNINGS = {"test": datetime(2026, 3, 14, 8), "train": datetime(2026, 3, 13, 8)}
_LASTING_EVENTS = {"Fire", "Crash"}  # a blaze or a wreck is still there when the clip ends
_COLUMNS = ["video", "label", "split", "scene", "start_time", "start_frame", "end_frame"]


@dataclass(frozen=True)
class Clip:
    """All that is needed to draw one clip, together with its truth."""

    name: str
    scene: str
    label: str  # "normal" or the event's category
    split: str  # "train" or "test"
    start_time: datetime
    frames: int
    fps: float
    event: tuple[int, int] | None  # 0-based frames, end excluded; the lead-up is not part of it
    seed: int

    def pictures(self) -> Iterator[Picture]:
        """Draw the frames one by one, each a new RGB array. Shape: (360, 640, 3)."""
        rng = np.random.default_rng(self.seed)
        if self.event is None:
            actors = scripts.normal(rng)
        else:
            start_s, end_s = (frame / self.fps for frame in self.event)
            cue = scripts.Cue(start_s - rng.uniform(1.5, 2.5), start_s, end_s)
            actors = scripts.EVENTS[self.label](rng, VIEWS[self.scene].camera, cue)
        return record(self.scene, actors, self.start_time, self.frames, self.fps)


def plan_clips(seed: int = 0) -> list[Clip]:
    """Plan, for each camera and split, one normal clip and one event. Nothing is drawn.

    No camera has the same kind of event in both splits. Events and normal clips alternate,
    starting with a fire, so that the first few clips already make a demonstration.
    """
    rng = np.random.default_rng(seed)
    kinds = cycle(scripts.EVENTS)
    clips = []
    for split, morning in _MORNINGS.items():
        takes = [(scene, label) for scene in VIEWS for label in (next(kinds), NORMAL)]
        for hour, (scene, label) in enumerate(takes):
            start_time = morning + timedelta(hours=hour, minutes=int(rng.integers(60)))
            frames = int(rng.integers(11 * FPS, 14 * FPS))
            clip = Clip(
                name=f"{scene}_{start_time:%Y-%m-%d_%H-%M-%S}",
                scene=scene,
                label=label,
                split=split,
                start_time=start_time,
                frames=frames,
                fps=FPS,
                event=_plan_event(rng, label, frames),
                seed=int(rng.integers(2**32)),
            )
            clips.append(clip)
    return clips


def _plan_event(rng: np.random.Generator, label: str, frames: int) -> tuple[int, int] | None:
    if label == NORMAL:
        return None
    # Events take under half of a clip, so that its usual picture is the normal one.
    length = int(rng.integers(3 * FPS, round(4.5 * FPS)))
    aftermath = (
        0 if label in _LASTING_EVENTS else int(rng.integers(round(1.5 * FPS), round(2.5 * FPS)))
    )
    return frames - aftermath - length, frames - aftermath


def write_labels(clips: Iterable[Clip], folder: Path) -> Path:
    """Write the clips' truth to `labels.csv` in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / ".labels.csv.partial"
    with partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for clip in clips:
            about = [clip.name, clip.label, clip.split, clip.scene, clip.start_time.isoformat()]
            writer.writerow([*about, *(clip.event or ("", ""))])
    return partial.replace(folder / "labels.csv")


def write_clip(clip: Clip, folder: Path) -> Path:
    """Draw the clip and encode it as `<name>.mp4` in `folder`."""
    from lap_core.media.encode import write_video  # planning needs no video library

    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{clip.name}.mp4"
    write_video(path, clip.pictures(), clip.fps)
    return path
