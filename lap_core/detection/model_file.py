"""The file of any model: safetensors, with a JSON card. Reading one runs no code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError, safe_open

from lap_core.errors import LapError
from lap_core.timeline import Array

FORMAT_VERSION = 2
_CARD_KEY = "lap-studio"

Curves = dict[str, list[float]]


class NeededStream(BaseModel):
    model: str
    revision: str
    preprocessing: str
    width: int


class BaseCard(BaseModel):
    """How a model was made. It holds nothing of the test split, and no time."""

    format: int = FORMAT_VERSION
    seed: int
    streams: dict[str, NeededStream]  # in the order of the network's input
    blended: dict[str, NeededStream] = {}  # the stream behind the prompt score in the blend, if any
    threshold: float
    dataset: str
    data_version: str
    videos: dict[str, int]
    curves: Curves
    # A short hash of each video that it learnt from. Files of release 0.1 have none.
    trained_on: list[str] | None = Field(None, exclude_if=lambda hashes: hashes is None)

    @property
    def psi_stream(self) -> str | None:
        return next(iter(self.blended), None)

    @property
    def needs(self) -> dict[str, NeededStream]:
        return self.streams | self.blended


def pack(card: BaseCard, arrays: Mapping[str, Array]) -> bytes:
    contiguous = {name: np.array(each, order="C") for name, each in arrays.items()}
    return safetensors.numpy.save(contiguous, {_CARD_KEY: card.model_dump_json()})


def read_arrays(path: Path) -> dict[str, Array]:
    return safetensors.numpy.load_file(path)


def read_card[CardType: BaseCard](path: Path, kind: type[CardType]) -> CardType:
    try:
        return kind.model_validate(_stated(path))
    except ValidationError as error:
        raise not_whole(path) from error


def stated_recipe(path: Path) -> dict[str, Any]:
    """Says which kind of model the file holds, and which code it would need."""
    return dict(_stated(path)["recipe"])


def not_whole(path: Path) -> LapError:
    return LapError(f"{path} is not a whole model file from `lap models export`.")


def _stated(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "np") as file:
            stated = json.loads((file.metadata() or {})[_CARD_KEY])
        if stated["format"] > FORMAT_VERSION:
            raise LapError(
                f"{path} has format {stated['format']}, and this LAP Studio reads up to "
                f"{FORMAT_VERSION}. Upgrade LAP Studio."
            )
        return {**stated, "recipe": {**stated["recipe"]}}
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise not_whole(path) from error
