"""Each of the three scorers gives the same scores and events wherever its rows were cut."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lap_core
from lap_core import Timeline, Workspace, load_dictionary, memory
from lap_core.media.encode import write_video
from lap_core.scoring.factory import open_scorer
from lap_core.semantics.events import Scores
from lap_core.semantics.naming import Names
from lap_core.semantics.prompt_score import REMEMBERED_ROWS
from lap_core.streaming import LOOK_AHEAD_S, Rows
from lap_core.timeline import Spans
from tests.generated import QUICK
from tests.scoring.test_one_class import FPS, street

ROWS = 700


@pytest.fixture(scope="module")
def streets(tmp_path_factory, tiny_encoder):
    folder = tmp_path_factory.mktemp("streets")
    for label, speed in (("normal", 2), ("Rush", 7)):
        (folder / "train" / label).mkdir(parents=True)
        write_video(folder / "train" / label / "a.mp4", street([2] * 40 + [speed] * 40), FPS)
    workspace = Workspace(tmp_path_factory.mktemp("workspace"))
    return workspace, lap_core.add(workspace, folder, "streets", encoder=tiny_encoder).videos[0]


@pytest.fixture(scope="module", params=["prompts", "default", "one-class"])
def recording(request, streets):
    """A scorer's first state, and a long recording made of its rows."""
    (workspace, video), recipe, model = streets, request.param, None
    if recipe != "prompts":
        quick = QUICK if recipe == "default" else {}
        model = lap_core.train(workspace, "streets", recipe, recipe=recipe, settings=quick)
    scorer = open_scorer(workspace, video.dataset, load_dictionary("default"), model)
    [video] = scorer.with_streams([video])
    (_, seen), rng = scorer.rows(video), np.random.default_rng(0)
    chosen = rng.integers(len(seen), size=ROWS)
    columns = {name: values[chosen] for name, values in seen.columns.items()}
    if "evidence" in columns:
        columns["evidence"] = rng.normal(0, 2, ROWS)
        columns |= {name: rng.random(ROWS) > 0.3 for name in ("is_dark", "crowd")}
        columns["crowd"], columns["speed"] = 1.0 * columns["crowd"], rng.exponential(5, ROWS)
    seconds = np.append(0, rng.uniform(0.3, 0.7, ROWS).cumsum())
    spans = Spans(16 * np.arange(ROWS + 1), seconds)
    return scorer.start(video), spans, Rows.over(spans, columns), scorer.reasons(video)


def stepped(state, pieces):
    found = []
    for piece in [*pieces, None]:
        rows, state = state.step(piece, is_last=piece is None)
        found += [rows] if rows else []
    return Rows.joined(found)


@settings(max_examples=15)
@given(cuts=st.sets(st.integers(1, ROWS - 1), min_size=1, max_size=25))
def test_cuts_change_no_score_and_no_event(recording, cuts):
    start, spans, rows, reasons = recording
    whole = stepped(start, [rows])
    cut = stepped(start, [rows.part(*edges) for edges in pairwise([0, *sorted(cuts), ROWS])])

    def events(found):
        scores = Scores(Timeline(spans, found["score"]), Names.among(found.columns), reasons)
        threshold = np.sort(whole["score"])[-101:-99].mean()
        return [replace(event, score=round(event.score, 4)) for event in scores.events(threshold)]

    np.testing.assert_allclose(cut["score"], whole["score"], atol=1e-6)
    assert events(cut) == events(whole) != []


def test_a_score_is_final_two_seconds_after_its_row(recording):
    state, spans, rows, _ = recording
    whole, scores = stepped(state, [rows])["score"], []
    for end in range(1, 60):
        found, state = state.step(rows.part(end - 1, end))
        scores += found["score"].tolist() if found else []
        # Each of two stages may wait for a row that then turns out to end too late to count.
        assert spans.seconds[end] - spans.seconds[len(scores) + 1] < LOOK_AHEAD_S + 2 * 0.7
    known = spans.seconds.searchsorted(spans.seconds[40] + LOOK_AHEAD_S, "right") - 1
    backwards = {name: values[::-1] for name, values in rows.columns.items()}
    other_future = stepped(
        recording[0], [rows.part(0, known), replace(rows, columns=backwards).part(known)]
    )

    np.testing.assert_allclose(scores, whole[: len(scores)], atol=1e-6)
    np.testing.assert_allclose(other_future["score"][:40], whole[:40], atol=1e-6)
    assert not np.allclose(other_future["score"][:60], whole[:60], atol=1e-6)


def test_what_is_kept_in_memory_depends_on_what_came_before(recording):
    start, _, rows, _ = recording
    first, second, last = (replace(rows.part(n, n + 300), key=n) for n in (0, 1, 400))
    expected = [stepped(start, [each, last])["score"] for each in (first, second, first)]
    try:
        memory.allow()
        found = [stepped(start, [each, last])["score"] for each in (first, second, first)]
    finally:
        memory.allow(0)

    np.testing.assert_array_equal(found, expected)
    assert start.behind <= REMEMBERED_ROWS
