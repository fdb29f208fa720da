import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from lap_core.evaluation.anticipation import ForecastVideo, anticipation_metrics, horizon_labels
from lap_core.timeline import Spans, Timeline


def test_labels_match_a_case_worked_by_hand_at_25_frames_a_second():
    # 0.5 s is 12.5 frames, so h is 12. Frames 20 to 22 are abnormal. Frame 8 is the first to have
    # frame 20 among its next 12, and frame 21 the last to have frame 22. Frames 28 on are dropped.
    truth = np.isin(np.arange(40), [20, 21, 22])

    labels = horizon_labels(truth, np.arange(41) / 25, 0.5)

    assert labels.tolist() == [False] * 8 + [True] * 14 + [False] * 6


@pytest.mark.parametrize(
    ("fps", "horizon_s", "frames"),
    [(25, 1.5, 37), (30000 / 1001, 0.5, 15), (15, 0.5, 7), (10, 3, 30), (1, 0.5, 1)],
)
def test_a_horizon_is_the_nearest_whole_number_of_frames(fps, horizon_s, frames):
    assert len(horizon_labels(np.zeros(100, bool), np.arange(101) / fps, horizon_s)) == 100 - frames


def test_a_horizon_follows_the_clock_where_the_rate_changes():
    seconds = np.append(np.arange(10) / 10, 1 + np.arange(11) / 2)  # ten a second, and then two

    labels = horizon_labels(np.isin(np.arange(20), [9, 15]), seconds, 0.5)

    assert np.flatnonzero(labels).tolist() == [4, 5, 6, 7, 8, 14]


@given(st.integers(0, 10**6), st.sampled_from([1, 3, 16]), st.sampled_from([0.5, 2.0]))
def test_figures_equal_scikit_learn_on_expanded_frames(seed, span, horizon_s):
    rng, h = np.random.default_rng(seed), round(10 * horizon_s)
    videos, rows = [], []
    for frames in (90, int(rng.integers(1, 60)), 70):
        clock, start = Spans.at_rate(frames, 10), int(rng.integers(25, 40))
        spans = clock.cut_at(range(0, frames, span))
        present, ahead = rng.integers(5, size=(2, len(spans))).astype(float)
        truth = Timeline.from_intervals(clock, [(start, start + 9)])
        forecasts = {horizon_s: Timeline(spans, ahead)}
        videos.append(ForecastVideo(clock, truth, Timeline(spans, present), forecasts))
        for t in range(frames - h):
            over = (t + 1) // span - 1  # the last span that has ended
            known = (ahead[over], present[over]) if over >= 0 else (-1, -1)
            rows.append((*known, t + 1 < start + 9 and start <= t + h, start <= t < start + 9))
    ahead, present, comes, now = np.array(rows).T

    found = anticipation_metrics(videos, horizon_s)

    assert found.frames == len(rows)
    assert found.auc == pytest.approx(roc_auc_score(comes, ahead))
    assert found.persistence_auc == pytest.approx(roc_auc_score(comes, present))
    assert found.onset_auc == pytest.approx(roc_auc_score(comes[now == 0], ahead[now == 0]))
    assert found.persistence_onset_auc == pytest.approx(
        roc_auc_score(comes[now == 0], present[now == 0])
    )


def test_a_perfect_detector_that_predicts_nothing_is_at_chance_on_onsets():
    clock = Spans.at_rate(200, 10)
    truth = Timeline.from_intervals(clock, [(0, 10), (50, 190)])
    scores = Timeline(
        Spans.per_frame(np.arange(201) / 10), np.repeat(truth.values, [10, 40, 140, 10])
    )

    found = anticipation_metrics([ForecastVideo(clock, truth, scores, {1.0: scores})], 1.0)

    assert (found.onsets, found.onset_auc) == (1, 0.5)
    assert found.auc == found.persistence_auc > 0.9


def test_videos_shorter_than_the_horizon_leave_it_undefined():
    clock = Spans.at_rate(20, 10)
    truth = Timeline.from_intervals(clock, [(5, 9)])

    found = anticipation_metrics([ForecastVideo(clock, truth, truth, {3.0: truth})], 3.0)

    assert (found.auc, found.persistence_auc, found.frames) == (None, None, 0)
