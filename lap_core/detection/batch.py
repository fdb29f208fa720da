"""What a training step sees, and what a head returns. Plug-ins use both."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Batch:
    """B videos of T rows. A shorter video repeats its last row, and `mask` leaves those out."""

    inputs: Tensor  # (B, T, D) all streams side by side
    mask: Tensor  # (B, T)
    normal: Tensor  # (B,) labelled normal
    abnormal: Tensor  # (B,) labelled abnormal; a video that only has marks is neither
    anomaly_vector: Tensor  # (B, T) c: each row's best match with a prompt
    marks: Tensor  # (B, T) 1 or 0 where an analyst has said so, and NaN elsewhere
    suspects: Tensor | None = None  # (B, T) where to look for a video's anomaly; None: anywhere

    @property
    def normal_rows(self) -> Tensor:
        return self.mask & self.normal[:, None]

    @property
    def abnormal_rows(self) -> Tensor:
        return self.mask & self.abnormal[:, None]


@dataclass(frozen=True)
class Output:
    features: Tensor  # (B, T, F) the head's own, which its loss may use
    scores: Tensor  # (B, T) from 0 to 1
    synthetic: Tensor | None = None  # (B, T, S) the head's input, if feature synthesis is on


def masked_mean(values: Tensor, mask: Tensor, dim: int | None = None) -> Tensor:
    """The mean where `mask` holds, and 0 if it holds nowhere."""
    return torch.where(mask, values, 0).sum(dim) / mask.sum(dim).clamp(min=1)


def top_rows(keys: Tensor, mask: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Indices of the k highest keys along the last axis, and which of them are real rows."""
    rows = keys.detach().masked_fill(~mask, -torch.inf).topk(min(k, keys.shape[-1])).indices
    return rows, mask.gather(-1, rows)
