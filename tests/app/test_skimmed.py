import numpy as np
import pytest
from playwright.sync_api import expect

from lap_core.library.editing import edit_videos
from lap_core.workspace.videos import list_videos
from tests.app.pages import Table, Viewer
from tests.app.server import wait_for
from tests.app.test_library import type_into
from tests.app.test_train_evaluate import press
from tests.footage import H264, encode

pytestmark = pytest.mark.slow


def test_a_skim_is_shown_as_one_and_can_be_completed(page, server, workspace, tmp_path):
    archive = encode(tmp_path / "gate.mp4", H264, np.arange(4000) // 8)
    page.goto(server.url())
    press(page, "Add footage")
    type_into(page, "Folder or video file", str(archive))
    page.get_by_text("Skim first").click()
    press(page, "Add 1 video")
    expect(page.locator(".st-key-jobs")).to_contain_text("Added 1 video")
    expect(Table(page).grid).to_contain_text("% skimmed")

    [video] = list_videos(workspace)
    edit_videos(workspace, {video.id: {"scene": "gate"}})
    viewer = Viewer.open(page, server, video)
    labels = "viewer.timeline.tracks.map((each) => each.label)"
    row = viewer.inside(labels).index("Only skimmed (hatched)")
    viewer.canvas.hover(position=viewer.point(sum(video.skimmed[0]) // 2, row))
    expect(page.locator(".tooltip")).to_contain_text("a brief event can be missing")

    press(page, "Analyse in full")
    wait_for(lambda: "Only skimmed (hatched)" not in viewer.inside(labels))
    assert [(v.id, v.scene, v.skimmed) for v in list_videos(workspace)] == [(video.id, "gate", [])]
