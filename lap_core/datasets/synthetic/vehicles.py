"""Cars as lit polygon meshes. A car's nose points along its own x axis."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .camera import Floats, Point, rotation, unit
from .canvas import Canvas, Colour, fixed_point

Model = Literal["saloon", "hatchback", "van"]
Face = tuple[Floats, Colour | None]  # corners, anticlockwise from outside; None takes the paint

HALF_LENGTH_M = 2.15
_HALF_WIDTH_M = 0.88
_GLASS, _RUBBER, _ALLOY, _SKY = (34, 46, 58), (24, 24, 26), (196, 200, 204), (214, 226, 240)

# Cross-sections as (x, half width, top), from the tail to the nose.
_BODY = [
    (-2.15, 0.72, 0.84),
    (-2.0, 0.85, 0.95),
    (-1.6, 0.88, 0.98),
    (1.0, 0.88, 0.96),
    (1.65, 0.88, 0.89),
    (2.0, 0.83, 0.8),
    (2.15, 0.7, 0.7),
]
# Pillars as (x at the waist, x at the roof, height of the roof), from the tail to the nose.
_CABINS: dict[Model, list[Point]] = {
    "saloon": [(-1.6, -0.95, 1.4), (-0.3, -0.35, 1.45), (1.1, 0.3, 1.41)],
    "hatchback": [(-2.02, -1.65, 1.47), (-1.2, -1.1, 1.52), (-0.2, -0.25, 1.53), (1.15, 0.4, 1.48)],
    "van": [(-2.05, -2.0, 1.95), (0.15, 0.15, 1.97), (1.35, 0.8, 1.86)],
}


@dataclass(frozen=True)
class _Mesh:
    corners: Floats  # (V, 3), face after face in drawing order
    bounds: NDArray[np.int64]  # (F, 2), each face's slice of the corners
    normals: Floats  # (F, 3)
    colours: Floats  # (F, 3), NaN where the paint shows


@dataclass(frozen=True)
class Car:
    position: Point
    heading: float
    model: Model
    paint: Colour
    roll: float = 0.0
    wrecked: bool = False

    @cached_property
    def _corners(self) -> Floats:
        local = _mesh(self.model, self.wrecked).corners
        corners = local @ rotation(self.heading, self.roll)
        return np.asarray(corners + self.position - (0, 0, corners[:, 2].min()))

    def shadow(self) -> list[Floats]:
        return [np.vstack([self._corners[::3], self._corners[::3] * (1, 1, 0)])]

    def draw(self, canvas: Canvas) -> None:
        mesh = _mesh(self.model, self.wrecked)
        normals = mesh.normals @ rotation(self.heading, self.roll)
        to_eye = unit(canvas.camera.position - self._corners[mesh.bounds[:, 0]])
        facing = (normals * to_eye).sum(axis=1)
        diffuse = 0.52 + 0.14 * normals[:, 2] + 0.4 * np.maximum(normals @ canvas.sun, 0)
        colours = np.where(np.isnan(mesh.colours), self.paint, mesh.colours) * diffuse[:, None]
        # Gloss: faces that point up mirror the sky, most of all at a glancing angle.
        gloss = np.maximum(normals[:, 2], 0) * (0.16 + 0.3 * (1 - facing) ** 3)
        colours += gloss[:, None] * (_SKY - colours)
        pixels = fixed_point(canvas.camera.project(self._corners)[0])
        outlines = (pixels[start:end] for start, end in mesh.bounds[facing > 0].tolist())
        canvas.fill(outlines, colours[facing > 0])


@cache
def _mesh(model: Model, wrecked: bool) -> _Mesh:
    """Order the parts so that hiding the faces that point away is all the sorting they need."""
    left = [*_body(), *_trim(), *_cabin(model), *(_damage() if wrecked else ())]
    faces = [
        (side, colour) for corners, colour in left for side in (corners, corners[::-1] * (1, -1, 1))
    ]
    polygons = [_crumple(corners) if wrecked else corners for corners, _ in faces]
    return _Mesh(
        corners=np.vstack(polygons),
        bounds=np.array(list(pairwise(np.cumsum([0, *map(len, polygons)])))),
        normals=unit([np.cross(p, np.roll(p, -1, axis=0)).sum(axis=0) for p in polygons]),
        colours=np.array([colour or (np.nan,) * 3 for _, colour in faces]),
    )


def _body() -> Iterator[Face]:
    sections = np.array(
        [
            [
                (x, 0, 0.22),
                (x, width - 0.05, 0.22),
                (x, width, 0.36),
                (x, width, top - 0.2),
                (x, width - 0.04, top - 0.08),
                (x, width - 0.14, top - 0.02),
                (x, 0, top + 0.02),
            ]
            for x, width, top in _BODY
        ]
    )
    for rear, front in pairwise(sections):
        for i in range(len(rear) - 1):
            yield np.array([rear[i], rear[i + 1], front[i + 1], front[i]]), None if i else _RUBBER
    yield sections[0, ::-1], None
    yield sections[-1], None


def _trim() -> Iterator[Face]:
    def end_panel(x: float, ys: tuple[float, float], zs: tuple[float, float]) -> Floats:
        corners = np.array([(x, ys[i], zs[j]) for i, j in [(0, 0), (1, 0), (1, 1), (0, 1)]])
        return corners if x > 0 else corners[::-1]

    for x, lamp, z in [
        (HALF_LENGTH_M, (330, 330, 310), 0.54),
        (-HALF_LENGTH_M, (250, 30, 28), 0.66),
    ]:
        yield end_panel(x, (0, 0.62), (0.24, 0.36)), _RUBBER
        yield end_panel(x, (0.42, 0.72), (z, z + 0.11)), lamp
        yield end_panel(x, (0, 0.22), (0.38, 0.46)), (270, 270, 260)
    yield end_panel(HALF_LENGTH_M, (0, 0.35), (0.52, 0.63)), _RUBBER
    turn = np.linspace(0, 2 * np.pi, 14, endpoint=False)
    disc = np.stack([np.sin(turn), np.zeros_like(turn), np.cos(turn)], axis=1)
    for x in (-1.3, 1.33):
        hub = np.array([x, _HALF_WIDTH_M, 0.33])
        yield np.maximum(hub + 0.4 * disc, (-9, 0, 0.22)), (10, 10, 12)
        yield hub + 0.33 * disc, (40, 40, 42)
        yield hub + 0.21 * disc, _ALLOY
        for gap in disc[::3]:
            yield hub + 0.125 * gap + 0.03 * disc[::4], _RUBBER
    for x in (-1.0, 0.0):
        handle = [(x, 0.75), (x, 0.765), (x + 0.17, 0.765), (x + 0.17, 0.75)]
        yield np.array([(along, _HALF_WIDTH_M, z) for along, z in handle]), _RUBBER


def _cabin(model: Model) -> Iterator[Face]:
    def window(frame: Floats, border: tuple[float, float, float]) -> Face:
        return frame + (frame.mean(axis=0) - frame) * border, _GLASS

    pillars = np.array(
        [
            [(waist, 0.79, 0.94), (roof, 0.62, top - 0.04), (roof, 0, top), (waist, 0, 0.96)]
            for waist, roof, top in _CABINS[model]
        ]
    )
    for index, (rear, front) in enumerate(pairwise(pillars)):
        side = np.array([rear[0], rear[1], front[1], front[0]])
        yield side, None
        if model != "van" or index:
            yield window(side, (0.17, 0.2, 0.2))
        yield np.array([rear[1], rear[2], front[2], front[1]]), None
    for end in (pillars[0, ::-1], pillars[-1]):
        yield end, None
        glass, colour = window(end, (0.16, 0, 0.16))
        yield glass * (1, 0.9, 1), colour


def _damage() -> Iterator[Face]:
    """A gaping engine bay with torn metal in it, under a bonnet that has folded up."""
    yield np.array([(1.2, 0, 1), (2.15, 0, 0.76), (2.1, 0.72, 0.7), (1.2, 0.78, 0.95)]), _RUBBER
    rng = np.random.default_rng(0)
    for index in range(36):
        shard = rng.uniform((1.4, 0, 0.3), (2.25, 0.9, 0.9)) + rng.normal(0, 0.13, (3, 3))
        yield shard, (_RUBBER, None, _RUBBER, _ALLOY)[index % 4]
    folds = [(1.1, 0.98), (1.6, 1.5), (2.05, 1.2)]
    for (rear, low), (front, high) in pairwise(folds):
        sheet = np.array([(rear, 0, low), (front, 0, high), (front, 0.7, high), (rear, 0.72, low)])
        yield sheet[::-1], _RUBBER
        yield sheet, None


def _crumple(corners: Floats) -> Floats:
    crush = np.maximum(corners[:, :1] - 0.8, 0)
    dents = np.sin(corners @ np.array([[13, 7, 17], [9, 15, 5], [21, 11, 8]]))
    return np.asarray(corners + (0.015 + 0.08 * crush) * dents - crush * (0.33, 0, 0))
