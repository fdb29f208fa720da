from concurrent.futures import Future
from itertools import islice
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from lap_core.encoders.fast_pass import embed_snippets, read_snippets
from lap_core.encoders.image_text import PictureEmbedder
from lap_core.encoders.motion import WIDTH, MotionDescriber
from lap_core.media.pictures import Frame, Geometry
from tests.footage import number_of, numbered


class NumberReader:
    """Embeds a picture as the number that it shows."""

    size, workers, precision = (160, 120), 2, "fp32"

    def __init__(self, batch_size=1):
        self.batch_size, self.seen = batch_size, []

    def __call__(self, pictures):
        numbers = list(map(number_of, pictures))
        self.seen += numbers
        return np.eye(1024)[numbers]


def embedded(numbers, backend, **options):
    frames = (Frame.from_ndarray(numbered(number), "rgb24") for number in numbers)
    footage = SimpleNamespace(geometry=Geometry(160, 120), scan=lambda: frames)
    snippets = read_snippets(footage, backend.size, **options)
    return (row.argmax() for _, row in embed_snippets(snippets, PictureEmbedder(backend)))


@pytest.mark.parametrize(
    ("frames", "middles"), [(1, [0]), (15, [8]), (16, [8]), (17, [8, 16]), (48, [8, 24, 40])]
)
def test_each_snippet_is_embedded_by_its_middle_frame(frames, middles):
    assert list(embedded(range(frames), NumberReader())) == middles


@pytest.mark.parametrize("batch_size", [1, 2, 8])
def test_a_still_picture_is_embedded_again_only_now_and_then(batch_size):
    shown = [1] * 20 + [2, 3, 3, 4]
    backend, every = NumberReader(batch_size), NumberReader(batch_size)

    assert list(embedded(np.repeat(shown, 16), backend)) == shown
    assert sorted(backend.seen) == [1, 1, 2, 3, 4]
    assert list(embedded(np.repeat(shown, 16), every, every_snippet=True)) == sorted(every.seen)
    assert sorted(every.seen) == shown


def test_decoding_runs_only_a_little_ahead_of_embedding():
    numbers = iter(range(1000))
    next(embedded(numbers, NumberReader()))

    assert next(numbers) < 8 * 16


def greys(offsets, *, whole_picture=False):
    noise = cv2.GaussianBlur(np.random.default_rng(0).uniform(0, 255, (96, 128)), (0, 0), 1.5)
    ground = cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    pictures = [np.roll(ground, offset * whole_picture, axis=1) for offset in offsets]
    for picture, offset in zip(pictures, offsets, strict=True):
        picture[28:68, 30 + offset : 80 + offset] = ground[:40, :50]
    return pictures


def test_agitation_is_movement_that_does_not_add_up_to_travel():
    describe = MotionDescriber()
    steady, struggle = describe(greys([0, 2, 4, 6, 8])), describe(greys([0, 2, 0, 2, 0]))
    shaking_camera = describe(greys([0, 2, 0, 2, 0], whole_picture=True))
    agitation, speed = 0, 5

    assert steady.shape == (WIDTH,)
    assert struggle[agitation] > 3 * max(steady[agitation], shaking_camera[agitation])
    assert steady[speed] == pytest.approx(100 * 2 / 96 / 4, rel=0.3)
    assert struggle[speed] == pytest.approx(steady[speed], rel=0.3)
    assert describe(greys([0] * 5)).max() < 1e-3
    assert not describe(greys([0])).any()


def test_a_still_picture_is_handed_on_long_before_a_batch_is_full():
    read, done = [], Future()
    done.set_result(np.ones((1, 4)))
    embedder = SimpleNamespace(
        backend=SimpleNamespace(batch_size=256, workers=2), submit=lambda _: done
    )

    def snippets():
        for number in range(100_000):
            read.append(number)
            yield SimpleNamespace(is_new=number == 0, shown=None)

    found = list(islice(embed_snippets(snippets(), embedder), 3_000))

    assert len(read) < 5_000
    assert all((embedding == 1).all() for _, embedding in found)
