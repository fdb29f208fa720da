"""A pinhole camera. The world is in metres: x along the road, y across it, z up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Point = tuple[float, float, float]

WIDTH, HEIGHT = 640, 360
NEAR_M = 1.0


@dataclass(frozen=True)
class Camera:
    position: Point
    target: Point
    focal_px: float = 620
    oversampling: int = 1

    @cached_property
    def matrix(self) -> Floats:
        """Take an offset from the camera to homogeneous pixels. Shape: (3, 3)."""
        forward = unit(np.subtract(self.target, self.position))
        right = unit(np.cross(forward, (0, 0, 1)))
        lens = np.array([[self.focal_px, 0, WIDTH / 2], [0, self.focal_px, HEIGHT / 2], [0, 0, 1]])
        lens[:2] *= self.oversampling
        return np.asarray(lens @ np.stack([right, np.cross(forward, right), forward]))

    def project(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """Give pixels, and pixels per metre at each point. Shapes: (..., 3) -> (..., 2), (...)."""
        rays = np.subtract(points, self.position) @ self.matrix.T
        depth = np.maximum(rays[..., 2], NEAR_M)
        return rays[..., :2] / depth[..., None], self.focal_px * self.oversampling / depth

    def sees(self, point: ArrayLike, radius_m: float) -> bool:
        (column, row), scale = self.project(point)
        margin = radius_m * scale
        return bool(
            self.depth(point) > NEAR_M + radius_m
            and -margin < column < WIDTH * self.oversampling + margin
            and -margin < row < HEIGHT * self.oversampling + margin
        )

    def depth(self, point: ArrayLike) -> float:
        return float(np.subtract(point, self.position) @ self.matrix[2])

    def clip(self, polygon: Floats) -> Floats:
        """Cut off the part of a convex polygon that lies behind the lens."""
        kept = []
        for start, end in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
            before, after = self.depth(start) - NEAR_M, self.depth(end) - NEAR_M
            if before >= 0:
                kept.append(start)
            if before * after < 0:
                kept.append(start + (end - start) * before / (before - after))
        return np.reshape(kept, (-1, 3))


def unit(vectors: ArrayLike) -> Floats:
    return np.asarray(vectors / np.linalg.norm(np.asarray(vectors), axis=-1, keepdims=True))


def rotation(heading: float, roll: float = 0.0) -> Floats:
    """Roll row vectors about the x axis, then turn them about the vertical. Shape: (3, 3)."""
    (cos, cos_roll), (sin, sin_roll) = np.cos([heading, roll]), np.sin([heading, roll])
    rolled = np.array([[1, 0, 0], [0, cos_roll, sin_roll], [0, -sin_roll, cos_roll]])
    return np.asarray(rolled @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]))
