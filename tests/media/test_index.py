import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lap_core.media.index import FrameIndex, frame_times
from tests.footage import clip, scan


@given(st.lists(st.floats(-1e5, 1e5) | st.just(np.nan) | st.just(0.0), min_size=1))
def test_any_stamps_give_rising_edges_from_zero(stamps):
    edges = frame_times(np.array(stamps), 25)

    assert (len(edges), edges[0]) == (len(stamps) + 1, 0)
    assert (np.diff(edges) > 0).all()


@given(st.lists(st.floats(0.01, 60), min_size=1), st.floats(-1e4, 1e4))
def test_sound_stamps_are_kept(steps, start):
    times = np.cumsum([0, *steps])

    assert frame_times(start + times, 25)[:-1] == pytest.approx(times, abs=1e-6)


@pytest.mark.parametrize(
    "stamps",
    [[0, 3, 1, 2, 6, 4, 5], [0, 1, 2, np.nan, 4, 5, 6], [0, 1, 1, 2, 3], [900, 901, 902, 0, 1, 2]],
    ids=["decoding order", "missing", "repeated", "restart"],
)
def test_faulty_stamps_count_as_usual_steps(stamps):
    assert frame_times(np.array(stamps) / 10, 25) == pytest.approx(np.arange(len(stamps) + 1) / 10)


def test_the_nominal_rate_serves_where_there_are_no_stamps():
    assert frame_times(np.full(3, np.nan), 2).tolist() == [0, 0.5, 1, 1.5]


def test_an_index_survives_saving(tmp_path):
    _, index, _ = scan(clip(tmp_path / "a.mp4"))
    index.save(tmp_path / "index.npz")
    loaded = FrameIndex.load(tmp_path / "index.npz")

    assert loaded.info == index.info
    for name in ("seconds", "packets", "keyframes"):
        assert np.array_equal(getattr(loaded, name), getattr(index, name))
