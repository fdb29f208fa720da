from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from lap_core import LapError
from lap_core.detection.examples import Pool
from lap_core.detection.heads import HEADS
from lap_core.detection.losses import mpl_loss, pal_loss
from lap_core.detection.recipe import Recipe
from lap_core.detection.training import fit, score_rows
from lap_core.learning.recipes import load_recipe, parse_settings
from tests.detection.support import examples, network_of

THETAS = [{"synthesis": False}, {"fusion": "concat"}, {"fusion": "add"}]


def batch_of(*lengths):
    return Pool(examples(*lengths), 64, "cpu").draw(np.random.default_rng(0), 32, 64)


@pytest.mark.parametrize(("head", "theta"), list(product(HEADS, THETAS)))
def test_every_loss_reaches_the_weights(head, theta):
    network, batch = network_of(head=head, **theta), batch_of(9, 12, 5, 7)
    output = network(batch.inputs.float(), batch.mask)

    def reached(loss):
        names, weights = zip(*network.named_parameters(), strict=True)
        gradients = torch.autograd.grad(loss, weights, retain_graph=True, allow_unused=True)
        assert all(each.isfinite().all() for each in gradients if each is not None)
        return {n for n, g in zip(names, gradients, strict=True) if g is not None and g.any()}

    everything = {name for name, _ in network.named_parameters()}
    assert reached(network.head.loss(output, batch, 3)) == everything
    assert reached(pal_loss(output, batch, "dynamic")) == everything
    shaped = reached(mpl_loss(output, batch, 3, margin=1e3))
    assert shaped >= {n for n in everything if n.startswith("synthesis") and n.endswith("weight")}
    assert shaped


def test_a_heads_loss_gets_the_heads_own_features_under_synthesis():
    network, batch = network_of(head="rtfm"), batch_of(5, 5)
    output = network(batch.inputs.float(), batch.mask)

    assert torch.equal(output.features, network.head(output.synthetic, batch.mask).features)


@pytest.mark.parametrize(("head", "longest"), list(product(HEADS, (12, 64))))
def test_padding_does_not_change_a_short_videos_scores(head, longest):
    network, batch = network_of(head=head), batch_of(5, longest)
    padded = network(batch.inputs.float(), batch.mask).scores[0, :5].detach()

    assert padded.numpy() == pytest.approx(score_rows(network, batch.inputs[0, :5].float()), 1e-4)


@pytest.mark.parametrize("head", HEADS)
def test_an_unchanging_video_scores_the_same_at_its_ends(head):
    scores = score_rows(network_of(head=head), torch.ones(90, 10))

    assert np.ptp(scores) < 1e-6


@pytest.mark.parametrize(("head", "base"), list(product(HEADS, ("paper", "default"))))
def test_fewer_videos_and_rows_than_the_recipe_asks_for(head, base):
    settings = {"head": head, "steps": 2, "mpl": True, "pal": True, "projection_width": 8}
    network, curves = fit(examples(1, 2), load_recipe(base, settings))

    assert list(curves) == ["step", "MIL", "MPL", "PAL"]
    assert 0 < score_rows(network, torch.ones(1, 10))[0] < 1


def test_long_videos_are_averaged_and_short_ones_never_upsampled():
    made = examples(128, 5)
    pool = Pool(made, 64, "cpu")
    pairs = made[0].streams["rgb"].values.reshape(64, 2, -1).mean(axis=1)

    assert pool.draw(np.random.default_rng(0), 32, 64).mask.sum(dim=1).tolist() == [64, 5]
    assert pool.inputs[:64, :6].numpy() == pytest.approx(pairs, abs=2e-3)


def test_equation_15_weighs_the_three_losses(monkeypatch):
    totals, backward = [], torch.Tensor.backward
    monkeypatch.setattr(torch.Tensor, "backward", lambda t: totals.append(t.item()) or backward(t))
    _, curves = fit(examples(40, 40), Recipe(steps=1, projection_width=8, mpl_margin=5))
    mil, mpl, pal = (curves[name][0] for name in ("MIL", "MPL", "PAL"))

    assert min(mil, mpl, pal) > 0.1
    assert totals == [pytest.approx(mil + 0.1 * mpl + 0.001 * pal, abs=1e-4)]


@given(st.integers(1, 100_000), st.floats(0, 1e6), st.booleans())
def test_settings_arrive_as_typed(steps, rate, pal):
    typed = [f"steps={steps}", f"learning_rate = {rate}", f"pal={pal}", "streams=rgb,flow"]
    recipe = load_recipe("paper", parse_settings(typed))

    assert (recipe.steps, recipe.learning_rate, recipe.pal) == (steps, rate, pal)
    assert recipe.streams == ("rgb", "flow")


@given(st.sampled_from(list(Recipe.model_fields)) | st.text(), st.text("[]{}:,-.'019ae &*!"))
@example("self", "1")
def test_any_setting_gives_a_recipe_or_a_clear_error(key, value):
    try:
        assert isinstance(load_recipe("default", parse_settings([f"{key}={value}"])), Recipe)
    except LapError:
        return
