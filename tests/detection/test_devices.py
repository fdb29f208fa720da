"""Training as a GPU needs it. PyTorch's meta device has no values, so reading one back fails."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product
from threading import Barrier

import numpy as np
import pytest
import torch

from lap_core import LapError, Timeline
from lap_core.detection import examples as pools
from lap_core.detection import training
from lap_core.detection.examples import Example, Pool
from lap_core.detection.heads import HEADS
from lap_core.detection.losses import mil_loss, mpl_loss, pal_loss
from lap_core.detection.training import fit, score_rows
from lap_core.encoders.randomness import SeededRandomness
from lap_core.learning.recipes import load_recipe
from lap_core.progress import Progress
from tests.detection.support import WIDTHS, examples, network_of
from tests.gpu import cuda

SMALL = {"steps": 20, "projection_width": 8, "precision": "fp32"}
TOO_MANY_BYTES = 2**50


def weights_of(network):
    return torch.cat([each.flatten() for each in network.state_dict().values()])


def marked(*lengths):
    first, *others = examples(*lengths)
    spans = first.anomaly_vector.spans
    marks = Timeline(spans, np.resize([1, 0, np.nan], len(spans)))
    return [Example(first.streams, None, first.anomaly_vector, marks), *others]


@pytest.mark.parametrize(("head", "base"), list(product(HEADS, ("paper", "default"))))
def test_a_step_reads_nothing_back_from_the_device(head, base, monkeypatch):
    monkeypatch.setattr(training, "SeededRandomness", lambda seed, _: SeededRandomness(seed))
    recipe = load_recipe(base, SMALL | {"head": head, "mpl": True, "pal": True})
    run = training._Run(Pool(marked(9, 70, 20), None, "meta"), WIDTHS, recipe, 3, seed=0)
    losses = run._step(torch.optim.SGD(run.network.parameters()))
    training._Average(run.network).update()

    assert (losses.device.type, losses.shape) == ("meta", (4,))
    with pytest.raises(NotImplementedError, match="meta"):
        losses.tolist()


def test_features_that_do_not_fit_stay_in_main_memory(monkeypatch):
    def empty(*shape, device=None, allocate=torch.empty, **options):
        if device is not None:
            raise torch.OutOfMemoryError
        return allocate(*shape, **options)

    assert Pool(examples(9, 70), None, "meta").inputs.is_meta
    with monkeypatch.context() as patch:
        patch.setattr(torch, "empty", empty)
        pool = Pool(examples(9, 70), None, "meta")
    batch = pool.draw(np.random.default_rng(0), 2, 8)

    assert pool.inputs.is_cpu
    assert {each.device.type for each in (*vars(batch).values(), pool.inputs_of(0))} == {"meta"}


def test_a_batch_that_does_not_fit_names_the_setting(monkeypatch):
    def overflow(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Pool, "draw", overflow)
    with pytest.raises(LapError, match=r"too little free memory to train\. Lower batch_videos"):
        fit(examples(9, 9), load_recipe("default", SMALL))


def test_the_average_is_pytorchs():
    network = network_of()
    ours, theirs = training._Average(network), torch.optim.swa_utils.AveragedModel(network)
    for _ in range(3):
        for each in network.parameters():
            torch.nn.init.normal_(each)
        ours.update()
        theirs.update_parameters(network)
    ours.apply()

    assert torch.equal(weights_of(network), weights_of(theirs.module))


def alone_and_together(device):
    recipe, barrier = load_recipe("default", SMALL), Barrier(3, timeout=60)

    class InStep(Progress):
        def advance(self, amount=1):
            barrier.wait()

    def train(seed, **options):
        network, _ = fit(examples(9, 70, 40, 50), recipe, seed=seed, device=device, **options)
        return weights_of(network)

    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda seed: train(seed, progress=InStep()), range(3)))
    return torch.stack([train(seed) for seed in range(3)]), torch.stack(together)


def test_seeds_that_train_together_give_what_each_gives_alone():
    alone, together = alone_and_together("cpu")

    assert torch.equal(alone, together)
    assert not torch.equal(alone[0], alone[1])


@cuda
def test_seeds_that_share_a_gpu_give_what_each_gives_alone():
    alone, together = alone_and_together("cuda")

    assert (alone - together).abs().mean() < 1e-5


@cuda
def test_where_the_features_lie_does_not_change_the_model(monkeypatch):
    def train():
        return weights_of(fit(examples(9, 70), load_recipe("default", SMALL), device="cuda")[0])

    resident = train()
    monkeypatch.setattr(pools, "_WORKING_BYTES", TOO_MANY_BYTES)

    assert Pool(examples(9, 70), None, "cuda").inputs.is_cpu
    assert (train() - resident).abs().mean() < 1e-5


@cuda
@pytest.mark.parametrize("head", HEADS)
def test_a_step_never_waits_for_a_gpu(head):
    recipe = load_recipe("default", {"head": head, "mpl": True, "pal": True})
    run = training._Run(Pool(marked(9, 70, 20), None, "cuda"), WIDTHS, recipe, 3, seed=0)
    optimiser = torch.optim.Adam(run.network.parameters(), fused=True)
    run._step(optimiser)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = run._step(optimiser)
    finally:
        torch.cuda.set_sync_debug_mode("default")

    assert losses.isfinite().all()


@cuda
@pytest.mark.parametrize("head", HEADS)
def test_a_gpu_agrees_with_the_cpu(head):
    found = []
    for device in ("cpu", "cuda"):
        batch = Pool(examples(9, 70), 64, device).draw(np.random.default_rng(0), 32, 64)
        output = network_of(head=head).to(device)(batch.inputs.float(), batch.mask)
        terms = (
            mil_loss(output, batch, 3),
            mpl_loss(output, batch, 3, 9),
            pal_loss(output, batch, 0.5),
        )
        found.append([term.item() for term in terms])
    recipe = load_recipe("default", {"head": head, "steps": 9})
    network, _ = fit(examples(9, 70), recipe, device="cuda")

    assert found[1] == pytest.approx(found[0], rel=1e-2)
    assert np.isfinite(score_rows(network, torch.ones(3, 10))).all()
