"""What the model is given, and what it can say about it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lap_core.timeline import Array, Spans

REASONS = ("There is no object to judge.", "An object does not move as this scene's objects do.")
NO_OBJECT, UNEXPECTED_OBJECT = range(len(REASONS))


@dataclass(frozen=True, eq=False)
class Clip:
    pictures: Callable[[], Iterator[Array]]  # every RGB frame, in order
    clock: Spans
    tracks: Array  # (N, 6) frame, track id, left, top, right, bottom; in order of frame
    scene: int | None  # None: a scene that training never saw
