"""Trains the networks on normal footage, and measures their usual errors in each scene."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from lap_core.anticipation.forward_backward.clip import Clip
from lap_core.anticipation.forward_backward.crops import NOW
from lap_core.anticipation.forward_backward.losses import TERMS, batch_losses
from lap_core.anticipation.forward_backward.networks import BACKWARD_TARGETS, Networks
from lap_core.anticipation.forward_backward.samples import (
    Samples,
    capacity,
    draw_samples,
    sightings,
)
from lap_core.anticipation.forward_backward.settings import Settings
from lap_core.detection.training import Curves
from lap_core.encoders.gpu import enough_memory
from lap_core.encoders.precision import autocast, training_precision
from lap_core.encoders.randomness import SeededRandomness
from lap_core.errors import LapError
from lap_core.progress import SILENT, Progress

LEAST_SIGHTINGS = 20  # to learn from, in all and in a scene
LEAST_DURATION_S = 4.0  # of the longest video: less, and a horizon has nothing to learn from

_REPORT_STEPS = 20
_WARM_UP_SHARE = 0.05
_MEASURED_SAMPLES = 512  # per condition
_USUAL_QUANTILE = 0.9
_LEAST_ERROR = (2 / 255) ** 2  # one grey level


@enough_memory("to train", "Lower batch_size or memory_mb")
def fit(
    clips: Sequence[Clip],
    scene_count: int,
    settings: Settings,
    *,
    seed: int = 0,
    device: str = "cpu",
    progress: Progress = SILENT,
) -> tuple[Networks, Curves]:
    """The trained networks, and each loss over time. On a CPU, a seed always gives the same."""
    _check_footage(clips)
    with SeededRandomness(seed).turn():
        networks = Networks(settings, scene_count)
    seen: Counter[int | None] = Counter()
    for clip in clips:
        seen[clip.scene] += len(sightings(clip))
    networks.is_learned[:] = torch.tensor([seen[n] >= LEAST_SIGHTINGS for n in range(scene_count)])
    conditions = [networks.condition_of(clip.scene) for clip in clips]
    networks.run_on(device)

    rng, noise = np.random.default_rng(seed), torch.Generator(device).manual_seed(seed)
    optimiser = torch.optim.Adam(networks.parameters(), settings.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: _rate(n, settings.steps))
    passes = 1 if seen.total() <= capacity(settings) else min(settings.passes, settings.steps)
    curves: Curves = {"step": [], **{name: [] for name in TERMS}}
    recent: list[Tensor] = []
    progress.begin("Training", settings.steps)
    for steps in np.array_split(np.arange(1, settings.steps + 1), passes):
        samples = draw_samples(clips, conditions, settings, rng, device, progress)
        for step in steps.tolist():
            recent.append(_step(networks, optimiser, samples, noise))
            schedule.step()
            if step % _REPORT_STEPS == 0 or step == settings.steps:
                _record(curves, step, recent)
                progress.show({"curves": curves})
                progress.advance(len(recent))
                recent.clear()
        if steps[-1] == settings.steps:
            _measure_usual_errors(networks, samples, progress)
        del samples  # before the next are drawn
    # safetensors stores contiguous tensors only.
    networks.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    return networks.eval(), curves


def _check_footage(clips: Sequence[Clip]) -> None:
    if (count := sum(len(sightings(clip)) for clip in clips)) < LEAST_SIGHTINGS:
        raise LapError(
            f"The forward-backward model learns from tracked objects. The normal footage has "
            f"{count} sightings of them, and it needs {LEAST_SIGHTINGS}. Add normal footage in "
            "which people or vehicles move, or find objects with another detector."
        )
    longest_s = max(clip.clock.duration_s for clip in clips if len(sightings(clip)))
    if longest_s < LEAST_DURATION_S:
        raise LapError(
            f"The forward-backward model needs a normal video of {LEAST_DURATION_S:g} s or more "
            f"with objects in it, and the longest lasts {longest_s:.1f} s. Add longer footage."
        )


def _rate(step: int, steps: int) -> float:
    """The share of the learning rate: a short rise, then a straight fall."""
    return min((step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps)


def _step(
    networks: Networks, optimiser: torch.optim.Optimizer, samples: Samples, noise: torch.Generator
) -> Tensor:
    shape, device = [networks.settings.batch_size], samples.crops.device
    batch = samples.at(torch.randint(len(samples.crops), shape, generator=noise, device=device))
    with autocast(device.type, training_precision(device.type)):
        losses = batch_losses(networks, batch, noise)
    optimiser.zero_grad()
    losses.sum().backward()
    optimiser.step()
    return losses.detach()


def _record(curves: Curves, step: int, losses: list[Tensor]) -> None:
    means = torch.stack(losses).mean(dim=0).tolist()
    if not np.isfinite(means).all():
        raise LapError(f"Training diverged by step {step}. Lower the learning_rate.")
    for curve, value in zip(curves.values(), [step, *means], strict=True):
        curve.append(round(value, 5))


def _measure_usual_errors(networks: Networks, samples: Samples, progress: Progress) -> None:
    """Scenes and horizons differ in how well they can be predicted; scores must not."""
    progress.begin("Measuring usual errors", networks.pooled + 1)
    for condition in reversed(range(networks.pooled + 1)):  # the pooled one first
        rows = ((samples.conditions == condition) | (condition == networks.pooled)).nonzero()[:, 0]
        usual = networks.usual_errors[networks.pooled]
        if len(rows):
            rows = rows[:: -(-len(rows) // _MEASURED_SAMPLES)]
            batches = rows.split(networks.settings.batch_size)
            errors = torch.cat([networks.errors(samples.crops[b], condition) for b in batches])
            exists = samples.exists[rows]
            errors[~torch.cat([exists[:, NOW, None], exists[:, BACKWARD_TARGETS]], 1)] = torch.nan
            measured = errors.nanquantile(_USUAL_QUANTILE, dim=0).clamp(min=_LEAST_ERROR)
            usual = torch.where(measured.isnan(), usual, measured)
        networks.usual_errors[condition] = usual
        progress.advance()
