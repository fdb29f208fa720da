from dataclasses import replace

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from safetensors.torch import load, save
from torch.distributions import Normal, kl_divergence
from torch.nn import functional

from lap_core.anticipation.forward_backward import (
    REASONS,
    SMALL_SETTINGS,
    Clip,
    Networks,
    Settings,
    examine,
    fit,
)
from lap_core.anticipation.forward_backward.crops import (
    NOW,
    OBSERVED,
    PAST,
    RECENT,
    cut_crops,
    sample_frames,
)
from lap_core.anticipation.forward_backward.losses import TERMS, prediction_loss
from lap_core.anticipation.forward_backward.networks import backward_task, to_frames, worst_patch
from lap_core.anticipation.forward_backward.samples import draw_samples
from lap_core.anticipation.forward_backward.unet import Prediction, vae_loss
from lap_core.errors import LapError
from lap_core.progress import SILENT
from lap_core.timeline import Spans
from tests.gpu import cuda
from tests.support import Recorder, python

TINY = Settings(crop_size=16, window_share=0.25, width=4, steps=4, batch_size=4)
SIDE = 64


def clip_of(squares, scene=0, fps=10):
    """`squares` holds for each frame a list of (left, top, grey level)."""
    pictures = np.full((len(squares), SIDE, SIDE, 3), 128, np.uint8)
    tracks = []
    for frame, shown in enumerate(squares):
        for number, (left, top, grey) in enumerate(shown):
            pictures[frame, top : top + 8, left : left + 8] = grey
            tracks.append([frame, number, *np.array([left, top, left + 8, top + 8]) / SIDE])
    rows = np.array(tracks, np.float32).reshape(-1, 6)
    return Clip(lambda: iter(pictures), Spans.at_rate(len(squares), fps), rows, scene)


def walk(frames=50):
    return [[(frame % 56, 8, 255)] for frame in range(frames)]


@pytest.fixture(scope="module")
def networks():
    return fit([clip_of(walk())], 2, TINY)[0]


def assert_same_rows(one, other, rows=slice(None)):
    for field in "surprise", "ahead", "boxes", "reasons":
        np.testing.assert_array_equal(getattr(one, field)[rows], getattr(other, field)[rows])


def test_settings_are_checked_without_pytorch():
    code = "import sys, lap_core.anticipation.forward_backward; print('torch' in sys.modules)"

    assert python(code) == "False"
    assert Settings(**SMALL_SETTINGS).crop_size < Settings().crop_size == 256
    for wrong in {"crop_size": 30}, {"steps": 0}, {"learning_rate": float("nan")}, {"depth": 3}:
        with pytest.raises(ValidationError):
            Settings(**wrong)


def test_crops_are_two_frames_or_half_a_second_apart():
    frames, exists = sample_frames(Spans.at_rate(200, 25), np.array([150, 30]))

    assert frames[0, RECENT].tolist() == [134, 136, 138, 140, 142, 144, 146, 148]
    assert frames[0, PAST].tolist() == [50, 62, 75, 87, 100, 112, 125, 137]
    assert frames[0, NOW:].tolist() == [150, 162, 175, 187, 199, 199, 199]
    assert exists[0, NOW:].tolist() == [True] * 4 + [False] * 3
    assert frames[1, PAST].tolist() == [0] * 6 + [5, 17]
    assert exists[1, PAST].tolist() == [False] * 6 + [True] * 2


def test_one_window_is_centred_on_the_object_and_cut_from_every_frame():
    clip = clip_of(walk())

    (crops,) = cut_crops(clip, np.array([[18, 20]]), [clip.tracks[20:21, 2:]], TINY)

    expected = np.full((1, 2, 16, 16, 3), 128)
    expected[0, 0, 4:12, 2:10] = expected[0, 1, 4:12, 4:12] = 255
    np.testing.assert_array_equal(crops, expected)


def test_the_networks_take_eight_crops_of_256_pixels():
    clip, full_size = clip_of(walk()), Networks(Settings(width=4), 1)
    frames = sample_frames(clip.clock, np.array([45]))[0][:, :OBSERVED]

    (crops,) = cut_crops(clip, frames, [clip.tracks[45:46, 2:]], full_size.settings)
    past = to_frames(torch.from_numpy(crops))[:, PAST]

    assert past.shape == (1, 8, 3, 256, 256)
    future = full_size.forward_anticipation(past, torch.tensor([0]))
    assert future.frames.shape == (1, 7, 3, 256, 256)
    assert full_size.errors(torch.from_numpy(crops), 0).shape == (1, 7)


def test_the_backward_network_goes_from_t_plus_i_to_t_plus_i_minus_8():
    times = torch.tensor([[99] * 8 + list(range(-8, 1))])

    inputs, targets = backward_task(times, torch.arange(1, 7)[None], torch.tensor([[1, 6]]))

    assert inputs.tolist() == [[1, 0, -1, -2, -3, -4, -5, -6], [6, 5, 4, 3, 2, 1, 0, -1]]
    assert targets.tolist() == [[-7], [-2]]


def test_the_loss_is_mse_and_l1_with_a_tenth_of_reconstruction_and_kl():
    noise = torch.Generator().manual_seed(0)
    frames, truth = torch.randn(2, 3, 2, 3, 4, 4, generator=noise)
    features, rebuilt, mean, log_variance = torch.randn(4, 3, 8, 2, 2, generator=noise)
    prediction = Prediction(frames, vae_loss(features, rebuilt, mean, log_variance))

    loss = prediction_loss(prediction, truth, exists=torch.tensor([[True, False]] * 3))

    kl = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0, 1)).mean()
    existing = frames[:, 0], truth[:, 0]
    pixels = functional.mse_loss(*existing) + functional.l1_loss(*existing)
    torch.testing.assert_close(loss, pixels + 0.1 * (functional.mse_loss(rebuilt, features) + kl))


