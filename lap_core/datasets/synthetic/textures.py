"""Procedural textures that repeat without a seam."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from .canvas import Colour, Picture

NOISE_PX = 256


@cache
def noise(smoothness: float) -> NDArray[np.float32]:
    """Give fractal noise of mean 0 and deviation 1; 0 is white noise and 2 is like clouds."""
    white = np.random.default_rng(0).normal(size=(NOISE_PX, NOISE_PX))
    frequency = np.hypot(np.fft.fftfreq(NOISE_PX)[:, None], np.fft.rfftfreq(NOISE_PX))
    field = np.fft.irfft2(np.fft.rfft2(white) / (frequency + 4 / NOISE_PX) ** smoothness)
    return np.asarray((field - field.mean()) / field.std(), np.float32)


def mottled(colour: Colour, contrast: float = 0.04) -> Picture:
    shade = 1 + contrast * (noise(1.7) + 0.7 * noise(0.3))
    return np.clip(shade[..., None] * np.array(colour, np.float32), 0, 255).astype(np.uint8)


def paving(colour: Colour, slabs: int) -> Picture:
    size = NOISE_PX // slabs
    tones = np.random.default_rng(slabs).uniform(0.93, 1, (slabs, slabs))
    shade = np.kron(tones, np.ones((size, size)))
    shade[::size] = shade[:, ::size] = 0.7
    return (mottled(colour, 0.03) * shade[..., None]).astype(np.uint8)


def corrugated(colour: Colour, ribs: int = 12) -> Picture:
    shade = 0.88 + 0.12 * np.sin(np.linspace(0, 2 * np.pi * ribs, NOISE_PX, endpoint=False))
    return (mottled(colour, 0.025) * shade[:, None]).astype(np.uint8)


def facade(colour: Colour) -> Picture:
    """One storey of brickwork with a sash window."""
    wall = mottled(colour, 0.05)
    wall[::8] = wall[::8] * 0.7 + 45
    wall[52:60, 72:184] = wall[186:194, 70:186] = (214, 208, 196)
    wall[194:199, 74:182] //= 2
    return _glaze(wall, left=80, top=60, bottom=186, frame=(228, 228, 222), panes=(2, 2))


def shopfront(colour: Colour) -> Picture:
    wall = mottled(colour, 0.03)
    wall[:7] = wall[44:48] = (205, 200, 188)
    return _glaze(wall, left=20, top=60, bottom=222, frame=(44, 44, 46), panes=(1, 3))


def loading_bay(colour: Colour) -> Picture:
    """Sheet metal with a roller door between yellow posts."""
    wall = corrugated(colour, 24)
    wall[96:, 52:204] = (46, 48, 52)
    wall[102:, 58:198] = corrugated((196, 200, 204), 32).swapaxes(0, 1)[102:, 58:198]
    wall[212:, 44:50] = wall[212:, 206:212] = (226, 182, 40)
    return wall


def _glaze(
    wall: Picture, left: int, top: int, bottom: int, frame: Colour, panes: tuple[int, int]
) -> Picture:
    window = wall[top:bottom, left:-left]
    height, width = window.shape[:2]
    reflection = np.linspace((112, 134, 154), (36, 44, 54), height)[:, None]
    window[:] = reflection + 7 * noise(2.4)[:height, :width, None]
    for row in np.linspace(0, height - 1, panes[0] + 1, dtype=int):
        cv2.line(window, (0, row), (width, row), frame, 5)
    for column in np.linspace(0, width - 1, panes[1] + 1, dtype=int):
        cv2.line(window, (column, 0), (column, height), frame, 5)
    return wall
