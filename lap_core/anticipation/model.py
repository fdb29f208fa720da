"""A one-class model and its file."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from lap_core.anticipation.appearance import PREFIX, Appearance
from lap_core.anticipation.findings import Findings
from lap_core.anticipation.forecast import Outlook
from lap_core.anticipation.recipe import OneClassRecipe
from lap_core.detection.model_file import BaseCard, pack, read_arrays, read_card
from lap_core.evaluation.alarms import threshold_for_rate
from lap_core.streaming import SMOOTHED_ROWS, Columns, Stage, Window, smooth
from lap_core.timeline import Array, Timeline

NO_SCENE = ""  # the videos that name none are one scene

_SMOOTHING_S = 0.4
_LEAST_ALARM, _LEAST_UNTESTED_ALARM = 1.0, 1.5  # times the usual surprise


class OneClassCard(BaseCard):
    recipe: Annotated[OneClassRecipe, Field(discriminator="head")]
    scenes: list[str]  # that have a model of their own
    normal_s: dict[str, float]  # of footage per scene, also of those with too little
    alarm: float  # the surprise at which an event starts, and which scores 0.5
    threshold: float = 0.5


@dataclass(frozen=True)
class OneClassModel:
    card: OneClassCard
    arrays: Mapping[str, Array]  # of its head, and of its `appearance`

    @property
    def head_arrays(self) -> dict[str, Array]:
        return {name: each for name, each in self.arrays.items() if not name.startswith(PREFIX)}

    @property
    def appearance(self) -> Appearance | None:
        return Appearance.among(self.arrays)

    def scene_number(self, scene: str | None) -> int | None:
        """None is the pooled model. A video without a scene fits a model that knows only one."""
        known = self.card.scenes
        if not self.card.recipe.scenes or (not scene and len(self.card.normal_s) == 1):
            return 0 if known else None
        return known.index(scene or NO_SCENE) if (scene or NO_SCENE) in known else None

    def stages(self) -> list[Stage]:
        """From the column `surprise` to the column `score`."""

        def score(window: Window) -> Columns:
            return {"score": self._squashed(window.smoother(_SMOOTHING_S)(window["surprise"]))}

        return [Stage(score, SMOOTHED_ROWS, share=1)]

    def outlook(self, findings: Findings) -> Outlook:
        present, ahead = self._squashed(findings.surprise), self._squashed(findings.ahead)
        return Outlook(Timeline(findings.steps, present), Timeline(findings.steps, ahead))

    def to_bytes(self) -> bytes:
        return pack(self.card, self.arrays)

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()[:16]

    @classmethod
    def load(cls, path: Path) -> OneClassModel:
        return cls(read_card(path, OneClassCard), read_arrays(path))

    def _squashed(self, surprise: Array) -> Array:
        values = surprise.astype(float)
        return np.asarray(values / (values + self.card.alarm))


def alarm_level(normal_surprises: Sequence[Timeline], false_alarms_per_hour: float) -> float:
    """Footage too short to show so low a rate gets a margin."""
    hours = sum(each.spans.duration_s for each in normal_surprises) / 3600
    least = _LEAST_ALARM if hours * false_alarms_per_hour >= 1 else _LEAST_UNTESTED_ALARM
    return max(threshold_for_rate(map(_smoothed, normal_surprises), false_alarms_per_hour), least)


def _smoothed(surprise: Timeline) -> Timeline:
    return smooth(surprise, _SMOOTHING_S)
