"""A model of normal footage and its forecasts, in a browser."""

import io
import json
import re

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import lap_core
from lap_core.errors import NotReadyError
from lap_core.jobs.queue import visible_jobs
from lap_core.learning.models import use_model
from lap_core.library.explanation import explain, forecast_of
from lap_core.media.encode import write_video
from lap_core.scoring.writing import write_events
from lap_core.workspace.models import list_models
from tests.app.pages import Table, Viewer, wait_until_idle
from tests.app.server import wait_for
from tests.app.test_train_evaluate import press, set_number
from tests.app.test_workbench_pages import visit
from tests.scoring.test_one_class import FPS, street

TURN = [2] * 40 + [-2] * 40
IN_THE_EVENT = 60


def write_on_its_side(path, pictures):
    """As a phone does: the frames are stored turned, and a header turns them back."""
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", FPS, width=80, height=128)
        stream.set_display_rotation(90)
        for picture in pictures:
            stored = np.ascontiguousarray(np.rot90(picture, -1))
            file.mux(stream.encode(av.VideoFrame.from_ndarray(stored)))
        file.mux(stream.encode())


@pytest.fixture
def videos(workspace, tmp_path):
    """Only normal footage trains. In the test videos, the figure turns round midway."""
    (folder := tmp_path / "street").mkdir()
    rows = ["video,label,split,scene,start_frame,end_frame"]
    for number in range(2):
        write_video(folder / f"usual-{number}.mp4", street([2] * 80, 37 * number), FPS)
        rows.append(f"usual-{number},normal,train,east,,")
    write_video(folder / "upright.mp4", street(TURN, 60), FPS)
    write_on_its_side(folder / "sideways.mp4", street(TURN, 60))
    rows += [f"{name},Turn,test,east,40,80" for name in ("upright", "sideways")]
    (folder / "labels.csv").write_text("\n".join(rows))
    lap_core.add(workspace, [folder], "street")
    return {video.name: video for video in lap_core.list_videos(workspace)}


@pytest.fixture
def in_use(workspace, videos):
    lap_core.train(workspace, "street", "usual", recipe="one-class")
    use_model(workspace, "street", "usual")
    return {video.name: video for video in lap_core.list_videos(workspace)}


def test_a_forecast_is_drawn_only_from_the_frame_that_completes_it(workspace, videos):
    video = videos["upright"]
    ahead = explain(workspace, video).scorer.outlook(video)
    drawn = forecast_of(workspace, video)
    per_frame = drawn.values.repeat(drawn.spans.lengths, axis=0)
    first, second = ahead.ahead.spans.frames[1:3] - 1
    assert not per_frame[:first].any()
    assert (per_frame[first:second] == ahead.ahead.values[0]).all()
    assert (per_frame[-1] == ahead.ahead.values[-1]).all()


@pytest.mark.slow
def test_normal_footage_alone_trains_and_fills_every_page(videos, page, server, workspace):
    page.goto(server.url("train"))
    expect(page.get_by_text("Recipe: Normal footage only")).to_be_visible()
    press(page, "Train a model")
    expect(page.locator(".st-key-in-use")).to_contain_text("ranked by street-1")
    expect(page.locator(".st-key-runs")).to_contain_text("normal footage only, Local motion")

    visit(page, "Evaluate")
    chart = page.locator(".st-key-horizons .js-plotly-plot")
    expect(chart).to_contain_text("Onset, persistence")
    expect(page.get_by_text("2 onsets")).to_be_visible()
    drawn = chart.evaluate("chart => chart.data.map(line => line.y)")
    horizons = lap_core.evaluate(workspace, "street", model="street-1", anticipation=True)
    names = ("auc", "persistence_auc", "onset_auc", "persistence_onset_auc")
    assert drawn == [[getattr(each, name) for each in horizons.anticipation] for name in names]
    assert b"street-1" in download(page, r"Report \(HTML\)")

    visit(page, "Events")
    expect(page.locator(".st-key-current-event")).to_contain_text("Unusual")
    events = json.loads(download(page, r"Events \(JSON\)"))
    assert {"upright", "sideways"} <= {event["video"] for event in events}

    visit(page, "Prompts")
    expect(page.get_by_text("prompts raise no events there")).to_be_visible()
    for tab in ("Health", "Suggestions", "Versions"):
        page.get_by_role("tab", name=tab).click()
        wait_until_idle(page)
    visit(page, "Pseudo labels")
    page.get_by_role("link", name="Review").click()
    Viewer(page)
    assert b"Model street-1" in download(page, r"Report \(HTML\)")


def download(page, title):
    press(page, "Export")
    with page.expect_download() as started:
        press(page, title)
    page.keyboard.press("Escape")
    return started.value.path().read_bytes()


