"""The losses of LAP. None of them reads a value back, so a GPU never waits for the next step."""

from typing import Literal

import torch
from torch import Tensor

from lap_core.detection.batch import Batch, Output, masked_mean, top_rows

_EPSILON = 1e-7


def cross_entropy(scores: Tensor, targets: Tensor) -> Tensor:
    """Per element. Squeezing scores off 0 and 1 keeps a saturated one from becoming infinite."""
    scores = _EPSILON + (1 - 2 * _EPSILON) * scores
    return -(targets * scores.log() + (1 - 1 * targets) * (1 - scores).log())


def video_scores(scores: Tensor, mask: Tensor, k: int) -> Tensor:
    """The mean of each video's k highest scores (LAP eq. 5). Shapes: (B, T) -> (B,)."""
    rows, real = top_rows(scores, mask, k)
    return masked_mean(scores.gather(1, rows), real, dim=1)


def video_loss(predictions: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy against the videos' labels (LAP eq. 6), divided by 2b. Shapes: (B,) -> ()."""
    return masked_mean(cross_entropy(predictions, batch.abnormal), batch.normal | batch.abnormal)


def mil_loss(output: Output, batch: Batch, k: int) -> Tensor:
    """Multiple instance learning (LAP eq. 5-6). A dismissed row is not a video's anomaly."""
    candidates = batch.mask & ~(batch.abnormal[:, None] & (batch.marks == 0))
    if batch.suspects is not None:
        candidates &= batch.suspects
    return video_loss(video_scores(output.scores, candidates, k), batch)


def mpl_loss(output: Output, batch: Batch, set_size: int, margin: float) -> Tensor:
    """Multi-prompt learning (LAP eq. 8-11). Its sets are chosen across the batch's videos."""
    # It shapes the synthetic features F if there are any, and else the head's own.
    features = (output.features if output.synthetic is None else output.synthetic).flatten(0, 1)

    def centre(keys: Tensor, among: Tensor) -> Tensor:
        rows, real = top_rows(keys.flatten(), among.flatten(), set_size)
        return masked_mean(features[rows].float(), real[:, None], dim=0)

    anchor = centre(-output.scores, batch.normal_rows)
    positive = centre(-output.scores, batch.abnormal_rows)
    negative = centre(batch.anomaly_vector, batch.abnormal_rows & (batch.marks != 0))
    distances = (anchor - positive).square().sum() - (anchor - negative).square().sum()
    return (distances + margin).clamp(min=0) * (batch.normal.any() & batch.abnormal.any())


def dynamic_threshold(anomaly_vector: Tensor, rows: Tensor) -> Tensor:
    """The mean plus one standard deviation over the given rows (LAP eq. 13)."""
    mean = masked_mean(anomaly_vector, rows)
    return mean + masked_mean((anomaly_vector - mean).square(), rows).sqrt()


def pal_loss(output: Output, batch: Batch, threshold: Literal["dynamic"] | float) -> Tensor:
    """Pseudo anomaly labelling (LAP eq. 12-14), divided by 2b. An analyst's marks overrule it."""
    rows, vector = batch.abnormal_rows, batch.anomaly_vector
    limit = dynamic_threshold(vector, rows) if threshold == "dynamic" else threshold
    labels = torch.where(batch.marks.isnan(), vector > limit, batch.marks)
    total = (cross_entropy(output.scores, labels) * rows).sum()
    return total / (batch.normal | batch.abnormal).sum().clamp(min=1)


def marks_loss(output: Output, batch: Batch) -> Tensor:
    """Cross-entropy on marked rows. Confirmed and dismissed rows weigh the same in all."""
    errors = cross_entropy(output.scores, batch.marks.nan_to_num())
    confirmed, dismissed = (batch.mask & (batch.marks == label) for label in (1, 0))
    return (masked_mean(errors, confirmed) + masked_mean(errors, dismissed)) / 2
