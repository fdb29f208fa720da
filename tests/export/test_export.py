import csv
import hashlib
import io
import json
import unicodedata
import xml.etree.ElementTree as ET

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from lap_core import LapError, Workspace, add, list_videos
from lap_core.cli import app
from lap_core.datasets.labels_file import read_labels
from lap_core.export.records import labels_csv
from lap_core.library.editing import edit_videos
from lap_core.library.marks import MarkChange, change_marks
from lap_core.media.encode import write_video
from lap_core.workspace.records import Video

HOSTILE = '=1+1 <script>alert("x")</script> $x$, *y*'
LABELS = """video,label,split,scene,start_time,start_frame,end_frame,start_s,end_s
=gate,Fire,test,@north,2026-03-14 08:00:00,4,9,,
=gate,Fall,test,,,,,0.8,1.25
yard,normal,test,,,,,,
"""
SAID = ("path", "label", "split", "scene", "start_time", "events", "marks", "reviewed")


def lap(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def named(workspace, name):
    return next(video for video in list_videos(workspace, "site") if video.name == name)


@pytest.fixture
def site(workspace, tmp_path):
    """Three videos whose brightness is five times the frame's number."""
    folder = tmp_path / "site"
    for name in ("=gate", "yard", "unlabelled"):
        frames = (np.full((48, 64, 3), 5 * n, np.uint8) for n in range(40))
        write_video(folder / f"{name}.mp4", frames, 25)
    (folder / "labels.csv").write_text(LABELS)
    assert not add(workspace, [folder], "site").problems
    marks = [
        ("=gate", {"start_frame": 0, "end_frame": 40, "label": "Fire", "note": HOSTILE}),
        ("=gate", {"start_frame": 30, "end_frame": 35, "label": "normal", "note": ""}),
        ("unlabelled", {"start_frame": 3, "end_frame": 4, "label": "Fall", "note": "'-quoted"}),
    ]
    change_marks(workspace, [MarkChange(named(workspace, n).id, None, m) for n, m in marks])
    edit_videos(workspace, {named(workspace, "=gate").id: {"reviewed": True}})
    return folder


def test_labels_and_marks_make_a_round_trip(workspace, site):
    lap("export", "labels", site / "labels.csv", "--dataset", "site", "--force")
    before = [[getattr(video, field) for field in SAID] for video in list_videos(workspace, "site")]

    for dataset in ("copy", "site"):
        report = add(workspace, [site], dataset)

        assert not report.problems
        assert [[getattr(video, field) for field in SAID] for video in report.videos] == before


@given(st.text(st.characters(exclude_categories=["C", "Z", "M"], include_characters=" ,;\"'=+-@")))
def test_any_note_survives_the_file_and_is_never_a_formula(tmp_path_factory, text):
    note = " ".join(unicodedata.normalize("NFC", text).split())
    mark = {"start_frame": 0, "end_frame": 1, "label": "Fire", "note": note}
    file = tmp_path_factory.getbasetemp() / "labels.csv"
    file.write_text(
        labels_csv(
            Workspace(file.with_name("empty")), [Video(path="a", frames=9, events=[], marks=[mark])]
        ),
        "utf-8",
    )

    assert read_labels(file)[-1].annotation.marks == [mark]
    cells = [cell for row in csv.reader(io.StringIO(file.read_text("utf-8"))) for cell in row]
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_events_agree_between_csv_and_json(site, tmp_path):
    for name in ("events.csv", "events.json"):
        lap("export", "events", tmp_path / name, "--video", "=gate", "--threshold", 0)

    [event] = json.loads((tmp_path / "events.json").read_text())
    [row] = csv.DictReader((tmp_path / "events.csv").read_text().splitlines())
    assert (event["video"], event["end_frame"], event["end_s"]) == ("=gate", 40, 1.6)
    assert event["start_time"] == "2026-03-14T08:00:00.000"
    assert (row["video"], row["scene"]) == ("'=gate", "'@north")
    assert float(row["score"]) == event["score"]


def test_every_frame_has_its_score(site, tmp_path):
    for name in ("scores.csv", "scores.json"):
        lap("export", "scores", tmp_path / name)

    videos = json.loads((tmp_path / "scores.json").read_text())
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert [float(row["score"]) for row in rows] == [s for each in videos for s in each["score"]]
    assert (len(rows), rows[39]["frame"], rows[39]["time_s"]) == (120, "39", "1.56")


def test_a_clip_has_exactly_its_frames_and_checksums(site, tmp_path):
    clip = tmp_path / "clip.mp4"
    lap("export", "clip", clip, "--video", "yard", "--start", 0.4, "--end", 1)

    with av.open(clip) as container:
        shown = [frame.to_ndarray(format="rgb24").mean() for frame in container.decode(video=0)]
    record = json.loads((tmp_path / "clip.mp4.json").read_text())
    assert shown == pytest.approx([5 * n for n in range(10, 25)], abs=2.4)
    assert (record["source"], record["start_frame"], record["end_s"]) == ("yard.mp4", 10, 1)
    for key, file in (("clip_sha256", clip), ("source_sha256", site / "yard.mp4")):
        assert record[key] == hashlib.sha256(file.read_bytes()).hexdigest()


def test_an_export_replaces_nothing_unasked_and_never_footage(site):
    with pytest.raises(LapError, match="--force"):
        lap("export", "labels", site / "labels.csv", "--dataset", "site")
    with pytest.raises(LapError, match="never changed"):
        lap(
            "export",
            "clip",
            site / "yard.mp4",
            "--video",
            "yard",
            "--start=0",
            "--end=1",
            "--force",
        )

    assert (site / "labels.csv").read_text() == LABELS


def test_figures_are_svg_in_which_a_prompt_stays_text(site, tmp_path):
    (tmp_path / "mine.txt").write_text(HOSTILE)
    lap("prompts", "use", tmp_path / "mine.txt")
    lap("export", "figures", tmp_path / "out", "--video", "=gate")
    lap("export", "figures", tmp_path / "out", "--dataset", "site")

    texts = {f.stem: [*ET.parse(f).getroot().itertext()] for f in (tmp_path / "out").glob("*.svg")}
    assert texts.keys() == {"score", "psi", "events", "roc", "precision-recall", "classes"}
    assert HOSTILE in texts["psi"]
    assert "Fall" in texts["classes"]


@pytest.mark.parametrize(
    ("subject", "expected"),
    [(("--video", "=gate"), "&lt;script&gt;alert"), (("--dataset", "site"), "AUC, all frames")],
)
def test_a_report_stands_alone_and_runs_nothing(site, tmp_path, subject, expected):
    lap("export", "report", tmp_path / "report.html", *subject)

    html = (tmp_path / "report.html").read_text()
    assert expected in html
    assert "<script" not in html
    assert html.count(" src=") == html.count(' src="data:') > 1


def test_labels_without_event_columns_leave_the_truth_alone(workspace, site):
    truth = named(workspace, "=gate").events
    (site / "labels.csv").write_text("video,label\n=gate,Fire+Fall\n")

    add(workspace, [site], "site")

    assert named(workspace, "=gate").events == truth != []