@pytest.mark.slow
def test_the_forward_backward_head_is_behind_the_settings(videos, page, server, workspace):
    page.goto(server.url("train"))
    press(page, "Settings")
    page.get_by_role("combobox", name="Head").click()
    page.get_by_role("option", name="Forward-backward").click()
    set_number(page, "Steps", 2)
    press(page, "Train a model")
    expect(page.locator(".st-key-runs")).to_contain_text("Forward-backward, 2 steps")
    expect(page.locator(".st-key-runs-Backward .js-plotly-plot")).to_be_visible()
    assert list_models(workspace)[0].card["recipe"]["proposals"] == "motion"


@pytest.mark.slow
def test_the_address_keeps_the_horizon(in_use, page, server, workspace):
    def drawn():
        return wait_for(
            lambda: viewer.inside("viewer.forecast.curve && [...viewer.forecast.curve.scores]")
        )

    expected = forecast_of(workspace, in_use["upright"]).values
    viewer = Viewer.open(page, server, in_use["upright"])
    assert drawn() == pytest.approx(expected[:, 1], abs=1e-6)
    page.get_by_label("Forecast", exact=True).select_option("3")
    expect(page).to_have_url(re.compile("horizon=3"))
    page.reload()
    viewer = Viewer(page)
    assert drawn() == pytest.approx(expected[:, 5], abs=1e-6)
    before = page.url
    page.get_by_role("button", name=re.compile("^(Next|Previous)$"), disabled=False).first.click()
    expect(page).not_to_have_url(before)
    expect(page).to_have_url(re.compile("horizon=3"))


@pytest.mark.slow
def test_the_box_lies_on_the_figure_at_any_size_and_rotation(in_use, page, server):
    for name in ("upright", "sideways"):
        viewer = Viewer.open(page, server, in_use[name], t=(IN_THE_EVENT + 0.5) / FPS)
        wait_for(lambda v=viewer: v.video.evaluate("v => !v.seeking && v.readyState > 1"))
        for width, height in [(1440, 900), (800, 1300)]:  # bars at the sides, then above and below
            page.set_viewport_size({"width": width, "height": height})
            expect(page.locator(".region.high")).to_be_visible()
            stage, box = (page.locator(each).bounding_box() for each in (".stage", ".region"))
            shot = page.locator(".stage").screenshot(style=".region { opacity: 0 }")
            grey = np.asarray(Image.open(io.BytesIO(shot)).convert("L"))[8:-8, 8:-8]
            y, x = 8 + np.median(np.argwhere((grey > 15) & (grey < 100)), axis=0)
            assert box["x"] < stage["x"] + x < box["x"] + box["width"]
            assert box["y"] < stage["y"] + y < box["y"] + box["height"]
            assert box["width"] * box["height"] < 0.15 * (grey > 15).sum()
        viewer.seek(20)
        expect(page.locator(".region")).to_be_hidden()


@pytest.mark.slow
def test_a_camera_that_the_model_never_saw_gets_a_notice(in_use, page, server, workspace):
    page.goto(server.url())
    table = Table(page)
    table.edit(table.row_of("upright"), "Camera", "<b>west</b>")
    wait_for(lambda: any(video.scene != "east" for video in lap_core.list_videos(workspace)))
    Viewer.open(page, server, in_use["upright"])
    expect(page.locator(".scorer-notice")).to_contain_text("never seen scene '<b>west</b>'")

    page.goto(server.url())
    press(page, "Tick all 4 listed")
    press(page, "Edit the 4 chosen videos")
    page.get_by_role("radio", name="Camera").click()
    page.locator(".st-key-bulk-scene input").fill("east")
    page.keyboard.press("Enter")
    press(page, "Apply")
    wait_for(lambda: all(video.scene == "east" for video in lap_core.list_videos(workspace)))
    Viewer.open(page, server, in_use["upright"])
    expect(page.locator(".scorer-notice")).to_be_hidden()


def test_reading_a_video_never_runs_the_model_on_its_footage(workspace, in_use):
    for findings in workspace.root.glob("arrays/*/findings-*"):
        findings.unlink()

    with pytest.raises(NotReadyError, match="has yet to watch 'upright'"):
        explain(workspace, in_use["upright"])
    assert not list(workspace.root.glob("arrays/*/findings-*"))
    write_events(workspace)
    assert explain(workspace, in_use["upright"]).events


@pytest.mark.slow
def test_a_model_that_is_compared_with_watches_the_video_as_a_job(page, server, workspace, videos):
    lap_core.train(workspace, "street", "usual", recipe="one-class")
    viewer = Viewer.open(page, server, videos["upright"])
    page.get_by_label("Compare with").select_option(label="usual")
    wait_for(lambda: viewer.inside("viewer.comparison.rival !== null"))

    assert {job.title for job in visible_jobs(workspace)} == {"Scoring upright with usual"}
    expect(page.locator(".rival-problem")).to_be_hidden()
