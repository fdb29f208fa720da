"""People as jointed figures. A pose is a few angles, so any two poses can be blended."""

from dataclasses import dataclass

import numpy as np

from .camera import Floats, Point, rotation
from .canvas import Colour, Rods

STRIDE_M = 1.45

# A pose holds the angle of each bone from hanging straight down, positive towards the front:
# the spine (from upright), then the left and right thigh, shin, upper arm and forearm.
STANDING = np.array([0.0, 0.05, -0.05, 0, -0.08, 0.05, -0.05, 0.2, 0.15])
DOUBLED_OVER = np.array([0.75, 0.6, 0.15, -0.2, -0.5, 0.5, 0.1, 2.3, 0.6])
KNEELING = np.array([0.9, 0.5, 0.9, -1.5, -1.2, 0.5, 0.3, 0.7, 0.5])
LYING = np.array([-1.55, 1.62, 1.95, 1.55, 1.2, -1.5, 1.45, -1.7, 1.6])

_SIDES = np.array([[0, 1, 0], [0, -1, 0]])
_SHOE = (34, 32, 32)


def walking(distance_m: float) -> Floats:
    phase = 2 * np.pi * distance_m / STRIDE_M + np.array([0, np.pi])
    thighs = 0.08 + 0.38 * np.sin(phase)
    shins = thighs - 0.1 - 0.75 * np.maximum(np.cos(phase + 0.5), 0)
    arms = -0.35 * np.sin(phase)
    return np.concatenate([[0.05], thighs, shins, arms, arms + 0.35])


@dataclass(frozen=True)
class Looks:
    shirt: Colour
    trousers: Colour
    skin: Colour
    hair: Colour


def person(position: Point, heading: float, pose: Floats, looks: Looks) -> Rods:
    """Build the bones outwards from the pelvis, then rest the lowest one on the ground."""
    sin, cos = np.sin(pose), np.cos(pose)
    down = np.stack([sin, np.zeros_like(sin), -cos], axis=1)
    up, front = down[0] * (1, 0, -1), np.array([cos[0], 0, -sin[0]])
    splay = _SIDES * max(-sin[0], 0)  # limbs fall outwards as a body tips on to its back
    hips, shoulders = 0.09 * _SIDES, 0.49 * up + 0.19 * _SIDES
    knees = hips + 0.44 * down[1:3] + 0.1 * splay
    ankles = knees + 0.43 * down[3:5] + 0.08 * splay
    toes = ankles + 0.16 * down[3:5, ::-1] * (-1, 0, 1)
    elbows = shoulders + 0.29 * down[5:7] + 0.04 * _SIDES + 0.17 * splay
    wrists = elbows + 0.25 * down[7:9] + 0.12 * splay
    bones = [
        ((0.5 * up, 0.64 * up), (0.05, 0.045), looks.skin),
        ((0.71 * up - 0.02 * front, 0.735 * up), (0.095, 0.098), looks.hair),
        ((0.66 * up + 0.04 * front, 0.7 * up + 0.035 * front), (0.066, 0.08), looks.skin),
        ((0.13 * up, 0.39 * up), (0.155, 0.175), looks.shirt),
    ]
    for i in (0, 1):
        bones += [
            ((hips[i], knees[i]), (0.098, 0.068), looks.trousers),
            ((knees[i], ankles[i]), (0.068, 0.048), looks.trousers),
            ((ankles[i], toes[i]), (0.052, 0.04), _SHOE),
            ((shoulders[i], elbows[i]), (0.064, 0.048), looks.shirt),
            ((elbows[i], wrists[i]), (0.048, 0.038), looks.shirt),
            ((wrists[i], wrists[i] + 0.06 * down[7 + i]), (0.038, 0.04), looks.skin),
        ]
    ends, radii, colours = map(np.array, zip(*bones, strict=True))
    ends[..., 2] -= (ends[..., 2] - radii).min()
    return Rods(position, ends @ rotation(heading), radii, colours, by_depth=True)
