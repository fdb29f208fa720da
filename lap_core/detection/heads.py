"""Score predictors. Each maps rows of features to scores, and brings its own weak loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lap_core.detection.batch import Batch, Output, masked_mean, top_rows
from lap_core.detection.losses import cross_entropy, mil_loss, video_loss


class Head(nn.Module):
    """Subclass this for a head of your own. It is built with the width of its input."""

    learning_rate = 1e-3
    weight_decay = 5e-3

    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, rows: Tensor, mask: Tensor) -> Output:
        """Shapes: (B, T, width) and (B, T). T differs between training and scoring."""
        raise NotImplementedError

    def loss(self, output: Output, batch: Batch, top_k: int) -> Tensor:
        return mil_loss(output, batch, top_k)


def probabilities(logits: Tensor) -> Tensor:
    """In fp32, since a reduced-precision score near 1 is 1. Shapes: (B, T, 1) -> (B, T)."""
    return logits.float().squeeze(-1).sigmoid()


def hold_last(rows: Tensor, mask: Tensor) -> Tensor:
    """Padding repeats a video's last row, as a convolution's does when it is scored alone."""
    last = mask.sum(dim=1, keepdim=True) - 1
    positions = torch.minimum(torch.arange(mask.shape[1], device=mask.device), last)
    return rows.take_along_dim(positions[..., None], dim=1)


class TimeConvolution(nn.Module):
    """Width 3 over (B, T, D). Zero padding would make a video's ends look unusual."""

    def __init__(self, inputs: int, outputs: int, dilation: int = 1) -> None:
        super().__init__()
        self.dilation = dilation
        self.linear = nn.Linear(3 * inputs, outputs)

    def forward(self, rows: Tensor, last_seen: Tensor | None = None) -> Tensor:
        now = torch.arange(rows.shape[1], device=rows.device)
        before, after = ((now + n).clamp(0, len(now) - 1) for n in (-self.dilation, self.dilation))
        after = after if last_seen is None else after.minimum(last_seen)
        neighbours = [rows.index_select(1, before), rows, rows.index_select(1, after)]
        result: Tensor = self.linear(torch.cat(neighbours, dim=-1))
        return result


class Mlp(Head):
    """The paper's predictor (LAP eq. 3-4)."""

    def __init__(self, width: int, dropout: float = 0.6) -> None:
        super().__init__(width)
        self.first = nn.Sequential(nn.Linear(width, 512), nn.ReLU())
        self.rest = nn.Sequential(
            nn.Dropout(dropout),
            nn.Linear(512, 128),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(128, 1),
        )

    def forward(self, rows: Tensor, mask: Tensor) -> Output:
        features = self.first(rows)
        return Output(features, probabilities(self.rest(features)))


class ArNet(Head):
    """Anomaly regression with a dynamic top k and a centre loss (Wan et al. 2020)."""

    learning_rate = 1e-4
    weight_decay = 5e-4

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.hidden = nn.Sequential(nn.Linear(width, width), nn.ReLU())
        self.score = nn.Sequential(nn.Dropout(0.7), nn.Linear(width, 1))

    def forward(self, rows: Tensor, mask: Tensor) -> Output:
        features = self.hidden(rows)
        return Output(features, probabilities(self.score(features)))

    def loss(self, output: Output, batch: Batch, top_k: int) -> Tensor:
        scores, mask = output.scores, batch.mask
        rows, _ = top_rows(scores, mask, mask.shape[1])
        ranks = torch.arange(mask.shape[1], device=mask.device)
        top_quarter = ranks < (mask.sum(dim=1, keepdim=True) / 4).ceil()
        errors = cross_entropy(scores.gather(1, rows), batch.abnormal[:, None])
        weak = masked_mean(masked_mean(errors, top_quarter, dim=1), batch.normal | batch.abnormal)
        deviations = scores - masked_mean(scores, mask, dim=1)[:, None]
        return weak + 20 * masked_mean(masked_mean(deviations.square(), mask, dim=1), batch.normal)


