"""Format 1 becomes format 2 whole, or not at all."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from lap_core import LapError, Workspace, list_videos
from lap_core.learning.evaluations import figures_of
from lap_core.learning.kept import latest_evaluations, outdated_by
from lap_core.library.editing import edit_videos
from lap_core.library.events import EventQuery, list_events
from lap_core.library.ranking import bring_up_to_date
from lap_core.workspace.folder import CATALOGUE
from tests.formats.test_formats import unpack

MARKS = [
    {"start_frame": start, "end_frame": 90, "label": label, "note": note}
    for start, label, note in [(50, "Fire", 'a "note" ü'), (0, "normal", ""), (20, "Fox", "007")]
]
STARTS = ["2026-10-25T02:30:00+02:00", "2026-10-25T02:30:00+01:00", "2026-03-14T08:15:00.250000"]


def ask(root, query, *values):
    with closing(sqlite3.connect(root / CATALOGUE)) as database, database:
        return database.execute(query, values).fetchall()


@pytest.fixture
def root(tmp_path, monkeypatch):
    """The sample of format 1, with more that people have said in it."""
    root = unpack(1, tmp_path)
    monkeypatch.setenv("LAP_ENCODER", str(tmp_path / "encoder"))
    for video_id, start in enumerate(STARTS, 1):
        said = json.dumps(MARKS), start, video_id
        ask(root, "UPDATE videos SET scene = 'yard', marks = ?, start_time = ? WHERE id = ?", *said)
    change = "INSERT INTO changes (video_id, field, after, made_at) VALUES (1, 'mark', ?, ?)"
    ask(root, change, json.dumps(MARKS[0]), "2026-03-15 09:00:00.000000")
    ask(root, "UPDATE jobs SET state = 'done', result = ?", json.dumps({"auc": 0.75}))
    return root


def said(workspace):
    videos = sorted(list_videos(workspace), key=lambda video: video.id)[:3]
    return [(video.scene, video.marks, video.start_time) for video in videos]


def test_marks_times_and_results_survive_and_no_footage_is_read(root, decoded):
    workspace = Workspace(root)
    [kept] = latest_evaluations(workspace, 1).values()
    bring_up_to_date(workspace, [1], threshold=0)

    assert said(workspace) == [("yard", MARKS, start) for start in STARTS]
    assert (figures_of(workspace, kept), bool(outdated_by(workspace, kept))) == (
        {"auc": 0.75},
        True,
    )
    assert len(list_events(workspace, EventQuery(threshold=0))) == 4
    assert ask(root, "SELECT video_id, place FROM marks WHERE made_at LIKE '2026-03-15%'") == [
        (1, 0)
    ]
    assert decoded == []


def test_one_that_cannot_be_written_to_is_read_and_left_as_it_is(root):
    (root / ".migration.lock").mkdir()  # which stops even root from taking the lock
    workspace = Workspace(root)
    bring_up_to_date(workspace, [1], threshold=0)

    assert said(workspace) == [("yard", MARKS, start) for start in STARTS]
    assert len(list_events(workspace, EventQuery(threshold=0))) == 4
    with pytest.raises(LapError, match="cannot be written to"):
        edit_videos(workspace, {1: {"label": "Fox"}})
    assert ask(root, "SELECT * FROM alembic_version") == [("1",)]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGKILL")
def test_a_kill_at_any_step_loses_nothing(root, tmp_path):
    from tests import faults

    steps = faults.run(["videos"], shutil.copytree(root, tmp_path / "whole")).steps
    formats = set()
    for step in [*range(0, steps, steps // 8), steps - 1]:
        copy = shutil.copytree(root, tmp_path / f"step {step}")
        assert faults.run(["videos"], copy, faults.KILL, step).was_killed
        formats.update(*ask(copy, "SELECT * FROM alembic_version"))
        assert said(Workspace(copy)) == [("yard", MARKS, start) for start in STARTS]

    assert formats == {"1", "2"}
