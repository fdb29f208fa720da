import numpy as np
import pytest

from lap_core.encoders.image_text import PictureEmbedder
from lap_core.encoders.snippet_pass import embed_snippets, read_snippets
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
    snippets = read_snippets(Geometry(160, 120), frames, backend.size, **options)
    return (row.embedding.argmax() for row in embed_snippets(snippets, PictureEmbedder(backend)))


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