class Rtfm(Head):
    """Robust temporal feature magnitude learning (Tian et al. 2021)."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        quarter = max(2, width // 4)
        self.dilated = nn.ModuleList(TimeConvolution(width, quarter, step) for step in (1, 2, 4))
        self.reduce = nn.Linear(width, quarter, bias=False)
        self.attend = nn.Linear(quarter, 3 * (quarter // 2))
        self.expand = nn.Linear(quarter // 2, quarter)
        self.fuse = TimeConvolution(4 * quarter, width)
        self.dropout = nn.Dropout(0.7)
        self.mlp = Mlp(width, dropout=0.7)

    def forward(self, rows: Tensor, mask: Tensor) -> Output:
        local = [convolution(rows).relu() for convolution in self.dilated]
        branches = hold_last(torch.cat([*local, self._non_local(rows, mask)], dim=-1), mask)
        features = self.dropout(self.fuse(branches).relu() + rows)
        return Output(features, self.mlp(features, mask).scores)

    def _non_local(self, rows: Tensor, mask: Tensor) -> Tensor:
        """Without a softmax, keys can meet values first, so the cost is linear in T."""
        reduced: Tensor = self.reduce(rows).relu()
        queries, keys, values = self.attend(reduced).chunk(3, dim=-1)
        shares = (mask / mask.sum(dim=1, keepdim=True))[..., None]
        context: Tensor = self.expand(queries @ ((keys * shares).transpose(1, 2) @ values))
        return reduced + context

    def loss(self, output: Output, batch: Batch, top_k: int) -> Tensor:
        features, scores = output.features.float(), output.scores
        rows, real = top_rows(features.norm(dim=-1), batch.mask, top_k)
        chosen = features.take_along_dim(rows[..., None], dim=1)
        norms = masked_mean(chosen, real[..., None], dim=1).norm(dim=-1)
        short_of_margin = masked_mean((100 - norms).abs(), batch.abnormal)
        magnitude = (short_of_margin + masked_mean(norms, batch.normal)).square()
        smoothness = (scores.diff(dim=1).square() * batch.abnormal_rows[:, 1:]).sum()
        sparsity = (scores * batch.abnormal_rows).norm()
        weak = video_loss(masked_mean(scores.gather(1, rows), real, dim=1), batch)
        total: Tensor = weak + 1e-4 * magnitude + 8e-4 * smoothness + 8e-3 * sparsity
        return total


class Mcr(Head):
    """Multi-scale continuity-aware refinement (Gong et al. 2022), rebuilt from its abstract."""

    scales = (1, 3, 5, 9)

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.mlp = Mlp(width)
        self.attention = nn.Linear(512, len(self.scales))

    def forward(self, rows: Tensor, mask: Tensor) -> Output:
        plain: Output = self.mlp(rows, mask)
        scores = hold_last(plain.scores[..., None], mask).transpose(1, 2)
        smoothed = [
            functional.avg_pool1d(functional.pad(scores, [size // 2] * 2, "replicate"), size, 1)
            for size in self.scales
        ]
        weights = self.attention(masked_mean(plain.features, mask[..., None], dim=1)).float()
        fused = (weights.softmax(dim=-1)[..., None] * torch.cat(smoothed, dim=1)).sum(dim=1)
        return Output(plain.features, fused.clamp(0, 1))


class Temporal(Head):
    """The default: each row with its two neighbours, and with how it differs from those around."""

    reach = 31  # rows on either side; a training window's worth

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.embed = nn.Sequential(nn.Linear(width, 256), nn.ReLU())
        self.neighbours = TimeConvolution(256, 256)
        self.contrast = nn.Linear(256, 256)
        self.score = nn.Sequential(nn.Dropout(0.6), nn.Linear(256, 1))

    def forward(self, rows: Tensor, mask: Tensor) -> Output:
        embedded = self.embed(rows)
        return self._judge(embedded, self._surroundings(embedded, mask))

    def so_far(self, rows: Tensor, last_seen: Tensor) -> Tensor:
        """Score each row `i` without the rows after `last_seen[i]`. (T, width) -> (T,)."""
        embedded, own = self.embed(rows), torch.arange(len(rows))
        first, end = (own - self.reach).clamp(min=0), (own + self.reach).minimum(last_seen) + 1
        sums = functional.pad(embedded.cumsum(dim=0, dtype=torch.float64), [0, 0, 1, 0])
        surroundings = ((sums[end] - sums[first]) / (end - first)[:, None]).float()
        return self._judge(embedded[None], surroundings[None], last_seen).scores[0]

    def _judge(
        self, embedded: Tensor, surroundings: Tensor, last_seen: Tensor | None = None
    ) -> Output:
        unusual = self.contrast(embedded - surroundings)
        features = embedded + self.neighbours(embedded, last_seen).relu() + unusual.relu()
        return Output(features, probabilities(self.score(features)))

    def _surroundings(self, rows: Tensor, mask: Tensor) -> Tensor:
        if rows.shape[1] <= self.reach + 1:
            return masked_mean(rows, mask[..., None], dim=1)[:, None]
        total, count = (
            functional.avg_pool1d(each.transpose(1, 2).float(), 2 * self.reach + 1, 1, self.reach)
            for each in (rows * mask[..., None], mask[..., None])
        )
        return (total / count.clamp(min=1e-6)).transpose(1, 2)


HEADS: dict[str, type[Head]] = {
    "temporal": Temporal,
    "mlp": Mlp,
    "arnet": ArNet,
    "rtfm": Rtfm,
    "mcr": Mcr,
}
# The earlier rows that each head reads. One that is not listed needs a whole video at once.
REACH = {"temporal": Temporal.reach, "mlp": 0, "arnet": 0}
