"""Generated yards with walkers, for the two claims that no public footage here can test.

In `write_scene_dependent`, one behaviour is normal in one yard and abnormal in the other. In
`write_lead_ups`, each event comes at a random time, after a warning sign that is not part of it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from lap_core.media.encode import write_video
from lap_core.timeline import Array

FPS = 15
LEAD_UPS = ("bolt", "collapse", "trespass")
_WIDTH, _HEIGHT = 256, 160
_LAWN_Y = 112  # nobody walks below this line
_WALK, _RUN = 22.0, 75.0  # pixels a second
_EVENT_S = 2.0


@dataclass(frozen=True)
class Pose:
    x: float
    y: float
    lean: float = 0  # degrees


Walker = Callable[[float], Pose]
Take = tuple[str, str, list[Walker], float | None]  # yard, split, cast, the event's start


def write_scene_dependent(folder: Path, seed: int = 0) -> Path:
    """People run in yard A all day; in yard B a runner is the event. Both yards look the same."""
    rng = np.random.default_rng(seed)
    takes: list[Take] = []
    for split in ("train", "train", "train", "test", "test", "test"):
        runners = [_crossing(rng, _RUN, at_s) for at_s in np.arange(0, 12, 2.5)]
        takes.append(("A", split, [*_crowd(rng), *runners], None))
        at_s = rng.uniform(3, 9)
        runner = [_crossing(rng, _RUN, at_s)] if split == "test" else []
        takes.append(
            ("B", split, [*_crowd(rng), *runner], at_s - _WIDTH / _RUN / 2 if runner else None)
        )
    return _write(folder, takes, _WIDTH / _RUN, rng)


def write_lead_ups(
    folder: Path, kinds: Sequence[str] = LEAD_UPS, events: int = 12, seed: int = 0
) -> Path:
    rng = np.random.default_rng(seed)
    takes: list[Take] = [("A", "train", _crowd(rng), None) for _ in range(6)]
    for number in range(events):
        start_s = rng.uniform(4, 9.5)
        culprit = _culprit(rng, kinds[number % len(kinds)], start_s)
        takes.append(("A", "test", [*_crowd(rng), culprit], start_s))
    return _write(folder, takes, _EVENT_S, rng)


def _crossing(rng: Generator, speed: float, in_middle_s: float, y: float | None = None) -> Walker:
    velocity = speed * rng.uniform(0.85, 1.15) * rng.choice([-1, 1])
    row, drift = y or rng.uniform(25, 90), 0 if y else rng.normal(0, 0.8)
    return lambda t: Pose(
        _WIDTH / 2 + velocity * (t - in_middle_s), row + drift * (t - in_middle_s)
    )


def _crowd(rng: Generator) -> list[Walker]:
    return [_crossing(rng, _WALK, at_s) for at_s in rng.uniform(-4, 16, 7)]


def _culprit(rng: Generator, kind: str, start_s: float) -> Walker:
    """Speeds up and then runs; sways and then falls; or turns towards the lawn and steps on it."""
    lead_s = rng.uniform(1.2, 2.2)
    walk = _crossing(rng, _WALK, start_s + 1, _LAWN_Y - 10 - 16 * lead_s)

    def pose(t: float) -> Pose:
        since = t - start_s
        warned = min(max(since + lead_s, 0), lead_s)
        if since > _EVENT_S:
            return Pose(-99, -99)
        if kind == "bolt":
            return walk(t + 0.5 * warned**2 / lead_s + 2.4 * max(since, 0))
        if kind == "collapse":
            sway = 22 * warned / lead_s * np.sin(9 * min(since, 0))
            struggle = min(max(since, 0) * 4, 1) * (80 + 25 * np.sin(9 * since))
            return replace(walk(min(t, start_s)), lean=sway + struggle)
        return replace(walk(t), y=walk(t).y + 16 * max(since + lead_s, 0))

    return pose


def _write(folder: Path, takes: list[Take], event_s: float, rng: Generator) -> Path:
    folder.mkdir(parents=True)
    ground = cv2.GaussianBlur(rng.normal(150, 40, (_HEIGHT, _WIDTH)), (0, 0), 1.5)[..., None]
    ground = ground * np.where(np.arange(_HEIGHT)[:, None, None] < _LAWN_Y, 1, [0.6, 0.9, 0.5])
    rows = ["video,label,split,scene,start_s,end_s"]
    for number, (yard, split, cast, start_s) in enumerate(takes):
        write_video(folder / f"{number:02}.mp4", _pictures(ground, cast, rng), FPS)
        label, event = (
            ("abnormal", f"{start_s},{start_s + event_s}") if start_s else ("normal", ",")
        )
        rows.append(f"{number:02},{label},{split},{yard},{event}")
    (folder / "labels.csv").write_text("\n".join(rows), "utf-8")
    return folder


def _pictures(ground: Array, cast: list[Walker], rng: Generator) -> Iterator[Array]:
    coats = rng.integers(20, 110, (len(cast), 3)).tolist()
    grain = rng.normal(0, 2, (7, *ground.shape[:2], 1))
    for frame in range(12 * FPS):
        picture = (ground + grain[frame % 7]).clip(0, 255).astype(np.uint8)
        for walker, coat in zip(cast, coats, strict=True):
            pose = walker(frame / FPS)
            head = (
                pose.x + 11 * np.sin(np.radians(pose.lean)),
                pose.y - 11 * np.cos(np.radians(pose.lean)),
            )
            cv2.ellipse(picture, ((pose.x, pose.y), (9, 20), pose.lean), coat, -1, cv2.LINE_AA)
            cv2.ellipse(picture, (head, (7, 7), 0), (225, 190, 160), -1, cv2.LINE_AA)
        yield picture
