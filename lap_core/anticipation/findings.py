"""What every one-class head says about a video."""

from dataclasses import dataclass

from lap_core.timeline import Array, Spans


@dataclass(frozen=True)
class Findings:
    """A row per step. No row uses a frame after the end of its own span."""

    steps: Spans
    surprise: Array  # (steps,) 0 where there is nothing to judge, and higher for the stranger
    ahead: Array  # (steps, horizons) the surprise expected up to each of `HORIZONS_S`
    boxes: Array  # (steps, 4) left, top, right and bottom of the cause, from 0 to 1; NaN if none
    reasons: Array  # (steps,) an index into the head's `REASONS`
