"""A head and a loss of your own. `my_recipe.yaml` beside this file names both."""

from torch import Tensor, nn

from lap_core.detection.batch import Batch, Output, masked_mean
from lap_core.detection.heads import Head, probabilities


class Gated(Head):
    """Scores each row through a gated linear unit. It inherits the MIL loss."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.hidden = nn.Sequential(nn.Linear(width, 128), nn.GLU())
        self.score = nn.Linear(64, 1)

    def forward(self, rows: Tensor, mask: Tensor) -> Output:
        features = self.hidden(rows)
        return Output(features, probabilities(self.score(features)))


def smoothness(output: Output, batch: Batch) -> Tensor:
    """Neighbouring rows should score alike. The mask leaves out the padding of short videos."""
    return masked_mean(output.scores.diff(dim=1).square(), batch.mask[:, 1:])
