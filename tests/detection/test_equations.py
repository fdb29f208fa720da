"""The paper's equations and each head's own loss, against cases worked by hand."""

from math import log, nan, sqrt

import numpy as np
import pytest
import torch

from lap_core import Dictionary, Prompt, Spans, Timeline
from lap_core.detection import losses
from lap_core.detection.batch import Batch, Output
from lap_core.detection.heads import HEADS
from lap_core.detection.network import Synthesis
from lap_core.detection.recipe import BUILT_IN, Recipe
from lap_core.semantics.matchers import CaptionMatcher

# One normal and one abnormal video. The last row is padding, with values that would win any choice.
SCORES = torch.tensor([[0.1, 0.2, 0.3, 0.4, 0.0], [0.9, 0.2, 0.6, 0.1, 1.0]])
FEATURES = torch.tensor([[1.0, 3, 5, 7, 99], [4, 8, 2, 6, 99]])[..., None]
OUTPUT = Output(FEATURES, SCORES)
BATCH = Batch(
    inputs=FEATURES,
    mask=torch.tensor([[True] * 4 + [False]] * 2),
    normal=torch.tensor([True, False]),
    abnormal=torch.tensor([False, True]),
    anomaly_vector=torch.tensor([[1.0] * 5, [0.9, 0.1, 0.6, 0.0, 1.0]]),
    marks=torch.full((2, 5), nan),
)


def close(expected):
    return pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("fusion", "expected"), [("concat", [5, 30]), ("add", [35])])
def test_equations_1_and_2_project_and_join(fusion, expected):
    theta = Synthesis([2, 1], Recipe(fusion=fusion, projection_width=1))
    for projection, weight in zip(theta.projections, ([[1.0, 2]], [[10.0]]), strict=True):
        projection.load_state_dict({"weight": torch.tensor(weight), "bias": torch.zeros(1)})

    assert theta(torch.tensor([1.0, 2, 3])).tolist() == expected


@pytest.mark.parametrize(("k", "expected"), [(2, [0.35, 0.75]), (9, [0.25, 0.45])])
def test_equation_5_averages_the_top_scores_that_exist(k, expected):
    assert losses.video_scores(SCORES, BATCH.mask, k).tolist() == close(expected)


@pytest.mark.parametrize("head", ["mlp", "mcr", "temporal"])
def test_equation_6_is_divided_by_2b(head):
    assert HEADS[head](1).loss(OUTPUT, BATCH, 2).item() == close(-(log(0.65) + log(0.75)) / 2)


def test_equation_7_is_the_raw_cosine():
    dictionary = Dictionary("two", (Prompt("east"), Prompt("north")))
    scorer = CaptionMatcher(dictionary, lambda texts: np.resize(np.eye(2), (len(texts), 2)))
    captions = Timeline(Spans.at_rate(48, 16).snippets(), np.array([[3, 4], [12, -5], [-3, -4]]))

    assert scorer.best_matches(captions, calibrated=False)[0].values == close([0.8, 12 / 13, -0.6])


def test_equations_8_to_11_make_a_triplet_of_means():
    anchor, positive, negative = (1 + 3) / 2, (6 + 8) / 2, (4 + 2) / 2
    expected = (anchor - positive) ** 2 - (anchor - negative) ** 2 + 1

    assert losses.mpl_loss(OUTPUT, BATCH, 2, 1).item() == close(expected) == close(25)
    assert losses.mpl_loss(Output(0 * FEATURES, SCORES, FEATURES), BATCH, 2, 1).item() == close(25)
    assert losses.mpl_loss(OUTPUT, BATCH, 30, 1).item() == close(1)  # positive and negative are all


def test_equation_11_stops_at_zero():
    features = torch.tensor([[1.0, 3, 5, 7, 99], [9, 2, 9, 2, 99]])[..., None]

    assert losses.mpl_loss(Output(features, SCORES), BATCH, 2, 1).item() == 0


def test_equations_12_to_14_label_rows_above_the_threshold():
    threshold = losses.dynamic_threshold(BATCH.anomaly_vector, BATCH.abnormal_rows)
    others = log(0.9) + log(1 - 0.2) + log(1 - 0.1)

    assert threshold.item() == close(0.4 + sqrt((0.25 + 0.09 + 0.04 + 0.16) / 4))
    assert losses.pal_loss(OUTPUT, BATCH, "dynamic").item() == close(-(others + log(0.4)) / 2)
    assert losses.pal_loss(OUTPUT, BATCH, 0.5).item() == close(-(others + log(0.6)) / 2)


def test_the_paper_recipe_has_the_papers_constants():
    paper = BUILT_IN["paper"]

    assert (paper.segments, paper.batch_videos, paper.top_k) == (64, 32, 3)
    assert (paper.mpl_margin, paper.mpl_weight, paper.pal_weight) == (1, 0.1, 0.001)
    assert (HEADS[paper.head].learning_rate, HEADS[paper.head].weight_decay) == (1e-3, 5e-3)


def test_arnet_takes_the_top_quarter_and_flattens_normal_videos():
    expected = -(log(0.6) + log(0.9)) / 2 + 20 * (2 * 0.15**2 + 2 * 0.05**2) / 4

    assert HEADS["arnet"](1).loss(OUTPUT, BATCH, 3).item() == close(expected)


def test_rtfm_chooses_by_feature_norm():
    weak = -(log(1 - 0.3) + log((0.2 + 0.1 + 0.9) / 3)) / 2
    magnitude = (100 - (8 + 6 + 4) / 3 + (7 + 5 + 3) / 3) ** 2
    smoothness, sparsity = 0.49 + 0.16 + 0.25, sqrt(0.81 + 0.04 + 0.36 + 0.01)
    expected = weak + 1e-4 * magnitude + 8e-4 * smoothness + 8e-3 * sparsity

    assert HEADS["rtfm"](1).loss(OUTPUT, BATCH, 3).item() == close(expected)
