from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lap_core.semantics.dictionary import Prompt
from lap_core.semantics.events import Scores, at_rest, box_at
from lap_core.semantics.naming import Categories, Names
from lap_core.timeline import Spans, Timeline

PROMPTS = [Prompt("smoke", "Fire"), Prompt("a fall", "Fall")]
series = st.lists(st.floats(0, 1), min_size=1, max_size=80)


def timeline(values):
    return Timeline(Spans.at_rate(16 * len(values), 32).snippets(), np.array(values))


def named(reasons):
    return Names.among({"reason": np.array(reasons)})


@given(series, st.floats(0, 1))
def test_events_cover_all_that_is_above_and_bridge_only_brief_dips(values, threshold):
    events = Scores(timeline(values), named([0] * len(values)), PROMPTS).events(threshold)
    above = {number for number, value in enumerate(values) if value > threshold}

    for event in events:
        inside = range(event.start_frame // 16, event.end_frame // 16)
        assert {inside[0], inside[-1]} <= above
        assert all(b - a <= 4 for a, b in pairwise(sorted(above.intersection(inside))))
        assert event.score == values[event.peak_frame // 16] == max(values[n] for n in inside)
        assert (event.start_s, event.end_s) == (event.start_frame / 32, event.end_frame / 32)
        above -= set(inside)
    assert not above
    assert all(later.start_s - earlier.end_s >= 2 for earlier, later in pairwise(events))


def test_the_heart_of_an_event_names_it():
    scores = Scores(timeline([0.55] * 8 + [0.95] * 2), named([0] * 8 + [1] * 2), PROMPTS)

    assert [(each.prompt, each.category) for each in scores.events(0.5)] == [("a fall", "Fall")]


def name_of(odds, prompts):
    names = Categories(prompts).name_rows(np.array(odds, np.float32))
    event = Scores(timeline([0.9] * len(odds)), names, prompts).peak()
    return event.prompt, event.categories


def test_a_category_is_named_by_its_summed_evidence_and_a_close_one_beside_it():
    prompts = [Prompt("a fall", "Fall"), Prompt("a punch", "Fight"), Prompt("a kick", "Fight")]

    assert name_of([[1, 0.9, 0.8]], prompts) == ("a punch", "Fight")
    assert name_of([[1, 0.5, 0.6]], prompts) == ("a kick", "Fight or Fall")
    assert name_of([[1, 0.1, 0.1]], prompts) == ("a fall", "Fall")
    assert name_of([[0.2]], prompts[:1]) == ("a fall", "Fall")


def test_a_thing_is_where_it_last_moved_for_a_while():
    boxes = np.full((40, 4), np.nan)
    boxes[2] = 0.1, 0.2, 0.3, 0.4
    regions = at_rest(timeline(boxes))

    assert [box_at(regions, 16 * row) for row in (1, 2, 18, 19)] == [
        None,
        *[[0.1, 0.2, 0.3, 0.4]] * 2,
        None,
    ]
