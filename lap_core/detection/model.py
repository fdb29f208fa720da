"""A trained model and its file: safetensors, with a JSON card. Loading one runs no code."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

import numpy as np
import safetensors.torch
import torch
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open

from lap_core.detection.examples import common_spans, side_by_side
from lap_core.detection.network import Network
from lap_core.detection.recipe import Recipe
from lap_core.detection.training import Curves, score_rows, seeding
from lap_core.errors import LapError
from lap_core.semantics.events import Scores
from lap_core.semantics.scoring import smooth
from lap_core.timeline import Array, Timeline

FORMAT_VERSION = 1
_CARD_KEY = "lap-studio"
_SMOOTHING_S = 0.75
_PROMPT_WEIGHTS = {"visual": 1.0, "text": 0.1}  # captions lose much of what a picture shows
_CLEAR_MATCH = 0.9


class NeededStream(BaseModel):
    model: str
    revision: str
    preprocessing: str
    width: int


class Card(BaseModel):
    """How a model was made. It holds nothing of the test split, and no time."""

    format: int = FORMAT_VERSION
    recipe: Recipe
    seed: int
    streams: dict[str, NeededStream]  # in the order of the network's input
    blended: dict[str, NeededStream]  # the stream behind the prompt score in the blend, if any
    threshold: float
    normal_match: float = 0  # the highest prompt score on normal training footage
    dataset: str
    data_version: str
    videos: dict[str, int]
    dictionary: str
    dictionary_version: str
    plugin_versions: dict[str, str]
    curves: Curves

    @property
    def psi_stream(self) -> str | None:
        return next(iter(self.blended), None)

    @property
    def needs(self) -> dict[str, NeededStream]:
        return self.streams | self.blended


@dataclass(frozen=True)
class Detector:
    card: Card
    network: Network
    # `normal`: embeddings that calibrate Ψ. `profile.<stream>`: its channels' means and spreads.
    references: dict[str, Array]
    identity: UUID = field(default_factory=uuid4)  # for caches; it is not saved

    def score(self, streams: Mapping[str, Timeline]) -> Timeline:
        """The head's score for every row of a video."""
        inputs = {name: streams[name] for name in self.card.streams}
        spans = common_spans(inputs)
        rows = torch.from_numpy(side_by_side(inputs, spans)).float()
        return Timeline(spans, score_rows(self.network, self.network.scaling(rows)).astype(float))

    def blend(self, head_scores: Timeline, prompt_scores: Scores | None) -> Timeline:
        """The final score: smoothed, and with the live prompt score if the recipe has one."""
        spans, scores = head_scores.spans, head_scores.values
        if self.card.recipe.is_paper and not self.card.psi_stream:
            return Timeline(spans, scores)
        evidence = _at_two_scales(Timeline(spans, _log_odds(scores)))
        if self.card.psi_stream and prompt_scores:
            weight = self.card.recipe.prompt_weight or _PROMPT_WEIGHTS[self.card.psi_stream]
            match = _log_odds(prompt_scores.timeline.align(spans).values)
            # A match beyond any on normal footage is an event, even if it is new to the head.
            clear = _log_odds(np.array(max(_CLEAR_MATCH, self.card.normal_match)))
            evidence = np.maximum(evidence + weight * match, 8 * (match - clear))
        return Timeline(spans, 1 / (1 + np.exp(-evidence)))

    def to_bytes(self) -> bytes:
        tensors = {f"network.{k}": v.contiguous() for k, v in self.network.state_dict().items()}
        tensors |= {f"reference.{k}": torch.tensor(v) for k, v in self.references.items()}
        return safetensors.torch.save(tensors, {_CARD_KEY: self.card.model_dump_json()})

    @classmethod
    def load(cls, path: Path, *, trust_plugins: bool = False) -> Detector:
        card = read_card(path)
        if ":" in card.recipe.head and not trust_plugins:
            raise LapError(
                f"This model's head is '{card.recipe.head}', and loading it would run that code. "
                f"If you trust it, import the file with `--trust {card.recipe.head}`."
            )
        tensors = safetensors.torch.load_file(path)
        with seeding:  # building draws random weights, which must not disturb a training run
            network = Network(card.recipe, {name: s.width for name, s in card.streams.items()})
        try:
            network.load_state_dict(_section(tensors, "network."))
        except RuntimeError as error:
            raise LapError(
                f"The weights in {path} do not fit the head '{card.recipe.head}' as it is now. "
                "Train the model again."
            ) from error
        references = {k: v.numpy() for k, v in _section(tensors, "reference.").items()}
        return cls(card, network.eval(), references)


def read_card(path: Path) -> Card:
    try:
        with safe_open(path, "pt") as file:
            stated = json.loads((file.metadata() or {})[_CARD_KEY])
        if stated["format"] > FORMAT_VERSION:
            raise LapError(
                f"{path} has format {stated['format']}, and this LAP Studio reads up to "
                f"{FORMAT_VERSION}. Upgrade LAP Studio."
            )
        return Card.model_validate(stated)
    except (SafetensorError, KeyError, TypeError, ValueError, ValidationError) as error:
        raise LapError(f"{path} is not a whole model file from `lap models export`.") from error


def profile(sample: Array) -> Array:
    """What a stream's rows look like. Shapes: (n, D) -> (2, D), the means and the spreads."""
    rows = sample.astype(np.float32)
    return np.stack([rows.mean(axis=0), rows.std(axis=0)])


def looks_alike(trained: Array, found: Array) -> bool:
    """Whether two profiles can come from one encoder, whose channels keep their character."""
    scales = [np.sqrt(np.square(each).sum(axis=0).mean()) + 1e-12 for each in (trained, found)]
    if max(scales) > 4 * min(scales):
        return False
    has_character = trained.shape[1] >= 32 and trained[0].std() > 0.3 * trained[1].mean()
    return not has_character or bool(np.corrcoef(trained[0], found[0])[0, 1] > 0.3)


def _at_two_scales(evidence: Timeline) -> Array:
    """Each row, smoothed; and a share of the peaks near it, since events last longer than those."""
    sigma_s = max(float(np.median(np.diff(evidence.spans.seconds))), _SMOOTHING_S)
    peaks = sliding_window_view(np.pad(evidence.values, 4, "edge"), 9).max(axis=1)
    nearby = smooth(Timeline(evidence.spans, peaks), 3 * sigma_s)
    return np.asarray(0.75 * smooth(evidence, sigma_s).values + 0.25 * nearby.values)


def _log_odds(scores: Array) -> Array:
    inside = scores.clip(1e-12, 1 - 1e-7)
    return np.asarray(np.log(inside / (1 - inside)))


def _section(tensors: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {name.removeprefix(prefix): v for name, v in tensors.items() if name.startswith(prefix)}
