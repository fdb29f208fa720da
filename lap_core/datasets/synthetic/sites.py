"""The four fixed views. All share one road, so that any script can play in any of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from . import scenery, textures
from .camera import HEIGHT, WIDTH, Camera, Point, unit
from .canvas import Canvas, Colour, Figure, Picture
from .scenery import Block, container, ground
from .textures import corrugated, facade, mottled, paving

# Distances from the centre line; the camera stands on the negative side.
LANE_Y = 1.6
PARKING_Y = -4.1
NEAR_KERB_Y, FAR_KERB_Y = -5.2, 3.4

_ENDLESS = (-150, 150)
_ASPHALT, _WHITE_PAINT, _YELLOW_PAINT = (92, 94, 99), (218, 218, 212), (220, 184, 66)

Scenery = tuple[list[Block], list[Figure]]


@dataclass(frozen=True)
class View:
    camera: Camera
    sun: Point
    build: Callable[[Canvas], Scenery]  # paints sky and ground, and returns what stands on it

    def canvas(self) -> Canvas:
        """Give a fresh copy of the empty view."""
        return Canvas(_background(self).copy(), self.camera, unit(self.sun))


@cache
def _background(view: View) -> Picture:
    picture = np.empty((2 * HEIGHT, 2 * WIDTH, 3), np.uint8)
    canvas = Canvas(picture, replace(view.camera, oversampling=2), unit(view.sun))
    blocks, figures = view.build(canvas)
    canvas.cast_shadows(block.corners for block in blocks)
    eye = view.camera.position
    for block in sorted(blocks, key=lambda b: (-b.ys[0], -abs(sum(b.xs) / 2 - eye[0]), b.zs)):
        block.draw(canvas)
    canvas.paint(figures)
    return np.asarray(cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))


def _road(canvas: Canvas, surface: Picture, pavement: Picture, lines: Colour) -> None:
    ground(canvas, _ENDLESS, (-30, 7), pavement, tile_m=3)
    ground(canvas, _ENDLESS, (NEAR_KERB_Y - 0.22, FAR_KERB_Y + 0.22), paving((206, 204, 198), 4), 4)
    ground(canvas, _ENDLESS, (NEAR_KERB_Y, FAR_KERB_Y), surface)
    ground(canvas, _ENDLESS, (FAR_KERB_Y - 0.2, FAR_KERB_Y), mottled((66, 66, 68)))
    paint = mottled(lines)
    ground(canvas, _ENDLESS, (-3.15, -3.05), paint)
    for x in range(-62, 62, 5):
        ground(canvas, (x, x + 2.2), (-0.07, 0.07), paint)


def _crossing(canvas: Canvas, x: float) -> None:
    paint = mottled(_WHITE_PAINT)
    ground(canvas, (x - 0.3, x + 3.3), (NEAR_KERB_Y, FAR_KERB_Y - 0.2), mottled(_ASPHALT))
    for y in np.arange(NEAR_KERB_Y + 0.4, FAR_KERB_Y - 0.6, 1.05):
        ground(canvas, (x, x + 3), (y, y + 0.52), paint)


def _high_street(canvas: Canvas) -> Scenery:
    scenery.sky(canvas, (140, 180, 224), (208, 222, 234))
    ground(canvas, _ENDLESS, (7, 150), mottled((150, 148, 142)))
    _road(canvas, mottled(_ASPHALT), paving((178, 174, 168), 4), _WHITE_PAINT)
    ground(canvas, (10, 17), (FAR_KERB_Y - 0.3, 150), mottled(_ASPHALT))
    _crossing(canvas, 5.5)
    bricks = [(176, 104, 80), (222, 204, 172), (150, 88, 74), (196, 190, 184)]
    shops = [(44, 98, 84), (46, 72, 122), (140, 48, 52)]
    blocks = []
    for index, x in enumerate([-19, -10, -1, 19, 28, 37, 46, 55, 64, 73]):
        xs, ys = (x, x + 9), (7, 19)
        blocks.append(Block(xs, ys, (0, 3), textures.shopfront(shops[index % 3]), (4.5, 3)))
        blocks.append(Block(xs, ys, (3, 12), facade(bricks[index % 4])))
    lights = [scenery.traffic_light(x, 4) for x in (9, 18)]
    return blocks, [*lights, scenery.street_lamp(-1, 4), *(scenery.tree(x, 4.4) for x in (27, 40))]


def _park_side(canvas: Canvas) -> Scenery:
    scenery.sky(canvas, (150, 186, 226), (226, 228, 226))
    ground(canvas, _ENDLESS, (7, 150), mottled((104, 136, 70), 0.08))
    _road(canvas, mottled(_ASPHALT), paving((186, 166, 146), 8), _WHITE_PAINT)
    ground(canvas, (-21, -14), (FAR_KERB_Y - 0.3, 150), mottled(_ASPHALT))
    _crossing(canvas, -11)
    walls = [(226, 214, 190), (182, 120, 96), (204, 208, 212)]
    blocks = [
        Block((x, x + 15), (27, 39), (0, 12), facade(walls[index % 3]))
        for index, x in enumerate([-9, -39, -56, -73, -90, -107, 8])
    ]
    hedge = mottled((72, 112, 56), 0.16)
    blocks += [Block(xs, (7, 8), (0, 0.9), hedge) for xs in [(-12, 12), (-70, -23)]]
    trees = [(3, 10), (-3, 11), (-10, 10), (-9, 20), (-25, 10), (-33, 11), (-43, 10), (-55, 10)]
    lights = [scenery.traffic_light(x, 4) for x in (-13, -22)]
    return blocks, [*lights, scenery.street_lamp(-3, 4), *(scenery.tree(*at) for at in trees)]


def _yard(canvas: Canvas) -> Scenery:
    scenery.sky(canvas, (176, 192, 210), (216, 220, 224))
    concrete = paving((164, 162, 156), 1)
    ground(canvas, _ENDLESS, (7, 150), concrete)
    _road(canvas, mottled(_ASPHALT), paving((170, 170, 166), 2), _WHITE_PAINT)
    ground(canvas, _ENDLESS, (-9.1, -8.95), mottled(_YELLOW_PAINT))
    blocks = [
        Block((-34, 14), (12, 30), (0, 6), textures.loading_bay((92, 126, 166)), (6, 6)),
        Block((-34, 14), (12, 30), (6, 9), corrugated((210, 214, 216))),
        container(-21, 7.5, (176, 70, 50)),
        container(-21, 7.5, (60, 122, 104), level=1),
        container(-28, 7.5, (214, 160, 56)),
        *(container(x, 9, (64, 96, 150), level) for x in (-42, -49, -56) for level in (0, 1)),
    ]
    timber = corrugated((196, 156, 104), 6).swapaxes(0, 1)
    for x, height in [(-8, 1.1), (-6.7, 2.2), (-2, 1.1), (-0.7, 1.1)]:
        blocks.append(Block((x, x + 1.2), (9, 10.2), (0, height), timber, (1.1, 1.1)))
    return blocks, [scenery.street_lamp(-12, 6.6)]


def _gate(canvas: Canvas) -> Scenery:
    scenery.sky(canvas, (146, 168, 206), (236, 222, 204))
    ground(canvas, _ENDLESS, (7, 150), mottled((150, 142, 128), 0.05))
    _road(canvas, mottled((104, 102, 102)), mottled((158, 152, 142), 0.05), _YELLOW_PAINT)
    ground(canvas, _ENDLESS, (-30, -9), mottled((112, 128, 72), 0.1))
    ground(canvas, (5, 12), (FAR_KERB_Y - 0.3, 60), mottled((104, 102, 102)))
    colours = [(58, 104, 160), (170, 74, 54), (200, 200, 196), (62, 124, 100), (206, 150, 60)]
    blocks = [
        Block((0.5, 4.5), (7.2, 10.2), (0, 2.8), textures.shopfront((222, 218, 206)), (4, 2.8)),
        Block((0.2, 4.8), (6.9, 10.5), (2.8, 3.05), mottled((70, 84, 104))),
        Block((-8, 40), (34, 50), (0, 8), textures.loading_bay((190, 194, 196)), (8, 8)),
        *(
            container(x, 15, colours[(index + 2 * level) % 5], level)
            for index, x in enumerate([-8, 14, 20.4, 26.8, 33.2, 42, 48.4, 54.8, 61.2])
            for level in range(1 + index % 2)
        ),
    ]
    panels = [scenery.fence(x, 7) for x in (*range(-12, -2, 3), *range(12, 72, 3))]
    return blocks, [*panels, scenery.barrier(5.4, 7), scenery.street_lamp(14, 4)]


VIEWS = {
    "junction-north": View(
        Camera((-5.5, -12, 2.9), (0, -3.8, 0.8), 540), (-0.5, -0.45, 0.8), _high_street
    ),
    "junction-east": View(
        Camera((6.2, -11.6, 2.8), (0, -4, 0.75), 540), (0.7, -0.2, 0.65), _park_side
    ),
    "depot-yard": View(Camera((4.2, -12.2, 3.1), (0, -3.8, 0.8), 540), (-0.3, -0.5, 0.9), _yard),
    "depot-gate": View(Camera((-6.2, -11.5, 2.7), (0, -4.1, 0.75), 540), (0.3, -0.7, 0.6), _gate),
}
