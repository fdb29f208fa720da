from concurrent.futures import Future
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lap_core.encoders.embedding import embed_in_order
from lap_core.encoders.fast_pass import MAX_REUSED_S, embed_seconds, read_seconds
from lap_core.encoders.image_text import PictureEmbedder
from lap_core.media.index import RunningClock, frame_times
from lap_core.media.pictures import Frame, Geometry
from lap_core.timeline import Spans

SIZE, SMALL, SPEED = (32, 32), Geometry(160, 120), 5


def frame(corner=None, geometry=SMALL):
    """Dark, with a red square of an eighth of the height at this corner, given as fractions."""
    picture = np.full((geometry.height, geometry.width, 3), 20, np.uint8)
    if corner:
        left, top = int(corner[0] * geometry.width), int(corner[1] * geometry.height)
        picture[top : top + geometry.height // 8, left : left + geometry.height // 8] = 255, 0, 0
    return Frame.from_ndarray(picture, "rgb24")


def walk(fps, seconds, geometry=SMALL, start_s=0):
    """The square crosses a twentieth of the picture each second."""
    times_s = np.arange(round(seconds * fps)) / fps
    timed = ((t, frame((0.2 + (start_s + t) / 20, 0.6), geometry)) for t in times_s)
    return list(read_seconds(geometry, timed, SIZE))


def red_share(picture):
    return (picture[..., 0] > 128).mean()


@pytest.mark.parametrize("geometry", [SMALL, Geometry(1920, 1080)], ids=["tiny", "full HD"])
def test_what_moves_is_shown_close_up_and_has_its_place(geometry):
    second = walk(5, 1, geometry)[0]

    assert red_share(second.close_up) > 8 * red_share(second.whole) > 0
    left, top, right, bottom = second.box
    assert 0.18 < left < right < 0.35
    assert (top, bottom) == pytest.approx((0.6, 0.725), abs=0.03)


@pytest.mark.parametrize("fps", [1, 2, 5, 12.5, 30000 / 1001, 60])
def test_any_frame_rate_gives_the_same_rows_at_the_same_cost(fps):
    seconds = walk(fps, 6)

    assert len(seconds) == 6
    assert 7 <= sum(len(each.pictures()) for each in seconds) <= 9
    assert seconds[-1].box[0] == pytest.approx(0.43, abs=0.04)
    assert seconds[-1].motion[SPEED] == pytest.approx(walk(25, 6)[-1].motion[SPEED], rel=0.6)


def test_a_second_is_described_alike_wherever_its_file_began():
    for whole, cut in zip(walk(25, 8)[4:], walk(25, 4, start_s=4), strict=True):
        assert whole.box == cut.box
        np.testing.assert_array_equal(whole.close_up, cut.close_up)
        np.testing.assert_allclose(whole.motion, cut.motion, atol=1e-4)


def test_a_lasting_stillness_is_looked_at_ever_less_often():
    still = frame()
    seconds = list(read_seconds(SMALL, ((t, still) for t in range(600)), SIZE))
    gaps = np.diff(np.flatnonzero([len(each.pictures()) for each in seconds]))

    assert (gaps[0], gaps[-1]) == (8, MAX_REUSED_S)
    assert all(each.box is None for each in seconds)


@settings(max_examples=25)
@given(st.lists(st.sampled_from([0.033, 0.1, 0.2, 0.7, 1, 3.1]), min_size=2, max_size=30))
def test_rows_as_they_are_read_are_the_seconds_of_the_index(steps):
    stamps_s, still = 7 + np.cumsum([*steps, 0.033, 0.033]), frame()
    clock, seconds = RunningClock(30), frame_times(stamps_s, 30)
    times_s = [clock.time_of(stamp) for stamp in stamps_s]
    lengths = [each.frames for each in read_seconds(SMALL, ((t, still) for t in times_s), SIZE)]
    seconds[-1] = seconds[-2] + 0.033

    assert times_s == pytest.approx(seconds[:-1])
    assert lengths[:-1] == Spans.per_frame(seconds).by_second().lengths[:-1].tolist()


def test_a_clock_that_is_missing_repeats_or_restarts_still_runs_on():
    clock = RunningClock(10)
    stamps_s = [50, 50.1, np.nan, 50.3, 50.3, 0, 0.1]

    assert [clock.time_of(each) for each in stamps_s] == pytest.approx(np.arange(7) / 10)


class RedMeter:
    """Embeds a picture as whether it is a close-up of the square."""

    size, workers, batch_size = SIZE, 2, 3

    def __call__(self, pictures):
        return np.eye(2)[[int(red_share(each) > 0.05) for each in pictures]]


def test_a_close_up_counts_threefold_beside_the_latest_whole_frame():
    rows = list(embed_seconds(walk(5, 4), PictureEmbedder(RedMeter())))

    np.testing.assert_allclose([row.embedding for row in rows], [[0.316, 0.949]] * 4, atol=1e-3)


def test_a_still_picture_is_handed_on_long_before_a_batch_is_full():
    done, numbers = Future(), iter(range(100_000))
    done.set_result(np.ones((1, 4)))
    backend = SimpleNamespace(batch_size=256, workers=2)
    embedder = SimpleNamespace(backend=backend, submit=lambda _: done)
    found = list(islice(embed_in_order(numbers, lambda n: [None] * (n == 0), embedder), 3_000))

    assert next(numbers) < 5_000
    assert [len(embeddings) for _, embeddings in found] == [1] + [0] * 2_999
