"""What happens in a clip: one script per label, each of which casts the actors."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from . import people
from .camera import Camera, Floats, Point
from .canvas import Colour, Figure, Rods
from .everyday import (
    TRAFFIC_M_PER_S,
    WALK_M_PER_S,
    Actor,
    heading,
    parked_car,
    pedestrians,
    random_car,
    random_looks,
    traffic,
    walk,
)
from .people import person, walking
from .plumes import Flames, Plumes, Smoke
from .sites import LANE_Y, NEAR_KERB_Y
from .vehicles import HALF_LENGTH_M

_PAVEMENT_Y = NEAR_KERB_Y - 1.7
_SPEEDING_M_PER_S = 12


@dataclass(frozen=True)
class Cue:
    """When the warning signs begin, when the event starts, and when it is over."""

    lead_up_s: float
    start_s: float
    end_s: float


Script = Callable[[Generator, Camera, Cue], list[Actor]]


def normal(rng: Generator) -> list[Actor]:
    # Some normal clips have a parked car too, or it alone would give a fire away.
    parked = [parked_car(rng)] if rng.random() < 0.3 else []
    return [*traffic(rng), *pedestrians(rng), lambda _: parked]


def fire(rng: Generator, camera: Camera, cue: Cue) -> list[Actor]:
    """A wisp of smoke leaves a parked car's bonnet; then the car burns to the end of the clip."""
    facing = _towards(camera)
    car = replace(parked_car(rng), heading=heading(facing))
    x, y, _ = car.position
    in_front = _nearer(car.position, camera)

    def actor(time_s: float) -> list[Figure]:
        if time_s < cue.lead_up_s:
            return [car]
        bonnet = (x + 1.3 * facing, y, 0.65)
        if time_s < cue.start_s:
            wisp = _ramp(time_s, cue.lead_up_s, cue.start_s)
            smoke = Smoke(bonnet, 1.2 + 1.2 * wisp, time_s, thickness=0.65 * wisp**0.5, grey=190)
            return [car, Plumes(in_front, [smoke])]
        blaze = _ramp(time_s, cue.start_s, cue.start_s + 1.2)
        soot = 1 - 0.7 * _ramp(time_s, cue.start_s, cue.start_s + 5)
        red, green, blue = (soot * channel for channel in car.paint)
        layers: list[Flames | Smoke] = [
            Smoke(bonnet, 3 + 2.6 * blaze, time_s, 0.7 + 0.3 * blaze, grey=90 - 62 * blaze),
            Flames((x, y, 0.6), 0.1 + 2.6 * blaze, time_s + 1.7),
            Flames((x + 1.4 * facing, y, 0.3), 1.5 + 1.3 * blaze, time_s),
        ]
        return [replace(car, paint=(red, green, blue)), Plumes(in_front, layers)]

    return [*traffic(rng), *pedestrians(rng, near_side=False), actor]


def crash(rng: Generator, camera: Camera, cue: Cue) -> list[Actor]:
    """A speeding car weaves out of the distance, crosses the centre line and hits another."""
    inbound = _towards(camera)
    culprit, victim = replace(random_car(rng), model="saloon"), random_car(rng)
    debris = _debris(rng, [culprit.paint, victim.paint, (30, 30, 32), (220, 232, 238)])
    impact_y, rest_y = inbound * LANE_Y, -3.2  # the wreck slides towards the camera

    def swerve(since_s: float) -> Point:
        weave = _ramp(cue.start_s + since_s, cue.lead_up_s, cue.lead_up_s + 0.4)
        weave -= _ramp(since_s, -0.6, 0)
        y = impact_y * (2 * _ramp(since_s, -0.9, 0) - 1) + 0.6 * weave * np.sin(5.5 * since_s)
        return inbound * (_SPEEDING_M_PER_S * since_s - HALF_LENGTH_M), y, 0

    def approach(since_s: float) -> list[Figure]:
        dx, dy, _ = np.subtract(swerve(since_s), swerve(since_s - 0.1))
        oncoming = (inbound * (HALF_LENGTH_M - TRAFFIC_M_PER_S * since_s), impact_y, 0)
        return [
            replace(culprit, position=swerve(since_s), heading=np.arctan2(dy, dx)),
            replace(victim, position=oncoming, heading=heading(-inbound)),
        ]

    def wreck(since_s: float) -> list[Figure]:
        slide, jolt = 1 - np.exp(-3.5 * since_s), np.sin(np.pi * min(since_s / 0.6, 1))
        gap, y = 1.85 - 0.3 * slide, impact_y + (rest_y - impact_y) * slide
        cars = [
            replace(
                car,
                position=(-direction * gap, y + 0.6 * slide, 0.2 * jolt),
                heading=heading(direction) - direction * spin * slide,
                roll=0.25 * jolt * direction,
                wrecked=True,
            )
            for car, direction, spin in [(culprit, inbound, 0.3), (victim, -inbound, 0.5)]
        ]
        steam = Smoke((0, y, 0.6), 1.5 + slide, since_s, thickness=0.55 * slide, grey=190)
        return [*cars, debris(y, slide, jolt), Plumes(_nearer((0, y, 0), camera), [steam])]

    def actor(time_s: float) -> list[Figure]:
        return (approach if time_s < cue.start_s else wreck)(time_s - cue.start_s)

    cars_ahead = traffic(rng, lull_s=(cue.start_s - 2.2, np.inf))
    return [*cars_ahead, *pedestrians(rng, near_side=False), actor]


