"""Ordinary life: passing cars and walking people. An actor maps a time to its figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from .canvas import Colour, Figure
from .people import Looks, person, walking
from .sites import FAR_KERB_Y, LANE_Y, NEAR_KERB_Y, PARKING_Y
from .vehicles import Car, Model

Actor = Callable[[float], Sequence[Figure]]

TRAFFIC_M_PER_S = 6.5
WALK_M_PER_S = 1.25

_BUSY_S = (-8, 25)  # wider than any clip, which so opens and closes on a street in use
_MODELS: list[Model] = ["saloon", "saloon", "hatchback", "hatchback", "van"]
_PAINTS: list[Colour] = [
    (196, 34, 36),
    (36, 84, 176),
    (236, 236, 234),
    (170, 176, 184),
    (58, 62, 72),
    (36, 116, 104),
]
_SHIRTS: list[Colour] = [
    (206, 54, 48),
    (52, 112, 196),
    (236, 188, 56),
    (60, 142, 98),
    (232, 230, 224),
]
_TROUSERS: list[Colour] = [(50, 68, 108), (44, 44, 50), (92, 78, 62)]
_SKINS: list[Colour] = [(240, 196, 166), (208, 156, 118), (140, 96, 70)]
_HAIRS: list[Colour] = [(34, 28, 26), (84, 56, 36), (128, 98, 60)]


def random_car(rng: Generator) -> Car:
    return Car((0, 0, 0), 0, _pick(rng, _MODELS), _pick(rng, _PAINTS))


def random_looks(rng: Generator) -> Looks:
    return Looks(*(_pick(rng, colours) for colours in (_SHIRTS, _TROUSERS, _SKINS, _HAIRS)))


def parked_car(rng: Generator) -> Car:
    return replace(random_car(rng), position=(rng.uniform(-0.5, 0.5), PARKING_Y, 0))


def heading(direction: float) -> float:
    """Give the heading of travel along the road, for a direction of 1 or -1."""
    return 0 if direction > 0 else np.pi


def traffic(rng: Generator, lull_s: tuple[float, float] = (0, 0)) -> list[Actor]:
    """Send cars both ways in turn. None passes the middle of the view during the lull."""

    def drive(car: Car, direction: int, passes_s: float) -> Actor:
        def actor(time_s: float) -> list[Car]:
            x = direction * TRAFFIC_M_PER_S * (time_s - passes_s)
            return [replace(car, position=(x, -direction * LANE_Y, 0), heading=heading(direction))]

        return actor

    return [
        drive(random_car(rng), (-1) ** index, passes_s)
        for index, passes_s in enumerate(_arrivals(rng, gap_s=(2.6, 4)))
        if not lull_s[0] < passes_s < lull_s[1]
    ]


def walk(looks: Looks, direction: int, y: float, passes_s: float) -> Actor:
    def actor(time_s: float) -> list[Figure]:
        distance = WALK_M_PER_S * (time_s - passes_s)
        return [person((direction * distance, y, 0), heading(direction), walking(distance), looks)]

    return actor


def pedestrians(rng: Generator, *, near_side: bool = True) -> list[Actor]:
    paths = [(1, FAR_KERB_Y + 1.2), (-1, FAR_KERB_Y + 2.2)]
    if near_side:
        paths += [(1, NEAR_KERB_Y - 1.7), (-1, NEAR_KERB_Y - 0.9)]
    return [
        walk(random_looks(rng), direction, y, passes_s)
        for direction, y in paths
        for passes_s in _arrivals(rng, gap_s=(8, 15))
    ]


def _arrivals(rng: Generator, gap_s: tuple[float, float]) -> list[float]:
    first_s, last_s = _BUSY_S
    times = [first_s + rng.uniform(0, gap_s[1])]
    while times[-1] < last_s:
        times.append(times[-1] + rng.uniform(*gap_s))
    return times[:-1]


def _pick[T](rng: Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]
