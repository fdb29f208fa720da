import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lap_core import Compute, LapError, Workspace, add
from lap_core.encoders import compute
from lap_core.encoders.captioner import Captioner
from lap_core.encoders.checkpoints import locate
from lap_core.encoders.gpu import ShrinkingBatches
from lap_core.encoders.image_text import ImageTextEncoder
from lap_core.encoders.objects import Detector
from lap_core.encoders.quantise import generated_pictures
from lap_core.encoders.randomness import SeededRandomness
from lap_core.encoders.sentences import SentenceEncoder
from tests import tiny_models
from tests.generated import write_footage
from tests.gpu import cuda

PICTURES = list(generated_pictures((64, 64), 7, seed=7))
SENTENCES = [f"{'very ' * n}hot." for n in range(7)]


def pictures(checkpoint, compute):
    return ImageTextEncoder(checkpoint, compute).pictures().submit(PICTURES).result()


# How to save each kind of model, and how to run it on seven inputs.
USES = {
    "pictures": (tiny_models.save_siglip, pictures),
    "open_clip": (tiny_models.save_open_clip, pictures),
    "prompts": (tiny_models.save_clip, lambda *a: ImageTextEncoder(*a).embed_sentences(SENTENCES)),
    "sentences": (tiny_models.save_bert, lambda *a: SentenceEncoder(*a).embed_sentences(SENTENCES)),
    "captions": (tiny_models.save_blip, lambda *a: Captioner(*a)(PICTURES)),
    "objects": (tiny_models.save_detr, lambda *a: Detector(*a)(PICTURES)),
}


@pytest.fixture(params=USES)
def use(request, tmp_path_factory, monkeypatch):
    save, run = USES[request.param]
    checkpoint = locate(str(save(tmp_path_factory.mktemp("model"))))

    def use(device, precision):
        monkeypatch.setenv("LAP_CACHE", str(tmp_path_factory.mktemp("cache")))
        return np.array(run(checkpoint, Compute(device, precision)))

    return use


def assert_alike(found, expected):
    if expected.dtype.kind == "U":
        assert found.tolist() == expected.tolist()
    else:
        assert found == pytest.approx(expected, abs=0.02)


@given(st.lists(st.integers(), max_size=40), st.integers(1, 40))
def test_batches_shrink_once_and_lose_nothing(items, room):
    refused = []

    def run(batch):
        assert not any(tensor() is not None for tensor in refused), "its memory is still held"
        if len(batch) > room:
            refused.append(weakref.ref(activations := torch.zeros(1)))
            raise torch.OutOfMemoryError(activations.shape)
        return [-item for item in batch]

    negate = ShrinkingBatches(run, "to negate")
    assert negate(items) == [-item for item in items]
    earlier = len(refused)
    assert negate(items) == [-item for item in items]
    assert len(refused) == earlier <= 5


def test_every_model_goes_on_when_memory_runs_out(use):
    expected, refused = use("cpu", "fp32"), []

    def overflow(module, inputs):
        takes_input = isinstance(module, torch.nn.Conv2d | torch.nn.Embedding)
        if takes_input and inputs[0].ndim > 1 and len(inputs[0]) > room:
            refused.append(len(inputs[0]))
            raise torch.OutOfMemoryError

    with torch.nn.modules.module.register_module_forward_pre_hook(overflow):
        room = 3
        assert_alike(use("cpu", "fp32"), expected)
        assert refused == [7]

        room = 0
        with pytest.raises(LapError, match=r"too little free memory to .*--device cpu"):
            use("cpu", "fp32")


def test_a_model_that_does_not_fit_is_named(tiny_encoder, monkeypatch):
    def overflow(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("lap_core.encoders.towers.ImageTower.to", overflow)
    with pytest.raises(LapError, match=f"too little free memory to load {tiny_encoder}"):
        pictures(locate(tiny_encoder), Compute("cpu", "fp32"))


@pytest.mark.parametrize(("cores", "tasks"), [(1, 2), (6, 6), (128, 16)])
def test_a_gpu_is_fed_by_every_core(monkeypatch, cores, tasks):
    monkeypatch.setattr(compute, "_gpus", lambda: ["cuda"])
    monkeypatch.setattr(torch, "get_num_threads", lambda: cores)

    assert (Compute("cuda").tasks_at_once(), Compute("cpu").tasks_at_once()) == (tasks, 1)


def test_threads_may_share_a_captioner(tmp_path):
    describe = Captioner(locate(str(tiny_models.save_blip(tmp_path))), Compute("cpu", "fp32"))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(describe, [PICTURES[:3], PICTURES[3:]])

    assert first + second == describe(PICTURES)


def check_turns(device):
    def draw():
        return torch.rand(3, device=device).tolist()

    torch.manual_seed(5)
    expected = [draw(), draw()]
    torch.manual_seed(5)
    randomness, inside, outside = SeededRandomness(5, device), [], []
    for _ in expected:
        with randomness.turn():
            inside.append(draw())
        outside.append(draw())

    assert inside == outside == expected


def test_turns_and_what_lies_between_them_do_not_disturb_each_other():
    check_turns("cpu")


@cuda
def test_turns_on_a_gpu():
    check_turns("cuda:0")


@cuda
def test_every_model_on_a_gpu_agrees_with_the_cpu(use, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    expected, fast = use("cpu", "fp32"), use("cuda", "auto")

    assert_alike(use("cuda", "fp32"), expected)
    if expected.dtype.kind == "U":  # with random weights, rounding changes the words
        assert len(set(fast)) > 1
    else:
        assert_alike(fast, expected)


@cuda
def test_the_fast_pass_on_a_gpu_agrees_with_the_cpu(workspace, tmp_path):
    footage, found = write_footage(tmp_path / "d"), []
    for each in Compute("cpu", "fp32"), Compute("cuda"):
        opened = Workspace(tmp_path / each.device)
        videos = add(opened, [footage], "d", compute=each).videos
        found.append(np.vstack([np.load(opened.root / v.streams["visual"].file) for v in videos]))

    assert {video.streams["visual"].precision for video in videos} == {"fp16"}
    assert_alike(*found)
