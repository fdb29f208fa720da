"""The fast pass and training on one GPU, against plain code on the same GPU.

The plain pipeline is that of the fast pass's benchmark, in fp32, on `ucf-20`. The plain loop trains
the same MLP on the same generated features in fp32: it stacks each batch in main memory, copies it
over, and reads each loss. Models are loaded and warm. Times of training are medians of 3 rounds.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import lap_core
from benchmarks.common import FOOTAGE, SEEDS, Figures, scratch_workspace, timed
from benchmarks.fast_pass import _plain
from benchmarks.timing import medians_s
from lap_core import Compute, LapError, Spans, Timeline
from lap_core.detection.examples import Example
from lap_core.detection.heads import Mlp
from lap_core.detection.recipe import Recipe
from lap_core.detection.training import fit
from lap_core.encoders.vectors import unit
from lap_core.library.adding import prepare_encoder
from lap_core.timeline import Array

_VIDEOS, _WIDTH = 1_610, 2_048  # UCF-Crime's train split, with I3D's two streams
_RECIPE = Recipe(synthesis=False, mpl=False, pal=False, steps=2_000)


def measure() -> Figures:
    if not torch.cuda.is_available():
        raise LapError("This benchmark needs an NVIDIA GPU, and PyTorch finds none.")
    figures = fast_pass("cuda", FOOTAGE / "ucf-20") | training("cuda", _VIDEOS, _RECIPE)
    return {f"{torch.cuda.get_device_name()}: {key}": value for key, value in figures.items()}


def fast_pass(device: str, footage: Path) -> Figures:
    from transformers import AutoImageProcessor, AutoModel

    with scratch_workspace() as workspace:
        encoder = prepare_encoder(workspace, "footage", compute=(compute := Compute(device)))
        embedder, folder = encoder.pictures(), encoder.checkpoint.folder
        blank = np.zeros((*embedder.backend.size[::-1], 3), np.uint8)
        embedder.submit([blank] * embedder.backend.batch_size).result()
        add = partial(lap_core.add, workspace, [footage], "footage", compute=compute)
        report, ours_s = timed(add)
        files = [workspace.root / video.streams["visual"].file for video in report.videos]
        ours = unit(np.concatenate([np.load(file) for file in files]))
    model = AutoModel.from_pretrained(folder).eval().to(device)

    def on_device(pixel_values: Tensor) -> SimpleNamespace:
        output = model.get_image_features(pixel_values=pixel_values.to(device))
        return SimpleNamespace(pooler_output=output.pooler_output.cpu())

    embed = partial(
        _plain,
        model=SimpleNamespace(get_image_features=on_device),
        processor=AutoImageProcessor.from_pretrained(folder),
    )
    sources = [Path(str(video.source)) for video in report.videos]
    embed(sources[0])
    plain, plain_s = timed(lambda: np.concatenate([embed(source) for source in sources]))
    return {
        "snippets_per_s": len(ours) / ours_s,
        "plain_snippets_per_s": len(ours) / plain_s,
        "fast_pass_speed_up": plain_s / ours_s,
        "median_cosine": float(np.median((ours * plain).sum(axis=1))),
    }


def training(device: str, videos: int, recipe: Recipe) -> Figures:
    features = np.random.default_rng(0).random((videos, recipe.segments, _WIDTH), np.float32)
    spans = Spans.at_rate(16 * recipe.segments, 30).snippets()
    examples = [
        Example({"rgb": Timeline(spans, rows.astype(np.float16))}, is_abnormal=bool(number % 2))
        for number, rows in enumerate(features)
    ]

    def train(seed: int) -> object:
        return fit(examples, recipe, seed=seed, device=device)

    with ThreadPoolExecutor(SEEDS) as pool:
        times_s = medians_s(
            {
                "training_s": lambda: train(0),
                "plain_training_s": lambda: _plain_loop(features, recipe, device),
                "five_seeds_together_s": lambda: list(pool.map(train, range(SEEDS))),
            },
            rounds=3,
        )
    return times_s | {
        "training_speed_up": times_s["plain_training_s"] / times_s["training_s"],
        "together_speed_up": SEEDS * times_s["training_s"] / times_s["five_seeds_together_s"],
    }


def _plain_loop(features: Array, recipe: Recipe, device: str) -> list[float]:
    """Videos with an odd number are abnormal."""
    head, rng, losses = Mlp(_WIDTH).to(device), np.random.default_rng(0), []
    optimiser = torch.optim.Adam(
        head.parameters(), head.learning_rate, weight_decay=head.weight_decay
    )
    for _ in range(recipe.steps):
        pairs = 2 * rng.choice(len(features) // 2, recipe.batch_videos, replace=False)
        chosen = np.concatenate([pairs, pairs + 1])
        rows = torch.from_numpy(features[chosen]).to(device)
        labels = torch.tensor(chosen % 2, dtype=torch.float32, device=device)
        scores = head(rows, mask=None).scores.topk(recipe.top_k).values.mean(dim=1)
        loss = functional.binary_cross_entropy(scores, labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses
