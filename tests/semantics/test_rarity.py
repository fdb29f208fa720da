import numpy as np
import pytest

from lap_core.semantics.rarity import LEAST_ROWS, STAGES, lifted
from lap_core.streaming import CameraState, Rows
from lap_core.timeline import Spans

HOUR = 5625


def footage(rows, unusual):
    """A still scene with noise, which shows something else in its last rows."""
    rng = np.random.default_rng(0)
    scene, other = rng.normal(size=(2, 64))
    embeddings = scene + 0.1 * rng.normal(size=(rows, 64))
    embeddings[rows - unusual :] += other
    return embeddings.astype(np.float16)


def rarity(pictures):
    rows = Rows.over(Spans.at_rate(16 * len(pictures), 25).snippets(), {"picture": pictures})
    return CameraState(STAGES).step(rows, is_last=True)[0]["rarity"]


def test_only_the_unusual_rows_gain_and_the_fewer_the_more():
    brief, longer = rarity(footage(HOUR, 5)), rarity(footage(HOUR, 50))

    assert not brief[:-5].any()
    assert brief[-5:].min() > 3 > longer[-1] > 0


def test_rarity_makes_a_weak_event_and_keeps_the_order():
    scores = np.array([0.01, 0.04, 0.3, 0.6, 0.9])
    found = lifted(scores, np.ones(5))

    assert 0.5 < found[0] < found[1] < 0.55
    assert (np.diff(found) > 0).all()
    assert found[-1] == scores[-1]
    assert (lifted(scores, scores) == scores).all()


@pytest.mark.parametrize(("rows", "unusual"), [(HOUR, 0), (LEAST_ROWS, 1)], ids=["quiet", "short"])
def test_nothing_is_rare(rows, unusual):
    assert not rarity(footage(rows, unusual)).any()


def test_nothing_is_rare_on_a_camera_that_has_been_busy():
    pictures = footage(HOUR, 5)
    pictures[np.arange(2_000, HOUR, 17)] = pictures[-1]

    assert not rarity(pictures)[-5:].any()
