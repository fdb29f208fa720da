"""Anti-aliased drawing of world-space shapes, painted from back to front."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from .camera import Camera, Floats, Point

Picture = NDArray[np.uint8]
Colour = tuple[float, float, float]

_SUBPIXEL_BITS = 4
_HALF_TURN = np.linspace(np.pi / 2, 3 * np.pi / 2, 5)
_COMPASS = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])


class Figure(Protocol):
    """Something on stage, frozen at one moment."""

    @property
    def position(self) -> Point: ...

    def shadow(self) -> Iterable[Floats]:
        """Give groups of points whose convex hulls block the sun."""

    def draw(self, canvas: Canvas) -> None: ...


@dataclass(frozen=True)
class Canvas:
    picture: Picture
    camera: Camera
    sun: Floats  # unit vector towards the sun

    def paint(self, figures: Iterable[Figure]) -> None:
        visible = [figure for figure in figures if self.camera.sees(figure.position, 3.5)]
        self.cast_shadows(points for figure in visible for points in figure.shadow())
        for figure in sorted(visible, key=lambda figure: -self.camera.depth(figure.position)):
            figure.draw(self)

    def cast_shadows(self, blockers: Iterable[Floats]) -> None:
        """Darken the ground. Half resolution is quicker, and enlarging it softens the edges."""
        height, width = self.picture.shape[:2]
        light = np.full((height // 2, width // 2), 255, np.uint8)
        for points in blockers:
            pixels, _ = self.camera.project(points - points[:, 2:] * self.sun / self.sun[2])
            hull = cv2.convexHull(fixed_point(pixels / 2))
            cv2.fillConvexPoly(light, hull, (140,), cv2.LINE_AA, _SUBPIXEL_BITS)
        soft = cv2.cvtColor(
            cv2.resize(cv2.blur(light, (3, 3)), (width, height)), cv2.COLOR_GRAY2RGB
        )
        cv2.multiply(self.picture, soft, self.picture, 1 / 255)

    def fill(self, outlines: Iterable[NDArray[np.int32]], colours: Floats) -> None:
        """Fill convex outlines, given in `fixed_point` pixels."""
        for outline, colour in zip(outlines, colours.tolist(), strict=True):
            cv2.fillConvexPoly(self.picture, outline, colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def rods(self, ends: ArrayLike, radii: ArrayLike, colours: ArrayLike) -> None:
        """Draw rounded, tapering rods. Shapes: ends (N, 2, 3), radii (N, 2), colours (N, 3)."""
        pixels, scale = self.camera.project(ends)
        widths = np.maximum(np.multiply(radii, scale) - 0.5, 0.1)  # anti-aliasing adds the rest
        across, down = (pixels[:, 1] - pixels[:, 0]).T
        angles = np.arctan2(down, across)[:, None, None] + np.stack(
            [_HALF_TURN, _HALF_TURN + np.pi]
        )
        rims = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        # Three coats, each narrower, lighter and nearer the light, make a flat shape look round.
        coats = np.stack([rims, rims * 0.72 - (0.12, 0.2), rims * 0.36 - (0.25, 0.36)], axis=1)
        outlines = pixels[:, None, :, None] + coats * widths[:, None, :, None, None]
        shades = np.asarray(colours)[:, None] * np.array([[0.66], [0.86], [1.0]])
        self.fill(fixed_point(outlines.reshape(-1, 2 * len(_HALF_TURN), 2)), shades.reshape(-1, 3))

    def surface(
        self, corner: Point, along: Point, up: Point, texture: Picture, tile_m: tuple[float, float]
    ) -> None:
        """Cover a rectangle with a repeating texture, in perspective."""
        sides = np.array([along, up], float)
        outline = self.camera.clip(corner + np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) @ sides)
        if not len(outline):
            return
        mask = np.zeros(self.picture.shape[:2], np.uint8)
        pixels = fixed_point(self.camera.project(outline)[0])
        cv2.fillConvexPoly(mask, pixels, (255,), cv2.LINE_8, _SUBPIXEL_BITS)
        left, top, width, height = cv2.boundingRect(mask)
        if not width:
            return
        texel_m = np.divide(tile_m, texture.shape[1::-1]) / np.linalg.norm(sides, axis=1)
        plane = np.vstack([sides * texel_m[:, None], np.subtract(corner, self.camera.position)])
        warp = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ self.camera.matrix @ plane.T
        patch = cv2.warpPerspective(
            texture[::-1], warp, (width, height), borderMode=cv2.BORDER_WRAP
        )
        region = np.s_[top : top + height, left : left + width]
        cv2.copyTo(patch, mask[region], self.picture[region])

    def overlay(self, sprite: Picture, foot: Point, height_m: float) -> None:
        """Stand an RGBA sprite upright, with the middle of its lower edge at `foot`."""
        (column, row), scale = self.camera.project(foot)
        zoom = height_m * scale / len(sprite)
        width, height = sprite.shape[1] * zoom, len(sprite) * zoom
        left, top = max(int(column - width / 2), 0), max(int(row - height), 0)
        region = self.picture[top : max(int(row), 0), left : max(int(column + width / 2), 0)]
        if not region.size:
            return
        place = np.array([[zoom, 0, column - width / 2 - left], [0, zoom, row - height - top]])
        patch = cv2.warpAffine(sprite, place, region.shape[1::-1])
        opacity = cv2.extractChannel(patch, 3) * np.float32(1 / 255)
        colour = cv2.cvtColor(patch, cv2.COLOR_RGBA2RGB)
        region[:] = cv2.blendLinear(colour, region, opacity, 1 - opacity)


@dataclass(frozen=True)
class Rods:
    """A figure made of sticks and balls, placed relative to `position`. See `Canvas.rods`."""

    position: Point
    ends: Floats
    radii: Floats
    colours: Floats
    by_depth: bool = False  # otherwise later rods cover earlier ones

    def shadow(self) -> Floats:
        stride = 1 + len(self.ends) // 200  # a sample of a tree's leaves gives dappled shade
        points = self.ends[::stride, :, None] + self.radii[::stride, :, None, None] * _COMPASS
        return np.reshape(points + self.position, (-1, 2 * len(_COMPASS), 3))

    def draw(self, canvas: Canvas) -> None:
        depths = self.ends.mean(axis=1) @ canvas.camera.matrix[2]
        order = np.argsort(-depths) if self.by_depth else np.arange(len(depths))
        canvas.rods(self.ends[order] + self.position, self.radii[order], self.colours[order])


def fixed_point(pixels: Floats) -> NDArray[np.int32]:
    """Convert pixels to the sub-pixel integers that let slow movement look smooth."""
    return np.ascontiguousarray(pixels * 2**_SUBPIXEL_BITS, np.int32)
