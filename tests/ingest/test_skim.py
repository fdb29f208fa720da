import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lap_core
from lap_core import LapError, Prompt, Spans, Timeline, add, list_videos
from lap_core.datasets.annotation import Annotation
from lap_core.datasets.entries import Entry
from lap_core.ingest import estimate
from lap_core.ingest.skim.choices import Candidate, best_within_budget, cameras_in_turn, candidates
from lap_core.library.editing import edit_videos
from lap_core.semantics.events import Scores
from lap_core.semantics.naming import Names
from lap_core.workspace.timelines import Timelines
from tests.footage import H264, clip, encode
from tests.support import Recorder

FRAMES, SUSPECT = 1000, (500, 650)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Forty seconds, in which the picture changes every eight frames."""
    return encode(tmp_path_factory.mktemp("archive") / "gate.mp4", H264, np.arange(FRAMES) // 8 * 8)


@pytest.fixture(autouse=True)
def _one_suspect_moment(monkeypatch):
    """The tiny encoder's scores mean nothing."""
    monkeypatch.setattr(
        "lap_core.library.closer_look.candidates",
        lambda id_, *_: [Candidate(id_, 1, *SUSPECT, 6.4)],
    )


def rows(workspace, dataset, name):
    [video] = list_videos(workspace, dataset)
    return np.array(Timelines(workspace.root, video).stream(name).values)


def test_a_skim_decodes_little_and_matches_the_full_pass_where_it_looks_closer(
    workspace, archive, decoded_packets
):
    [video] = add(workspace, [archive], "skim", skim=True).videos
    decoded = len(decoded_packets)
    visual, motion = rows(workspace, "skim", "visual"), rows(workspace, "skim", "motion")
    add(workspace, [archive], "full")

    assert decoded < FRAMES / 4
    assert (video.frames, video.skimmed) == (FRAMES, [[0, SUSPECT[0]], [SUSPECT[1], FRAMES]])
    closer = slice(SUSPECT[0] // 25, SUSPECT[1] // 25)
    assert visual[closer] == pytest.approx(rows(workspace, "full", "visual")[closer], abs=1e-3)
    assert motion[closer] == pytest.approx(rows(workspace, "full", "motion")[closer], rel=1e-2)
    assert len(np.unique(visual[: closer.start], axis=0)) == 3  # at 0, 8 and 16 s
    assert not motion[: closer.start].any()


def test_skimming_again_decodes_nothing_and_adding_in_full_is_final(
    workspace, archive, decoded_packets
):
    [first] = add(workspace, [archive], "site", skim=True).videos
    decoded_packets.clear()
    [again] = add(workspace, [archive], "site", skim=True).videos
    assert (again.streams, decoded_packets) == (first.streams, [])

    [full] = add(workspace, [archive], "site").videos
    assert (full.id, full.skimmed) == (first.id, [])
    assert not add(workspace, [archive], "site", skim=True).videos[0].skimmed


def test_videos_are_in_the_library_before_the_closer_look(workspace, archive):
    class Watcher(lap_core.Progress):
        def begin(self, stage, total=None):
            seen[stage] = [video.skimmed for video in list_videos(workspace)]

    seen = {}
    add(workspace, [archive], "site", skim=True, progress=Watcher())

    assert seen["Looking closer at gate.mp4"] == [[[0, FRAMES]]]


def test_nothing_is_measured_on_a_skim(workspace, archive):
    [video] = add(workspace, [archive], "site", skim=True).videos
    edit_videos(workspace, {video.id: {"label": "normal", "split": "test"}})
    lap_core.evaluate(workspace, "site")

    assert not list_videos(workspace)[0].skimmed


def test_a_short_clip_and_a_stream_of_unknown_order_get_the_full_pass(workspace, tmp_path):
    paths = clip(tmp_path / "short.mp4"), encode(tmp_path / "raw.h264", H264, range(800))
    videos = add(workspace, paths, "site", skim=True).videos

    assert [(video.frames, video.skimmed) for video in videos] == [(800, []), (40, [])]


def test_the_command_says_what_was_skimmed(workspace, archive, cli):
    result = cli("add", archive, "--dataset", "site", "--skim", "--json")

    assert json.loads(result.stdout)["videos"][0]["skimmed"][0] == [0, SUSPECT[0]]
    assert "Brief events can be missing from 1 skimmed video" in result.stderr


def test_cameras_take_turns():
    paths = ["gate/1", "gate/2", "gate/3", "yard/1", "yard/2"]
    entries = [Entry(path, Path(path)) for path in paths]
    entries.append(replace(entries[0], path="roof", annotation=Annotation(scene="roof")))

    order = [entry.path for entry in cameras_in_turn(entries)]
    assert order == ["gate/1", "yard/1", "roof", "gate/2", "yard/2", "gate/3"]


@given(st.lists(st.floats(0.01, 0.99), min_size=1, max_size=60), st.sampled_from([1, 25]))
def test_closer_looks_are_separate_whole_rows_and_include_the_best_moment(values, fps):
    spans = Spans.at_rate(len(values) * 16 * 12 - 5, fps).snippets()
    scores = Scores(
        Timeline(spans, np.repeat(values, 12)),
        Names.among({"reason": np.zeros(len(spans), int)}),
        [Prompt("A")],
    )
    ranges = best_within_budget(candidates(1, scores, 0.5), spans.duration_s).get(1, ())

    edges = np.ravel(ranges)
    assert (np.diff(edges) > 0).all()
    assert np.isin(edges, spans.frames).all()
    if max(values) > 0.5:
        assert any(start <= scores.peak().peak_frame < end for start, end in ranges)


def test_a_large_job_says_what_it_will_cost_and_a_finished_one_does_not(
    workspace, archive, monkeypatch
):
    monkeypatch.setattr(estimate, "_LARGE_BYTES", 1)
    progress, said = Recorder(), []
    progress.log = said.append
    add(workspace, [archive], "site", progress=progress)
    add(workspace, [archive], "site", progress=progress)

    [message] = said
    assert message.startswith("There is about 40 seconds of new footage")
    assert "if it is busy" in message


def test_a_job_that_cannot_fit_on_the_disk_is_refused_before_it_starts(
    workspace, archive, monkeypatch
):
    usage = estimate.shutil.disk_usage(workspace.root)._replace(free=1000)
    monkeypatch.setattr(estimate, "_LARGE_BYTES", 1)
    monkeypatch.setattr(estimate.shutil, "disk_usage", lambda _: usage)

    with pytest.raises(LapError, match="Make room"):
        add(workspace, [archive], "site")
    assert not list_videos(workspace)
