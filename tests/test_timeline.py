import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lap_core.timeline import Spans, Timeline, marks_on

CLOCK = Spans.at_rate(60, 30)
cuts = st.lists(st.integers(0, 60)).map(CLOCK.cut_at)


@given(cuts, cuts, st.sampled_from([(), (3,)]), st.sampled_from(["mean", "max"]), st.booleans())
def test_aligning_equals_gathering_frame_by_frame(source, target, row, how, as_truth):
    values = np.random.default_rng(0).normal(size=(len(source), *row))
    values = values > 0 if as_truth else values
    per_frame = np.repeat(values, source.lengths, axis=0)
    expected = [getattr(np, how)(part, axis=0) for part in np.split(per_frame, target.frames[1:-1])]
    aligned = Timeline(source, values).align(target, how).values

    np.testing.assert_allclose(aligned.astype(float), np.array(expected, float), atol=1e-12)


@given(st.lists(st.tuples(st.integers(0, 80), st.integers(0, 80))))
def test_intervals_may_overlap_and_pass_the_end(intervals):
    expected = np.zeros(60, bool)
    for start, end in intervals:
        expected[start:end] = True
    truth = Timeline.from_intervals(CLOCK, intervals)

    assert np.array_equal(np.repeat(truth.values, truth.spans.lengths), expected)


@given(cuts, cuts, st.randoms())
def test_any_confirmed_frame_or_most_dismissed_ones_mark_a_row(source, target, random):
    values = np.array([random.choice([0, 1, np.nan]) for _ in range(len(source))])
    rows = np.split(np.repeat(values, source.lengths), target.frames[1:-1])
    expected = [1 if 1 in row else 0 if np.mean(row == 0) >= 0.5 else np.nan for row in rows]

    np.testing.assert_array_equal(marks_on(Timeline(source, values), target), expected)


@given(st.integers(1, 100_000), st.sampled_from([25, 30_000 / 1001, 7.5]))
def test_a_frames_own_time_leads_back_to_it(frame, fps):
    clock = Spans.at_rate(100_001, fps)

    assert clock.first_frame_from(frame / fps) == frame
    assert clock.first_frame_from((frame - 0.5) / fps) == frame


@pytest.mark.parametrize(
    ("frames", "lengths"), [(1, [1]), (16, [16]), (17, [16, 1]), (32, [16, 16])]
)
def test_snippets_cover_every_frame_and_none_is_empty(frames, lengths):
    assert Spans.at_rate(frames, 25).snippets().lengths.tolist() == lengths


def test_mismatched_shapes_are_named():
    with pytest.raises(ValueError, match=r"1 spans, got shape \(2,\)"):
        Timeline(CLOCK, np.zeros(2))
    with pytest.raises(ValueError, match="60 frames with 61"):
        Timeline(CLOCK, np.zeros(1)).align(Spans.at_rate(61, 30))
    with pytest.raises(ValueError, match="rise from frame 0"):
        Spans(np.array([0, 5, 5]), np.zeros(3))
