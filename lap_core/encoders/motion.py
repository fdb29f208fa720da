"""The motion in a stretch of footage, from dense optical flow between a few of its frames."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from lap_core.timeline import Array

FLOW_SIZE = (128, 96)
GRID = (32, 24)

_TOP_CELLS = np.array([16, 4, 64, 192, GRID[0] * GRID[1]])
AGITATIONS = slice(len(_TOP_CELLS))
_DIRECTIONS = 8
_REGIONS = (4, 3)
WIDTH = 3 * len(_TOP_CELLS) + 1 + _DIRECTIONS + _REGIONS[0] * _REGIONS[1]


class MotionDescriber:
    """Keeps the flow estimator's buffers, so it serves one thread."""

    def __init__(self) -> None:
        self._estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._estimator.setFinestScale(1)

    def __call__(self, greys: Sequence[Array], step: float) -> Array:
        """`WIDTH` speeds, in percent of the picture's height per unit of the `step` between greys.

        In order: agitation, speed and acceleration, each as the mean of its 16, 4, 64, 192 and
        768 highest cells; the camera's speed; speed by direction; and speed by region. Agitation
        is movement that does not add up to travel, as in a struggle, a collision or flames.
        """
        if len(greys) < 2 or not step:
            return np.zeros(WIDTH, np.float32)
        flows = np.stack([self._flow(*pair) for pair in pairwise(greys)])  # (steps, cells) complex
        camera = np.median(flows.real, 1) + 1j * np.median(flows.imag, 1)
        flows -= camera[:, None]
        speeds = np.abs(flows)
        speed = speeds.mean(0)
        agitation = speed - np.abs(flows.mean(0))
        acceleration = np.abs(np.diff(flows, axis=0)).sum(0) / max(1, len(flows) - 1)
        ranked = -np.sort(-np.stack([agitation, speed, acceleration]))
        top_means = ranked.cumsum(1)[:, _TOP_CELLS - 1] / _TOP_CELLS
        sectors = np.round(np.angle(flows) / (2 * np.pi) * _DIRECTIONS).astype(int) % _DIRECTIONS
        by_direction = np.bincount(sectors.ravel(), speeds.ravel(), _DIRECTIONS) / speeds.size
        by_region = cv2.resize(speed.reshape(GRID[::-1]), _REGIONS, interpolation=cv2.INTER_AREA)
        parts = [top_means.ravel(), [np.abs(camera).mean()], by_direction, by_region.ravel()]
        return np.asarray(np.concatenate(parts).clip(0) * (100 / FLOW_SIZE[1] / step))

    def _flow(self, before: Array, after: Array) -> Array:
        flow = self._estimator.calc(before, after, None)  # type: ignore[call-overload]
        cells: Array = cv2.resize(flow, GRID, interpolation=cv2.INTER_AREA)
        return cells.view(np.complex64).ravel()
