"""Small training videos and networks."""

import numpy as np
import torch

from lap_core import Spans, Timeline
from lap_core.detection.examples import Example
from lap_core.detection.network import Network
from lap_core.detection.recipe import Recipe

WIDTHS = {"rgb": 6, "text": 4}


def examples(*lengths):
    """Normal and abnormal in turn."""
    rng, made = np.random.default_rng(0), []
    for number, length in enumerate(lengths):
        spans = Spans.at_rate(16 * length, 30).snippets()
        streams = {k: Timeline(spans, rng.normal(size=(length, n))) for k, n in WIDTHS.items()}
        made.append(Example(streams, bool(number % 2), Timeline(spans, rng.random(length))))
    return made


def network_of(**settings):
    torch.manual_seed(0)
    return Network(Recipe(projection_width=16, **settings), WIDTHS).eval()
