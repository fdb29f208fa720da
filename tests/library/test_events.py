from datetime import date

import numpy as np
import pytest

from lap_core import Prompt, Timeline, add, list_videos
from lap_core.library.events import (
    EventFilter,
    State,
    decide,
    false_alarms_per_hour,
    library_events,
    look_alikes,
    most_instructive_first,
)
from lap_core.scoring.many import ScoredVideo
from lap_core.semantics.events import Scores
from lap_core.workspace.marks import change_marks
from lap_core.workspace.snapshot import Snapshots
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import edit_videos
from tests.generated import write_dataset

# By video: the row of each event, with its score. Rows 8 to 10 of train2 look unusual.
PEAKS = {
    "train0": {2: 0.6, 15: 0.95},
    "train1": {5: 0.7},
    "train2": {1: 0.52, 9: 0.99, 17: 0.55},
    "test2": {1: 0.51},
}


@pytest.fixture
def snapshots(workspace, tmp_path):
    add(workspace, [write_dataset(tmp_path / "d", width=512, captions=False)], "site")
    camera = {"scene": "gate", "start_time": "2024-03-05T23:59:55"}
    edit_videos(workspace, {v.id: camera for v in list_videos(workspace) if v.name != "train1"})
    return Snapshots(workspace)


@pytest.fixture
def scored(workspace, snapshots):
    def score(video):
        spans = Timelines(workspace.root, video).clock.snippets()
        values = np.array([PEAKS.get(video.name, {}).get(row, 0.1) for row in range(len(spans))])
        best = np.zeros(len(spans), int)
        return Scores(Timeline(spans, values), best, [Prompt("Something is on fire", "Fire")])

    return [ScoredVideo(video, score(video), 0.5) for video in snapshots.latest().videos]


def scores_of(events):
    return [each.event.score for each in events]


def test_the_threshold_decides_the_events_and_the_false_alarms(scored):
    normal_hours = (317 + 333) / 30 / 3600

    assert scores_of(library_events(scored)) == [0.99, 0.95, 0.7, 0.6, 0.55, 0.52, 0.51]
    assert scores_of(library_events(scored, 0.9)) == [0.99, 0.95]
    assert false_alarms_per_hour(scored, None) == pytest.approx(3 / normal_hours)
    assert false_alarms_per_hour(scored, 0.9) == pytest.approx(1 / normal_hours)
    assert false_alarms_per_hour([s for s in scored if s.video.split == "test"], None) is None


def test_doubtful_events_teach_most_and_test_videos_nothing(scored):
    ordered = most_instructive_first(library_events(scored))

    assert scores_of(ordered) == [0.52, 0.55, 0.99, 0.6, 0.7, 0.95, 0.51]


def test_a_verdict_is_a_mark_that_can_be_changed_and_undone(workspace, snapshots, scored):
    before, top = snapshots.latest(), library_events(scored)[0]

    def labels():
        assert snapshots.latest() is before
        return top.state, [mark["label"] for mark in top.video.marks]

    confirmed = decide(workspace, [top], confirmed=True)
    assert labels() == (State.CONFIRMED, ["Fire"])
    dismissed = decide(workspace, [top], confirmed=False)
    assert labels() == (State.DISMISSED, ["normal"])
    change_marks(workspace, [change.reverse() for change in dismissed + confirmed])
    assert labels() == (State.OPEN, [])

    edit_videos(workspace, {top.video.id: {"scene": "yard"}})
    assert snapshots.latest() is not before


def test_look_alikes_are_open_and_share_the_camera_and_the_look(workspace, snapshots, scored):
    events = library_events(scored)
    unusual, nuisance = events[:2]
    decide(workspace, [events[-1]], confirmed=True)
    snapshots.latest()

    assert look_alikes(workspace, unusual, events) == []
    assert scores_of(look_alikes(workspace, nuisance, events)) == [0.6, 0.55, 0.52]


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        (EventFilter(cameras=["gate"], hours=[0]), [0.95, 0.55]),
        (EventFilter(days=[date(2024, 3, 5)]), [0.99, 0.6, 0.52, 0.51]),
        (EventFilter(categories=["Fall"]), []),
        (EventFilter(datasets=["other"]), []),
        (EventFilter(state=State.DISMISSED), []),
    ],
)
def test_filters_go_by_the_time_of_the_event(scored, chosen, expected):
    assert scores_of(filter(chosen.admits, library_events(scored))) == expected
