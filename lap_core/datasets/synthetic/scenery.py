"""Things that never move, and so are drawn once per scene."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from . import textures
from .camera import Floats, Point, unit
from .canvas import Canvas, Colour, Picture, Rods

Span = tuple[float, float]


def sky(canvas: Canvas, zenith: Colour, horizon: Colour) -> None:
    height = len(canvas.picture) // 4
    canvas.picture[:] = horizon
    canvas.picture[:height] = np.linspace(zenith, horizon, height)[:, None]


def ground(canvas: Canvas, xs: Span, ys: Span, texture: Picture, tile_m: float = 6) -> None:
    along, across = (xs[1] - xs[0], 0, 0), (0, ys[1] - ys[0], 0)
    canvas.surface((xs[0], ys[0], 0), along, across, texture, (tile_m, tile_m))


@dataclass(frozen=True)
class Block:
    """A building, container or hedge. Its front faces the road."""

    xs: Span
    ys: Span
    zs: Span
    wall: Picture
    tile_m: tuple[float, float] = (3, 3)

    @property
    def corners(self) -> Floats:
        return np.array(list(product(self.xs, self.ys, self.zs)), float)

    def draw(self, canvas: Canvas) -> None:
        (left, right), (front, back), (bottom, top) = self.xs, self.ys, self.zs
        length, depth, up = (right - left, 0, 0), (0, back - front, 0), (0, 0, top - bottom)
        faces = [
            ((left, front, bottom), depth, up, (-1, 0, 0)),
            ((right, front, bottom), depth, up, (1, 0, 0)),
            ((left, front, bottom), length, up, (0, -1, 0)),
            ((left, front, top), length, depth, (0, 0, 1)),
        ]
        for corner, along, across, normal in faces:
            if np.subtract(canvas.camera.position, corner) @ normal > 0:
                light = 0.66 + 0.34 * max(float(canvas.sun @ normal), 0)
                lit = (self.wall * np.float32(light)).astype(np.uint8)
                canvas.surface(corner, along, across, lit, self.tile_m)


def sticks(x: float, y: float, parts: list[tuple[Point, Point, float, Colour]]) -> Rods:
    starts, ends, radii, colours = (np.array(column, float) for column in zip(*parts, strict=True))
    return Rods((x, y, 0), np.stack([starts, ends], 1), np.stack([radii, radii], 1), colours)


def tree(x: float, y: float, height: float = 6.5) -> Rods:
    rng = np.random.default_rng(abs(round(100 * x + y)))
    boughs = unit(rng.normal(size=(16, 1, 3))) * height * 0.2
    sprays = unit(rng.normal(size=(16, 45, 3)))
    leaves = (boughs + sprays * height * 0.11).reshape(-1, 3)
    light = 0.75 + 0.22 * sprays[..., 2].ravel() + 0.6 * leaves[:, 2] / height
    order = np.argsort(light - leaves[:, 1] / 2)
    tips = rng.normal(0, 0.09, (len(leaves), 2, 3)) + leaves[order, None] + (0, 0, height * 0.64)
    greens = light[order, None] * rng.normal((104, 142, 66), (10, 7, 6), leaves.shape)
    return Rods(
        (x, y, 0),
        np.concatenate([[[(0, 0, 0), (0, 0, height * 0.6)]], tips]),
        np.vstack([(0.18, 0.11), rng.uniform(0.06, 0.2, (len(leaves), 2))]),
        np.vstack([(92, 74, 58), greens]),
    )


def street_lamp(x: float, y: float) -> Rods:
    steel = (120, 126, 130)
    head = ((0, -1.1, 6.2), (0, -1.7, 6.2), 0.12, (220, 222, 218))
    return sticks(
        x, y, [((0, 0, 0), (0, 0, 6), 0.07, steel), ((0, 0, 6), head[0], 0.04, steel), head]
    )


def traffic_light(x: float, y: float) -> Rods:
    lamps = {3.3: (96, 34, 30), 3.0: (104, 80, 30), 2.7: (70, 255, 160)}
    return sticks(
        x,
        y,
        [
            ((0, 0, 0), (0, 0, 2.6), 0.06, (70, 74, 78)),
            ((0, 0, 2.68), (0, 0, 3.32), 0.2, (30, 32, 34)),
            *(((0, 0, z), (0, 0, z), 0.11, colour) for z, colour in lamps.items()),
        ],
    )


def barrier(x: float, y: float) -> Rods:
    """A lowered red and white boom."""
    stripes = (210, 44, 38), (240, 240, 236)
    boom = [((i / 2, 0, 1), (i / 2 + 0.5, 0, 1), 0.07, stripes[i % 2]) for i in range(12)]
    return sticks(x, y, [*boom, ((0, 0, 0.1), (0, 0, 1), 0.2, (236, 186, 40))])


def fence(x: float, y: float) -> Rods:
    """One panel, three metres long."""
    green = (62, 92, 80)
    bars = [((i / 4, 0, 0), (i / 4, 0, 2.1), 0.02 if i else 0.05, green) for i in range(12)]
    return sticks(x, y, [*bars, *(((0, 0, z), (3, 0, z), 0.025, green) for z in (0.3, 1.8))])


def container(x: float, y: float, colour: Colour, level: int = 0) -> Block:
    zs = (2.6 * level, 2.6 * level + 2.55)
    return Block((x, x + 6), (y, y + 2.4), zs, textures.corrugated(colour))
