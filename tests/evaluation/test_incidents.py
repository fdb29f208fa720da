import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lap_core.evaluation.alarms import Alarms, stretches_above, threshold_for_rate
from lap_core.evaluation.incidents import Incident, Recording, event_metrics
from lap_core.timeline import Spans, Timeline

rows = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from([0.1, 0.5, 1, 2, 3])), min_size=1, max_size=50
)


def timeline(pairs):
    values, lasts_s = np.array(pairs, float).T
    return Timeline(Spans.per_frame(np.append(0, lasts_s.cumsum())), values)


def recording(high, incidents=(), seconds=60, named="Fire", **more):
    """A score for each second: 0.1, but for those in `high`."""
    scores = timeline([(high.get(second, 0.1), 1) for second in range(seconds)])
    more = {"is_normal": np.full(seconds, not incidents), "category_of": lambda *_: named} | more
    return Recording(scores, 0.5, incidents, **more)


@given(st.lists(rows, min_size=1, max_size=3), st.floats(0, 1))
def test_counting_at_every_threshold_at_once_agrees_with_cutting_events(videos, threshold):
    timelines = list(map(timeline, videos))
    alarms = Alarms.of((each, True) for each in timelines)

    for level in (threshold, timelines[0].values[0]):
        assert alarms.count(level) == sum(len(stretches_above(each, level)) for each in timelines)


@given(st.lists(rows, min_size=1, max_size=3), st.floats(0, 1000), st.floats(0, 1))
def test_a_fitted_threshold_and_all_above_it_keep_to_the_false_alarm_rate(videos, per_hour, more):
    timelines = list(map(timeline, videos))
    threshold = threshold_for_rate(timelines, per_hour)
    allowed = per_hour * sum(each.spans.duration_s for each in timelines) / 3600

    for level in (threshold, threshold + more):
        assert sum(len(stretches_above(each, level)) for each in timelines) <= allowed


@pytest.mark.parametrize(("second", "found"), [(17, 0), (18, 1), (25, 1), (31, 1), (32, 0)])
def test_an_incident_is_found_within_two_seconds(second, found):
    metrics = event_metrics([recording({second: 0.9}, [Incident(20, 30)])])

    assert (metrics.incidents, metrics.found, metrics.false_alarms) == (1, found, 0)
    assert metrics.false_alarms_per_hour is None


@pytest.mark.parametrize(
    ("truth", "named", "is_right"),
    [
        ("Arson", "Fire", True),
        ("Explosion", "fire", True),
        ("Fire", "Explosion", False),
        ("RoadAccidents", "Crash", True),
        ("Robbery", "Theft", True),
        ("Robbery", "Fighting", False),
    ],
)
def test_an_incident_is_named_by_its_category(truth, named, is_right):
    found = recording({25: 0.9}, [Incident(20, 30, [truth])], named=named)

    assert event_metrics([found]).named == is_right


def test_the_delay_includes_what_the_scorer_waits_for_and_needs_times():
    timed = recording({22: 0.9}, [Incident(20, 30)], look_ahead_s=1.5)
    untimed = recording({50: 0.9}, [Incident(0, 60, is_timed=False)])

    assert event_metrics([timed, untimed]).median_delay_s == 4.5
    assert event_metrics([untimed]).median_delay_s is None


def test_rates_are_given_only_where_the_normal_footage_can_show_them():
    incidents = [recording({25: peak}, [Incident(20, 30)]) for peak in (0.95, 0.7, 0.45, 0.2)]
    normal = recording({10: 0.8, 11: 0.8, 100: 0.75, 200: 0.6, 300: 0.3}, seconds=1200)
    metrics = event_metrics([*incidents, normal])

    assert (metrics.found, metrics.false_alarms, metrics.false_alarms_per_hour) == (2, 3, 9)
    assert metrics.found_at_rate == {"1": None, "6": 0.5, "30": 1}
    assert (metrics.curve.found, metrics.curve.false_alarms) == ([1, 2, 3, 4], [0, 2, 3, 4])
