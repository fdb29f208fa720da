"""A camera's recordings give the events of one long recording, whatever happens to its files."""

import json
from datetime import datetime, timedelta

import numpy as np
import pytest

from lap_core import Dictionary, Prompt, add, list_videos
from lap_core.encoders.image_text import open_encoder
from lap_core.encoders.vectors import unit
from lap_core.library.events import EventQuery, decide, list_events
from lap_core.library.explanation import explain
from lap_core.library.manage import remove_videos
from lap_core.library.marks import MarkChange, change_marks
from lap_core.scoring.writing import count_unwritten, write_events
from lap_core.workspace.dictionaries import save_dictionary
from tests.generated import scored_library

START, FPS = datetime(2026, 3, 14, 8), 32  # so that a row lasts half a second
FIRE = Prompt("Something is on fire", "Fire")
ROWS, BURNING = 240, [range(50, 130), range(200, 210)]


@pytest.fixture
def record(workspace, tmp_path, tiny_encoder, monkeypatch):
    """Adds stretches of one recording's rows as files of a camera."""
    rng = np.random.default_rng(0)
    width = open_encoder().embed_sentences([FIRE.text]).shape[1]
    fire, calm = unit(rng.normal(size=(2, width)))
    monkeypatch.setattr(
        "lap_core.encoders.image_text.ImageTextEncoder.embed_sentences",
        lambda _, texts, *__: np.array([fire if FIRE.text in text else calm for text in texts]),
    )
    rows = calm + 0.02 * rng.normal(size=(ROWS, width))
    for burning in BURNING:
        rows[burning] += fire - 0.9 * calm
    save_dictionary(workspace, Dictionary("fire", (FIRE,)))

    def add_files(dataset, *stretches):
        for first, end in stretches:
            (stream := tmp_path / f"{dataset}{first}/features/visual").mkdir(parents=True)
            about = {"encoder": tiny_encoder, "rows": "snippets"}
            (stream / "stream.json").write_text(json.dumps(about))
            np.save(stream / f"at{first}.npy", rows[first:end].astype(np.float32))
            start = START + timedelta(seconds=first / 2)
            line = f"at{first},,gate,{start},{16 * (end - first)},{FPS}"
            labels = f"video,label,camera,start_time,frames,fps\n{line}"
            (stream.parent.parent / "labels.csv").write_text(labels)
            assert not add(workspace, stream.parent.parent, dataset).problems
            write_events(workspace)

    return add_files


def events(workspace, dataset):
    found = list_events(workspace, EventQuery([dataset], order="time"))
    return [(each.started_at, each.duration, round(each.event.score, 5)) for each in found]


@pytest.mark.parametrize(
    "files",
    [[(0, 60), (60, 61), (61, 120), (120, 240)], [(120, 240), (0, 60), (61, 120), (60, 61)]],
    ids=["in order", "with the holes filled later"],
)
def test_files_give_the_scores_and_events_of_the_whole(workspace, record, files):
    record("whole", (0, ROWS))
    record("cut", *files)
    whole, *parts = scored_library(workspace)
    parts.sort(key=lambda each: each.video.started_at)

    assert events(workspace, "cut") == events(workspace, "whole")
    assert len(events(workspace, "whole")) == len(BURNING)
    stored = np.concatenate([each.scores.timeline.values for each in parts])
    in_review = np.concatenate([explain(workspace, p.video).scores.timeline.values for p in parts])
    np.testing.assert_allclose(stored, whole.scores.timeline.values, atol=1e-6)
    np.testing.assert_allclose(in_review, stored, atol=1e-6)


def test_a_verdict_covers_every_file_of_an_event_and_a_removed_file_cuts_it(workspace, record):
    record("cut", (0, 60), (60, 120), (120, 240))
    crossing, _ = list_events(workspace, EventQuery(order="time"))
    decide(workspace, [crossing], confirmed=True)
    first, last, middle = list_videos(workspace)
    assert [len(video.marks) for video in (first, middle, last)] == [1, 1, 1]
    assert (middle.marks[0]["start_frame"], middle.marks[0]["end_frame"]) == (0, middle.frames)

    remove_videos(workspace, [middle.id])
    assert count_unwritten(workspace) == 2
    write_events(workspace)
    left = list_events(workspace, EventQuery(order="time"))
    assert (left[0].video.name, left[0].state) == ("at0", "confirmed")
    assert [len(each.pieces) for each in left] == [1] * len(left)


def test_the_command_lists_what_overlaps_a_time(workspace, record, cli):
    def listed(*options):
        return json.loads(cli("events", "--json", *options).stdout)

    record("cut", (0, 60), (60, 240))
    later = list_videos(workspace)[1]
    mark = {"start_frame": 0, "end_frame": 16 * 70, "label": "Fire", "note": "the bin"}
    change_marks(workspace, [MarkChange(later.id, None, mark)])
    [event] = listed(
        "--camera", "gate", "--from", "2026-03-14 08:01", "--to", "2026-03-14 08:01:02"
    )

    assert (event["video"], event["state"], event["note"]) == ("at0", "confirmed", "the bin")
    assert "2026-03-14T08:00:2" < event["start_time"] < "2026-03-14T08:01" < event["end_time"]
    assert listed()[0]["id"] == event["id"]
    assert (len(listed()), listed("--from", "2026-03-15")) == (2, [])
    assert "the bin" in cli("events").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--camera", "yard"], "no camera 'yard'. The cameras are: 'gate'"),
        (["--camera", "gate"], "'a' and 'b' each have a camera 'gate'"),
        (["--from", "03/04/2026"], "--from is '03/04/2026', but must be a date and time"),
        (["--from", "2026-03-14", "--to", "2026-03-13"], "is before --from"),
    ],
)
def test_the_command_names_a_mistake(record, cli, options, message):
    record("a", (0, 9)), record("b", (0, 9))
    result = cli("events", *options)

    assert (result.returncode, message in result.stderr) == (1, True)