def fall(rng: Generator, camera: Camera, cue: Cue) -> list[Actor]:
    """A walker staggers, collapses, lies still, gets up and walks on."""
    looks, direction = random_looks(rng), -_towards(camera)
    spot_x = _foreground_x(camera)

    def actor(time_s: float) -> list[Figure]:
        distance = WALK_M_PER_S * (min(time_s - cue.start_s, 0) + max(time_s - cue.end_s, 0))
        stagger = _ramp(time_s, cue.lead_up_s, cue.lead_up_s + 0.6) * (time_s < cue.end_s)
        unsteady = _blend(walking(distance), people.DOUBLED_OVER, 0.55 + 0.25 * np.sin(6 * time_s))
        pose = _blend(walking(distance), unsteady, stagger)
        for next_pose, from_s, to_s in [
            (people.LYING, cue.start_s - 0.04, cue.start_s + 0.55),
            (people.KNEELING, cue.end_s - 0.9, cue.end_s - 0.35),
            (walking(distance), cue.end_s - 0.35, cue.end_s),
        ]:
            pose = _blend(pose, next_pose, _ramp(time_s, from_s, to_s))
        lurch = stagger * np.sin(4 * min(time_s - cue.start_s, 0))
        place = (spot_x + direction * distance, _PAVEMENT_Y + 0.25 * lurch, 0)
        return [person(place, heading(direction) + 0.4 * lurch, pose, looks)]

    # The street is quiet during the fall: to an encoder, a busy one drowns out so small a subject.
    passer_by = walk(random_looks(rng), -direction, NEAR_KERB_Y - 0.6, cue.start_s - 5)
    return [*traffic(rng, (cue.start_s - 0.8, cue.end_s + 1.2)), passer_by, actor]


EVENTS: dict[str, Script] = {"Fire": fire, "Crash": crash, "Fall": fall}


def _debris(rng: Generator, colours: list[Colour]) -> Callable[[float, float, float], Rods]:
    count = 70
    throws = rng.normal((0, -0.7, 0), (1.5, 1.1, 0), (count, 1, 3))
    shards = rng.normal(0, (0.07, 0.07, 0.01), (count, 2, 3))
    radii, paints = rng.uniform(0.008, 0.04, (count, 2)), rng.choice(colours, count)

    def scatter(y: float, spread: float, lift: float) -> Rods:
        ends = shards + spread * throws + lift * abs(throws[..., :1]) * (0, 0, 0.7)
        # Anchored behind the cars, so that they cover the shards that lie beneath them.
        return Rods((0, y + 4, 0), ends - (0, 4, 0), radii, paints)

    return scatter


def _ramp(time_s: float, from_s: float, to_s: float) -> float:
    """Ease from 0 to 1."""
    progress = min(max((time_s - from_s) / (to_s - from_s), 0), 1)
    return progress**2 * (3 - 2 * progress)


def _blend(start: Floats, end: Floats, amount: float) -> Floats:
    return start + (end - start) * amount


def _towards(camera: Camera) -> int:
    """Give the direction along the road that comes out of the distance."""
    return 1 if camera.position[0] > camera.target[0] else -1


def _foreground_x(camera: Camera) -> float:
    """Give the place where the near pavement crosses the middle of the picture."""
    (x, y, _), (target_x, target_y, _) = camera.position, camera.target
    return x + (target_x - x) * (_PAVEMENT_Y - y) / (target_y - y)


def _nearer(point: Point, camera: Camera) -> Point:
    """Give a place from which a figure is painted over whatever stands at `point`."""
    x, y, z = point + 0.1 * np.subtract(camera.position, point)
    return x, y, z
