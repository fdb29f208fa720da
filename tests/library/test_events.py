from datetime import date, datetime

import numpy as np
import pytest

from lap_core import Prompt, Timeline, add, list_videos
from lap_core.library.editing import edit_videos
from lap_core.library.events import (
    EventQuery,
    count_events,
    decide,
    false_alarms_per_hour,
    list_events,
    place_of,
)
from lap_core.library.look_alikes import look_alikes
from lap_core.library.marks import undo_changes
from lap_core.library.snapshot import library_snapshot
from lap_core.scoring.runs import ScoredVideo
from lap_core.scoring.writing import count_unwritten, write_events
from lap_core.semantics.events import Scores
from lap_core.semantics.naming import Names
from lap_core.workspace.events import State
from lap_core.workspace.timelines import Timelines
from tests.generated import write_dataset

# By video: the row of each event, with its score. Rows 8 to 10 of train2 look unusual.
PEAKS = {
    "train0": {2: 0.6, 15: 0.95},
    "train1": {5: 0.7},
    "train2": {1: 0.52, 9: 0.99, 17: 0.55},
    "test2": {1: 0.51},
}


@pytest.fixture
def places():
    """By video, where in the picture its events are, if a test says so."""
    return {}


@pytest.fixture
def site(workspace, tmp_path, monkeypatch, places):
    def score(video):
        spans = Timelines(workspace.root, video).clock.snippets()
        values = np.array([PEAKS.get(video.name, {}).get(row, 0.1) for row in range(len(spans))])
        best, box = Names.among({"reason": np.zeros(len(spans), int)}), places.get(video.name)
        scores = Scores(Timeline(spans, values), best, [Prompt("Something is on fire", "Fire")])
        return ScoredVideo(
            video, scores, 0.5, box and Timeline(spans, np.tile(box, (len(spans), 1)))
        )

    add(workspace, [write_dataset(tmp_path / "d", width=512, captions=False)], "site")
    camera = {"scene": "gate", "start_time": "2024-03-05T23:59:55"}
    edit_videos(workspace, {v.id: camera for v in list_videos(workspace) if v.name != "train1"})
    monkeypatch.setattr(
        "lap_core.scoring.writing.score_as_ranked", lambda _, videos, *__, **___: map(score, videos)
    )
    write_events(workspace)
    return workspace


def scores_of(events):
    return [each.event.score for each in events]


def listed(workspace, **query):
    return scores_of(list_events(workspace, EventQuery(**query)))


def test_the_threshold_decides_the_events_and_the_false_alarms(site):
    normal_hours = (317 + 333) / 30 / 3600

    assert listed(site) == [0.99, 0.95, 0.7, 0.6, 0.55, 0.52, 0.51]
    assert listed(site, threshold=0.9) == [0.99, 0.95]
    assert false_alarms_per_hour(site) == pytest.approx(3 / normal_hours)
    assert false_alarms_per_hour(site, 0.9) == pytest.approx(1 / normal_hours)
    edit_videos(site, {video.id: {"split": "test"} for video in list_videos(site)})
    assert false_alarms_per_hour(site) is None


def test_events_at_another_threshold_follow_new_scores(site, monkeypatch):
    assert listed(site, threshold=0.9) == [0.99, 0.95]
    monkeypatch.setitem(PEAKS, "train1", {5: 0.97})
    edit_videos(site, {video.id: {"scene": "yard"} for video in list_videos(site)})
    write_events(site)

    assert listed(site, threshold=0.9) == [0.99, 0.97, 0.95]


def test_events_come_a_page_at_a_time(site):
    query = EventQuery()
    page = list_events(site, query, offset=2, limit=2)

    assert (scores_of(page), count_events(site, query)) == ([0.7, 0.6], 7)
    assert place_of(site, query, page[1].peak.place) == 3


def test_doubtful_events_teach_most_and_test_videos_nothing(site):
    assert listed(site, order="learning") == [0.52, 0.55, 0.99, 0.6, 0.7, 0.95, 0.51]


def test_a_verdict_is_a_mark_that_can_be_changed_and_undone(site):
    before, top = library_snapshot(site), list_events(site, EventQuery())[0]

    def labels():
        assert library_snapshot(site) == before
        own, strict = (list_events(site, EventQuery(threshold=t))[0] for t in (None, 0.9))
        assert own.state == strict.state
        return own.state, [mark["label"] for mark in own.video.marks]

    confirmed = decide(site, [top], confirmed=True)
    assert labels() == (State.CONFIRMED, ["Fire"])
    dismissed = decide(site, [top], confirmed=False)
    assert labels() == (State.DISMISSED, ["normal"])
    undo_changes(site, confirmed + dismissed)
    assert labels() == (State.OPEN, [])


def test_a_label_or_a_confirmation_scores_nothing_again_and_a_new_camera_keeps_ids_and_verdicts(
    site,
):
    top = list_events(site, EventQuery())[0]
    decide(site, [top], confirmed=True)
    edit_videos(site, {top.video.id: {"label": "normal"}})
    assert count_unwritten(site) == 0

    edit_videos(site, {top.video.id: {"scene": "yard"}})
    assert count_unwritten(site)
    write_events(site)
    [again] = list_events(site, EventQuery(state=State.CONFIRMED))
    assert (again.id, again.video.scene, count_unwritten(site)) == (top.id, "yard", 0)


def test_look_alikes_are_open_and_share_the_camera_and_the_look(site):
    events = list_events(site, EventQuery())
    unusual, nuisance = events[:2]
    decide(site, [events[-1]], confirmed=True)

    assert look_alikes(site, unusual, EventQuery()) == []
    assert scores_of(look_alikes(site, nuisance, EventQuery())) == [0.6, 0.55, 0.52]


@pytest.mark.parametrize("places", [{"train0": [0, 0, 0.4, 0.4], "train2": [0.3, 0.3, 0.7, 0.7]}])
def test_look_alikes_share_their_place(site):
    nuisance = list_events(site, EventQuery())[1]

    assert scores_of(look_alikes(site, nuisance, EventQuery())) == [0.6, 0.51]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"cameras": ["gate"], "hours": [0]}, [0.95, 0.55]),
        ({"days": [date(2024, 3, 5)]}, [0.99, 0.6, 0.52, 0.51]),
        ({"since": datetime(2024, 3, 6), "until": datetime(2024, 3, 6, 0, 0, 3)}, [0.99, 0.95]),
        ({"categories": ["Fall"]}, []),
        ({"datasets": ["other"]}, []),
        ({"state": State.DISMISSED}, []),
    ],
)
def test_filters_go_by_the_time_of_the_event(site, query, expected):
    assert listed(site, **query) == expected
