"""From a video's streams to scores: scaling, feature synthesis and a head."""

from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from lap_core.detection.batch import Output
from lap_core.detection.heads import HEADS, Head, Temporal
from lap_core.detection.plugins import load_plugin
from lap_core.detection.recipe import Recipe
from lap_core.errors import LapError

_CLIP = 8.0  # standard deviations; a channel that was constant in training can be far off later


class Scaling(nn.Module):
    """Standardises each channel. A stream that is never negative has long tails: take its root."""

    is_rooted: Tensor
    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("is_rooted", torch.zeros(width, dtype=torch.bool))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def fit(self, sample: Tensor, widths: list[int]) -> None:
        streams = sample.float().split(widths, dim=1)
        self.is_rooted = torch.cat([(each.min() >= 0).expand(each.shape[1]) for each in streams])
        spread, self.mean = torch.std_mean(self._rooted(sample), dim=0, correction=0)
        floors = [
            (0.1 * each.mean()).clamp(min=1e-6).expand_as(each) for each in spread.split(widths)
        ]
        self.spread = torch.maximum(spread, torch.cat(floors))

    def forward(self, rows: Tensor) -> Tensor:
        return self._rooted(rows).sub_(self.mean).div_(self.spread).clamp_(-_CLIP, _CLIP)

    def _rooted(self, rows: Tensor) -> Tensor:
        rows = rows.float()
        return torch.where(self.is_rooted, rows.clamp(min=0).sqrt_(), rows)


class Augmentation(nn.Module):
    """Keeps a head from learning cameras by heart, which is the easiest way to fit weak labels.

    Each video takes on part of another's mean, and loses some channels and whole streams.
    """

    scene_swap, channel_dropout, stream_dropout = 0.7, 0.4, 0.25
    stream_of_channel: Tensor

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.streams = len(widths)
        channels = torch.repeat_interleave(torch.tensor(widths))
        self.register_buffer("stream_of_channel", channels, persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        if not self.training:
            return rows
        videos, _, width = rows.shape
        means = rows.mean(dim=1, keepdim=True)
        others = means[torch.randperm(videos, device=rows.device)]
        shift = self.scene_swap * torch.rand_like(means[..., :1]) * (others - means)
        kept = functional.dropout(rows.new_ones(videos, 1, width), self.channel_dropout)
        if self.streams > 1:
            streams = functional.dropout(
                rows.new_ones(videos, 1, self.streams), self.stream_dropout
            )
            kept = kept * streams[..., self.stream_of_channel]
        return (rows + shift).mul_(kept)


class Synthesis(nn.Module):
    """θ: projects the visual and the text features, and joins them (LAP eq. 1-2)."""

    def __init__(self, widths: list[int], recipe: Recipe) -> None:
        super().__init__()
        self.widths = widths
        self.adds = recipe.fusion == "add"
        self.projections = nn.ModuleList(nn.Linear(n, recipe.projection_width) for n in widths)
        self.width = recipe.projection_width * (1 if self.adds else len(widths))

    def forward(self, rows: Tensor) -> Tensor:
        pairs = zip(self.projections, rows.split(self.widths, dim=-1), strict=True)
        parts = [project(part) for project, part in pairs]
        return torch.stack(parts).sum(dim=0) if self.adds else torch.cat(parts, dim=-1)


class Network(nn.Module):
    def __init__(self, recipe: Recipe, widths: Mapping[str, int]) -> None:
        """`widths` are the streams' in the order of the columns, with `text` last."""
        super().__init__()
        total, text = sum(widths.values()), widths.get("text", 0)
        self.scaling = nn.Identity() if recipe.is_paper else Scaling(total)
        self.augmentation = nn.Identity() if recipe.is_paper else Augmentation([*widths.values()])
        kinds = [width for width in (total - text, text) if width]
        self.synthesis = Synthesis(kinds, recipe) if recipe.synthesis else None
        self.head = head_class(recipe.head)(self.synthesis.width if self.synthesis else total)

    def forward(self, scaled_rows: Tensor, mask: Tensor) -> Output:
        scaled_rows = self.augmentation(scaled_rows)
        if self.synthesis is None:
            return _checked(self.head(scaled_rows, mask), mask)
        synthetic = self.synthesis(scaled_rows)
        return replace(_checked(self.head(synthetic, mask), mask), synthetic=synthetic)

    @torch.no_grad()
    def so_far(self, scaled_rows: Tensor, last_seen: Tensor) -> Tensor:
        """Score one camera's rows, each without those after its `last_seen`. (T, D) -> (T,)."""
        if type(self.head) is Temporal:
            rows = self.synthesis(scaled_rows) if self.synthesis else scaled_rows
            return self.head.so_far(rows, last_seen)
        output: Output = self(scaled_rows[None], torch.ones(1, len(scaled_rows), dtype=torch.bool))
        return output.scores[0]


def head_class(name: str) -> type[Head]:
    if name in HEADS:
        return HEADS[name]
    if ":" not in name:
        raise LapError(f"There is no head '{name}'. Use {', '.join(HEADS)}, or module:name.")
    plugin = load_plugin(name)
    if not (isinstance(plugin, type) and issubclass(plugin, Head)):
        raise LapError(f"'{name}' must be a subclass of lap_core.detection.heads.Head.")
    return plugin


def _checked(output: object, mask: Tensor) -> Output:
    if not isinstance(output, Output) or output.scores.shape != mask.shape:
        raise LapError(f"A head must return Output(features, scores of shape {list(mask.shape)}).")
    return output
