"""The training loop. It sees training videos only, and keeps the last or the averaged weights."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from lap_core.detection.batch import Batch, Output
from lap_core.detection.examples import Example, Pool
from lap_core.detection.losses import marks_loss, mpl_loss, pal_loss
from lap_core.detection.model_file import Curves as Curves
from lap_core.detection.network import Network, Scaling
from lap_core.detection.plugins import load_plugin
from lap_core.detection.recipe import Recipe
from lap_core.encoders.gpu import enough_memory, own_stream, upload
from lap_core.encoders.precision import DTYPES, autocast, training_precision
from lap_core.encoders.randomness import SeededRandomness
from lap_core.errors import LapError
from lap_core.evaluation.ranking import Ranking
from lap_core.progress import SILENT, Progress
from lap_core.timeline import Array

VALIDATION = "Validation AUC"
TRAINING_STAGE = "Training"

TRAINING_VERSION = 5  # raise when results change, so that experiments run again

_REPORT_STEPS = 10
_AIMING_ROUNDS = 8
_SAMPLE_ROWS = 16_384
_CHUNK_ROWS = 2_048


@enough_memory("to train", "Lower batch_videos or segments")
def fit(
    examples: Sequence[Example],
    recipe: Recipe,
    *,
    seed: int = 0,
    prompt_count: int = 30,
    device: str = "cpu",
    progress: Progress = SILENT,
) -> tuple[Network, Curves]:
    """The trained network, and each loss over time. On a CPU, a seed always gives the same.

    Several threads may train at once, and none changes what another draws.
    """
    widths = {name: timeline.values.shape[1] for name, timeline in examples[0].streams.items()}
    with own_stream(torch.device(device)):
        pool = Pool(examples, recipe.segments if recipe.is_paper else None, device)
        return _Run(pool, widths, recipe, prompt_count, seed).train(progress)


def score_rows(network: Network, scaled_rows: Tensor) -> Array:
    """One whole video. Shapes: (T, D) -> (T,)."""
    return _scores(network, scaled_rows).numpy(force=True)


@torch.no_grad()
def _scores(network: Network, scaled_rows: Tensor) -> Tensor:
    mask = torch.ones(1, len(scaled_rows), dtype=torch.bool, device=scaled_rows.device)
    output: Output = network(scaled_rows[None], mask)
    return output.scores[0]


class _Run:
    """A step only queues work on the device. Its losses are read back with the next report."""

    def __init__(
        self, pool: Pool, widths: dict[str, int], recipe: Recipe, prompt_count: int, seed: int
    ) -> None:
        self.pool, self.recipe = pool, recipe
        self.rng = np.random.default_rng(seed)
        self.randomness = SeededRandomness(seed, str(pool.device))
        self.precision = training_precision(pool.device.type, recipe.precision)
        self.dtype = DTYPES[self.precision]
        with self.randomness.turn():
            self.network = Network(recipe, widths).to(pool.device)
        _scale(self.network, pool, list(widths.values()), self.dtype)
        self.held_out = pool.hold_out(recipe.validation_share, self.rng)
        self.terms = _loss_terms(self.network, recipe, prompt_count, pool.has_marks)

    def train(self, progress: Progress) -> tuple[Network, Curves]:
        network, recipe, head = self.network, self.recipe, self.network.head
        optimiser = torch.optim.Adam(
            network.parameters(),
            head.learning_rate if recipe.learning_rate is None else recipe.learning_rate,
            weight_decay=head.weight_decay if recipe.weight_decay is None else recipe.weight_decay,
            fused=True,
        )
        averaged = None if recipe.is_paper else _Average(network)
        curves: Curves = {"step": [], **{name: [] for name in self.terms}}
        recent = []
        progress.begin(TRAINING_STAGE, recipe.steps)
        for video in self.pool.longer_than(recipe.segments):
            self.pool.aim_at_unusual(video)
        for step in range(1, recipe.steps + 1):
            if (step - 1) % -(-recipe.steps // _AIMING_ROUNDS) == 0 and step > 1:
                self._aim()
            recent.append(self._step(optimiser))
            if averaged and step > recipe.steps // 4 and (recipe.steps - step) % 5 == 0:
                averaged.update()
            if step % _REPORT_STEPS == 0 or step == recipe.steps:
                means = torch.stack(recent).mean(dim=0).tolist()
                if not np.isfinite(means).all():
                    raise LapError(f"Training diverged by step {step}. Lower the learning_rate.")
                for name, value in zip(["step", *self.terms], [step, *means], strict=True):
                    curves[name].append(round(value, 5))
                if len({label for _, label in self.held_out}) == 2:
                    curves.setdefault(VALIDATION, []).append(self._validate())
                progress.show({"curves": curves})
                progress.advance(len(recent))
                recent.clear()
        if averaged:
            averaged.apply()
        return network.cpu().eval(), curves

    def _step(self, optimiser: torch.optim.Optimizer) -> Tensor:
        batch = self.pool.draw(self.rng, self.recipe.batch_videos, self.recipe.segments)
        with self.randomness.turn():
            with autocast(self.pool.device.type, self.precision):
                output = self.network(batch.inputs.to(self.dtype), batch.mask)
            losses = [(weight, loss(output, batch)) for weight, loss in self.terms.values()]
        optimiser.zero_grad()
        torch.stack([weight * loss for weight, loss in losses]).sum().backward()  # LAP eq. 15
        optimiser.step()
        return torch.stack([loss.detach() for _, loss in losses])

    def _aim(self) -> None:
        videos = self.pool.longer_than(self.recipe.segments)
        for video, scores in zip(videos, self._score(videos), strict=True):
            self.pool.aim(video, scores)

    def _validate(self) -> float:
        """The AUC of whole videos, since training videos have no event times."""
        videos, labels = map(np.array, zip(*self.held_out, strict=True))
        peaks = np.array([scores.max() for scores in self._score(videos.tolist())])
        return round(Ranking(peaks, labels, np.ones(len(peaks)), videos).counts().auc() or 0, 5)

    def _score(self, videos: list[int]) -> list[Array]:
        self.network.eval()
        with self.randomness.turn(), autocast(self.pool.device.type, self.precision):
            rows = (self.pool.inputs_of(video).to(self.dtype) for video in videos)
            scores = [_scores(self.network, each) for each in rows]
        self.network.train()
        return [each.numpy(force=True) for each in scores]


class _Average:
    """The running mean of the weights. PyTorch's own waits for the GPU at every update."""

    def __init__(self, network: Network) -> None:
        self._weights = [each.detach() for each in network.parameters()]
        self._means = [torch.zeros_like(each) for each in self._weights]
        self._count = 0

    def update(self) -> None:
        self._count += 1
        for mean, weights in zip(self._means, self._weights, strict=True):
            mean += (weights - mean) / self._count

    def apply(self) -> None:
        for mean, weights in zip(self._means, self._weights, strict=True):
            weights.copy_(mean)


def _loss_terms(
    network: Network, recipe: Recipe, prompt_count: int, has_marks: bool
) -> dict[str, tuple[float, Callable[[Output, Batch], Tensor]]]:
    set_size = recipe.mpl_set_size or prompt_count
    terms: dict[str, tuple[float, Callable[[Output, Batch], Tensor]]] = {
        "MIL": (1, lambda output, batch: network.head.loss(output, batch, recipe.top_k))
    }
    if recipe.mpl:
        terms["MPL"] = (
            recipe.mpl_weight,
            partial(mpl_loss, set_size=set_size, margin=recipe.mpl_margin),
        )
    if recipe.pal:
        terms["PAL"] = recipe.pal_weight, partial(pal_loss, threshold=recipe.pal_threshold)
    if has_marks:
        terms["Marks"] = 1, marks_loss
    return terms | {name: (weight, load_plugin(name)) for name, weight in recipe.losses.items()}


def _scale(network: Network, pool: Pool, widths: list[int], dtype: torch.dtype) -> None:
    """Scale the pool once and in place, instead of every batch."""
    if isinstance(network.scaling, Scaling):
        sample = pool.inputs[:: -(-len(pool.inputs) // _SAMPLE_ROWS)]
        network.scaling.fit(sample.to(pool.device), widths)
    scaled = pool.inputs.view(torch.bfloat16) if dtype == torch.bfloat16 else pool.inputs
    for source, target in zip(
        pool.inputs.split(_CHUNK_ROWS), scaled.split(_CHUNK_ROWS), strict=True
    ):
        target.copy_(network.scaling(upload(source, pool.device).float()))
    pool.inputs = scaled
