import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lap_core.anticipation.forecast import highest_ahead, running_mean, weigh_cues
from lap_core.timeline import HORIZONS_S


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.sampled_from([0.1, 0.25, 0.5]))
def test_highest_ahead_covers_the_rows_that_begin_within_each_horizon(values, step_s):
    going_on = [*values, values[-1]]
    expected = [
        [max(going_on[row + 1 : row + 1 + round(h / step_s)]) for h in HORIZONS_S]
        for row in range(len(values))
    ]

    assert highest_ahead(np.array(values), np.full(len(values), step_s)).tolist() == expected


def test_a_running_mean_forgets_by_the_clock_and_not_by_the_row():
    fine = running_mean(np.array([0, 1, 1, 1, 1]), np.full(5, 0.25), 1)
    coarse = running_mean(np.array([0, 1]), np.ones(2), 1)

    assert fine[-1] == pytest.approx(coarse[-1]) == pytest.approx(1 - np.exp(-1))


def test_only_a_cue_that_foretells_gets_a_weight():
    rng = np.random.default_rng(0)
    present, telling, _, misleading = cues = rng.normal(size=(4, 4000))
    comes = present + 2 * telling - misleading + rng.normal(size=4000) > 1

    weights = weigh_cues(cues.T, comes[:, None])[:, 0]

    assert 1.5 < weights[1] < 2  # shrunk from the true 2
    assert weights[[0, 2, 3]] == pytest.approx([1, 0, 0], abs=0.1)
