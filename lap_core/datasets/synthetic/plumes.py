"""Flames and smoke: a tapering shape, eaten away by noise that scrolls upwards."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from .camera import Floats, Point
from .canvas import Canvas, Picture
from .textures import NOISE_PX, noise

_SPRITE_PX = 128
_ACROSS = np.linspace(-1, 1, _SPRITE_PX, dtype=np.float32)
_UP = np.linspace(1, 0, _SPRITE_PX, dtype=np.float32)[:, None]
_BORDER = np.minimum(6 * (1 - abs(_ACROSS)), 1) * np.minimum(np.minimum(14 * _UP, 5 - 5 * _UP), 1)

_HEAT_LEVELS = [0, 30, 70, 125, 190, 255]
_HEAT_RGBA = [
    (120, 30, 10, 0),
    (196, 58, 14, 130),
    (246, 112, 20, 235),
    (255, 168, 40, 255),
    (255, 220, 104, 255),
    (255, 248, 206, 255),
]
_HEAT_COLOURS = np.stack(
    [np.interp(range(256), _HEAT_LEVELS, channel) for channel in np.transpose(_HEAT_RGBA)], axis=1
).astype(np.uint8)


@dataclass(frozen=True)
class Flames:
    foot: Point
    height_m: float
    time_s: float

    def draw(self, canvas: Canvas) -> None:
        tongues = _rising(1.6, self.time_s * 70, (1.5, 0.6))
        sway = _rising(2.2, self.time_s * 45 + 90, (1, 1)) * (0.04 + 0.12 * _UP)
        taper = np.minimum(1.12 - 1.45 * _UP, 7 * _UP - 0.2)
        body = taper - 1.7 * (_ACROSS + sway) ** 2
        heat = np.clip((body + 0.24 * tongues) * _BORDER * 235, 0, 255).astype(np.uint8)
        canvas.overlay(_HEAT_COLOURS.take(heat, axis=0), self.foot, self.height_m)


@dataclass(frozen=True)
class Smoke:
    foot: Point
    height_m: float
    time_s: float
    thickness: float  # 0 to 1
    grey: float

    def draw(self, canvas: Canvas) -> None:
        billows = _rising(2.1, self.time_s * 22, (1, 1))
        spread = (0.4 + 0.6 * self.thickness) * (0.26 + 0.62 * _UP)
        body = 1 - ((_ACROSS - 0.25 * _UP**2) / spread) ** 2 + 0.32 * billows
        relief = billows - np.roll(billows, (3, 2), axis=(0, 1))
        sprite: Picture = np.empty((_SPRITE_PX, _SPRITE_PX, 4), np.uint8)
        sprite[..., :3] = np.clip(self.grey + 30 * _UP + 16 * relief, 0, 255)[..., None]
        sprite[..., 3] = np.clip(body * 1.3, 0, 1) * _BORDER * 250 * self.thickness
        canvas.overlay(sprite, self.foot, self.height_m)


@dataclass(frozen=True)
class Plumes:
    """Plumes in drawing order, sorted among the other figures as if they stood at `position`."""

    position: Point
    layers: list[Flames | Smoke]

    def shadow(self) -> list[Floats]:
        return []

    def draw(self, canvas: Canvas) -> None:
        for layer in self.layers:
            layer.draw(canvas)


def _rising(smoothness: float, risen_px: float, zoom: tuple[float, float]) -> NDArray[np.float32]:
    window = np.array([[zoom[0], 0, 0], [0, zoom[1], risen_px % NOISE_PX]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (_SPRITE_PX, _SPRITE_PX)
    return np.asarray(cv2.warpAffine(noise(smoothness), window, size, None, flags, cv2.BORDER_WRAP))
