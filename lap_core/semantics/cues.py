"""Sorts prompts by the motion that speaks for them, and pictures by people and light.

Both go by sentences, so they work for any dictionary and any encoder.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lap_core.semantics.cosines import Cosines
from lap_core.timeline import Array

type Embed = Callable[[Sequence[str]], Array]

_STRUGGLES = (
    "People are fighting",
    "A person hits another person",
    "A person kicks another person",
    "People are wrestling",
    "A person pushes another person",
    "A violent brawl",
)
_RUSHES = ("People run away in panic", "A crowd is running", "A stampede")
_NEITHER = (
    "A fire is burning",
    "An explosion",
    "A vehicle crashes",
    "A vehicle runs over a person",
    "A person falls down",
    "A person lies on the ground",
    "A person steals something",
    "A person breaks in",
    "A person damages property",
    "A person holds a weapon",
    "A person shoots a gun",
    "A person threatens someone",
    "A person climbs over a fence",
)
_CROWDS = (
    "A crowd of people",
    "Many people walking around",
    "A group of people seen from above",
    "People walking around in a hall",
)
_NO_CROWDS = (
    "One person",
    "One person walking",
    "Cars on a road",
    "Parked vehicles",
    "An empty place",
    "A room",
    "A sports match",
)
_COMPANY = ("Two people", "A group of people", "Two people close together")
_NO_COMPANY = (
    "One person",
    "One person alone",
    "Cars on a road",
    "Parked vehicles",
    "An empty place",
    "A room",
    "Smoke and flames",
)
_DARK = ("Surveillance footage at night", "Black and white surveillance footage")
_LIGHT = ("Surveillance footage in the daytime", "Surveillance footage in colour")
_SHARPNESS = 100.0


class MotionKinds(NamedTuple):
    """For each prompt, whether it describes such motion. Shapes: (P,) each."""

    is_struggle: Array
    is_rush: Array


def motion_kinds(prompts: Array, everyday: Array, embed: Embed) -> MotionKinds:
    """Give each prompt the kind of the sentence that is nearest to it. Shapes: (P, D), (S, D)."""
    known = np.concatenate([embed([*_STRUGGLES, *_RUSHES, *_NEITHER]), everyday])
    nearest = (prompts @ known.T).argmax(axis=1)
    is_struggle = nearest < len(_STRUGGLES)
    return MotionKinds(is_struggle, ~is_struggle & (nearest < len(_STRUGGLES) + len(_RUSHES)))


class Setting:
    """Says how surely pictures show a crowd, show several people, and were taken in the dark."""

    def __init__(self, embed: Embed) -> None:
        groups = _CROWDS, _NO_CROWDS, _COMPANY, _NO_COMPANY, _DARK, _LIGHT
        self._firsts = np.cumsum([0, *map(len, groups[:-1])])
        self._match = Cosines(_SHARPNESS * embed([text for each in groups for text in each]).T)

    def __call__(self, pictures: Array) -> Array:
        """Shapes: (N, D) -> (N, 3), from 0 to 1."""
        matches = np.concatenate(list(self._match.in_chunks(pictures)))
        best = np.maximum.reduceat(matches, self._firsts, axis=1)
        return np.asarray(0.5 + 0.5 * np.tanh((best[:, ::2] - best[:, 1::2]) / 2))
