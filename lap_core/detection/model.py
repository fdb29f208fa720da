"""A weakly supervised model: its card, its scores and its file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from uuid import UUID, uuid4

import numpy as np
import torch

from lap_core.detection.examples import common_spans, side_by_side
from lap_core.detection.heads import REACH
from lap_core.detection.model_file import BaseCard, pack, read_arrays, read_card
from lap_core.detection.network import Network
from lap_core.detection.recipe import Recipe
from lap_core.detection.training import score_rows
from lap_core.encoders.randomness import seeding
from lap_core.errors import LapError
from lap_core.semantics.matchers import Matcher
from lap_core.semantics.prompt_score import evidence_stages, prompt_score
from lap_core.streaming import SMOOTHED_ROWS, Columns, Stage, Window
from lap_core.timeline import Array, Timeline

_SMOOTHING_S, _PEAK_ROWS = 0.75, 4
_PROMPT_WEIGHTS = {"visual": 1.0, "text": 0.1}  # captions lose much of what a picture shows
_CLEAR_MATCH = 0.9
_HEAD_SHARE = 0.55  # of the look-ahead: enough for the next second at any frame rate


class Card(BaseCard):
    recipe: Recipe
    normal_match: float = 0  # the highest prompt score on normal training footage
    dictionary: str
    dictionary_version: str
    plugin_versions: dict[str, str]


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

    @property
    def can_stream(self) -> bool:
        return self.card.recipe.head in REACH

    def stages(self, matcher: Matcher | None) -> list[Stage]:
        """From the column `features` to the column `score`.

        With a `matcher`, the rows have the prompts' columns too, and their score is blended in.
        """
        reach = REACH.get(self.card.recipe.head, 0)
        head = Stage(
            self._head, reach, share=_HEAD_SHARE, uses_up=("features",), identity=self.identity
        )
        if self.card.recipe.is_paper and not self.card.psi_stream:
            return [head]
        matcher = matcher if self.card.psi_stream else None
        return [
            head,
            Stage(_with_peaks, _PEAK_ROWS),
            *(evidence_stages(matcher) if matcher else []),
            Stage(partial(self._blend, matcher), SMOOTHED_ROWS, share=1 - _HEAD_SHARE),
        ]

    def _head(self, window: Window) -> Columns:
        rows = self.network.scaling(torch.from_numpy(window["features"]).float())
        scores = self.network.so_far(rows, torch.from_numpy(window.last_seen))
        return {"score": scores[window.due].numpy().astype(float)}

    def _blend(self, matcher: Matcher | None, window: Window) -> Columns:
        """Smooth each row, with a share of the peaks near it, since events outlast those."""
        lasts_s = window.rows.durations_us / 1e6
        step_s = np.maximum(lasts_s, np.append(0, lasts_s[:-1]))  # a file's last row may be short
        sigma_s = step_s[window.due].clip(min=_SMOOTHING_S)
        evidence = 0.75 * window.smoother(sigma_s)(window["odds"])
        evidence += 0.25 * window.smoother(3 * sigma_s)(window["peak"])
        if matcher:
            evidence = self.fuse(evidence, prompt_score(matcher, window))
        return {"score": 1 / (1 + np.exp(-evidence))}

    def fuse(self, evidence: Array, prompt_scores: Array) -> Array:
        """The head's log-odds with the prompts'."""
        weight = self.card.recipe.prompt_weight or _PROMPT_WEIGHTS[self.card.psi_stream or ""]
        match = log_odds(prompt_scores)
        # A match beyond any on normal footage is an event, even if it is new to the head.
        clear = log_odds(np.array(max(_CLEAR_MATCH, self.card.normal_match)))
        return np.asarray(np.maximum(evidence + weight * match, 8 * (match - clear)))

    def to_bytes(self) -> bytes:
        arrays = {f"network.{k}": v.numpy() for k, v in self.network.state_dict().items()}
        return pack(self.card, arrays | {f"reference.{k}": v for k, v in self.references.items()})

    @classmethod
    def load(cls, path: Path, *, trust_plugins: bool = False) -> Detector:
        card = read_card(path, Card)
        if ":" in card.recipe.head and not trust_plugins:
            raise LapError(
                f"This model's head is '{card.recipe.head}', and loading it would run that code. "
                f"If you trust it, import the file with `--trust {card.recipe.head}`."
            )
        arrays = read_arrays(path)
        with seeding:  # building draws random weights, which must not disturb a training run
            network = Network(card.recipe, {name: s.width for name, s in card.streams.items()})
        try:
            weights = _section(arrays, "network.")
            network.load_state_dict({k: torch.tensor(v) for k, v in weights.items()})
        except RuntimeError as error:
            raise LapError(
                f"The weights in {path} do not fit the head '{card.recipe.head}' as it is now. "
                "Train the model again."
            ) from error
        return cls(card, network.eval(), _section(arrays, "reference."))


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


def _with_peaks(window: Window) -> Columns:
    odds = log_odds(window["score"])
    return {"odds": odds[window.due], "peak": window.highest_near(odds, _PEAK_ROWS)}


def log_odds(scores: Array) -> Array:
    inside = scores.clip(1e-12, 1 - 1e-7)
    return np.asarray(np.log(inside / (1 - inside)))


def _section(arrays: dict[str, Array], prefix: str) -> dict[str, Array]:
    return {name.removeprefix(prefix): v for name, v in arrays.items() if name.startswith(prefix)}