def test_the_error_is_that_of_the_worst_patch():
    difference = torch.full((1, 1, 3, 16, 16), 0.1)
    difference[..., 6:10, 12:] = 0.5

    assert worst_patch(difference, TINY).item() == pytest.approx(0.25)


def test_later_frames_change_no_earlier_row(networks):
    other_future = [[(40, 40, 0), (frame % 9, 8, 30)] for frame in range(11)]

    one = examine(networks, clip_of(walk()))
    other = examine(networks, clip_of(walk(44) + other_future))

    assert one.steps.frames[22] == other.steps.frames[22] == 44
    assert_same_rows(one, other, slice(22))
    assert one.surprise[22] != other.surprise[22]
    assert (one.ahead[22] != other.ahead[22]).all()


def test_the_box_is_that_of_the_worst_track(networks):
    flickering = [[(8, 8, 255), (40, 48, 255 * (frame // 2 % 2))] for frame in range(50)]
    progress = Recorder()
    progress.begin("Scoring")

    findings = examine(networks, clip_of(flickering), progress=progress)

    np.testing.assert_array_equal(findings.boxes[2:] * SIDE, [[40, 48, 48, 56]] * 23)
    assert findings.ahead.shape == (25, 6)
    assert (np.diff(findings.ahead) >= 0).all()
    assert progress.stages == [["Scoring", None, 50]]


@pytest.mark.parametrize("squares", [[[]] * 50, walk(1), walk(4)])
def test_nothing_to_judge_scores_zero(networks, squares):
    findings = examine(networks, clip_of(squares))

    assert findings.steps.frame_count == len(squares)
    assert not findings.surprise.any()
    assert not findings.ahead.any()
    assert np.isnan(findings.boxes).all()
    assert {REASONS[reason] for reason in findings.reasons} == {"There is no object to judge."}


def test_with_too_little_past_the_forecast_is_the_present(networks):
    findings = examine(networks, clip_of(walk(10)))

    assert (findings.surprise[2:] > 0).all()
    np.testing.assert_array_equal(findings.ahead, np.tile(findings.surprise[:, None], 6))


def test_what_is_normal_in_one_scene_is_surprising_in_another():
    def flashes(grey, scene):
        """The past looks the same in every scene, so only the condition can tell what comes."""
        clip = clip_of([[(28, 28, grey if n % 20 == 19 else 200)] for n in range(400)], scene)
        return replace(clip, tracks=clip.tracks[19::20])

    settings = Settings(crop_size=16, window_share=0.125, width=8, steps=200, learning_rate=0.004)
    trained, _ = fit([flashes(255, 0), flashes(100, 1)], 2, settings)

    def error(grey, scene):
        surprise = examine(trained, flashes(grey, scene)).surprise.max()
        return surprise * trained.usual_errors[trained.condition_of(scene), 0]

    for grey, home in (255, 0), (100, 1):
        assert 4 * error(grey, home) < error(grey, 1 - home)
        assert error(grey, None) < error(grey, 1 - home)


def test_a_scene_without_footage_gets_the_pooled_condition_which_was_trained(networks):
    clip = clip_of(walk(12))
    longer = fit([clip_of(walk())], 2, TINY.model_copy(update={"steps": 5}))[0]

    assert_same_rows(*(examine(networks, replace(clip, scene=scene)) for scene in (1, None)))
    one, other = (each.forward_detection.vae3.condition.weight for each in (networks, longer))
    assert (one != other).any(dim=1).tolist() == [True, False, True]


def test_a_seed_gives_the_same_weights_and_they_are_the_whole_model(networks):
    progress, clip = Recorder(), clip_of(walk())
    again, curves = fit([clip], 2, TINY, progress=progress)
    restored = Networks(TINY, 2)

    restored.load_state_dict(load(save(again.state_dict())))

    torch.testing.assert_close(restored.state_dict(), networks.state_dict(), rtol=0, atol=0)
    assert_same_rows(examine(restored, clip), examine(networks, clip))
    assert not fit([clip], 2, TINY, seed=1)[0].usual_errors.equal(again.usual_errors)
    assert list(curves) == ["step", *TERMS]
    assert progress.stages[0] == ["Training", 4, 4]


@cuda
def test_a_gpu_trains_the_networks_and_scores_as_the_cpu_does():
    networks, _ = fit([clip := clip_of(walk())], 1, TINY, device="cuda")
    on_cpu, on_gpu = (examine(networks, clip, device=device) for device in ("cpu", "cuda"))

    assert on_gpu.surprise == pytest.approx(on_cpu.surprise, rel=0.05)


def test_samples_fit_in_memory_and_a_quiet_scene_gets_its_share():
    settings = TINY.model_copy(update={"memory_mb": 1, "steps": 100})
    clips = [clip_of(walk(500)), clip_of(walk(24)), clip_of([[]])]

    samples = draw_samples(clips, [0, 1, 1], settings, np.random.default_rng(0), "cpu", SILENT)

    assert 0.9 * 2**20 < samples.crops.nbytes <= 2**20
    assert (samples.conditions == 1).sum() == 20


@pytest.mark.parametrize(
    ("clips", "message"),
    [
        ([], "has 0 sightings"),
        ([clip_of([[]] * 50)], "has 0 sightings"),
        ([clip_of(walk(30))], r"4 s or more with objects in it, and the longest lasts 3\.0 s"),
        ([replace(clip_of(walk()), pictures=clip_of(walk(9)).pictures)], "ended before frame"),
    ],
)
def test_too_little_footage_is_explained(clips, message):
    with pytest.raises(LapError, match=message):
        fit(clips, 1, TINY)
