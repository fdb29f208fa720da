import re

import numpy as np
import pytest
from playwright.sync_api import expect

import lap_core
from lap_core.encoders.image_text import open_encoder
from lap_core.encoders.vectors import unit
from lap_core.jobs import queue
from lap_core.library.editing import edit_videos
from lap_core.library.ranking import use_dictionary
from lap_core.semantics.dictionary import normal_reference
from lap_core.workspace.videos import list_videos
from tests.app.footage import write_numbered
from tests.app.pages import Table, Viewer, wait_until_idle
from tests.app.server import wait_for

pytestmark = pytest.mark.slow

MARKUP = "**b** <img src=x onerror=alert(1)> ![i](x.png) $x$ :smile: www.foreign.test"


def type_into(page, label, text):
    field = page.get_by_label(label, exact=True).filter(visible=True)
    field.fill(text)
    field.press("Enter")
    wait_until_idle(page)


def test_from_a_folder_to_the_frame_behind_a_score(page, server, workspace, tmp_path):
    folder = tmp_path / "car-park"
    write_numbered(folder / "gate_2024-03-05_14-00-00.mp4", 400)
    (folder / "empty.mp4").touch()
    page.goto(server.url())
    page.get_by_role("button", name="Add footage").click()
    dialog = page.get_by_role("dialog")
    type_into(page, "Folder or video file", str(tmp_path / "mistyped"))
    expect(dialog.get_by_role("alert")).to_contain_text("mistyped")
    type_into(page, "Folder or video file", str(folder))
    type_into(page, "Camera and start in file names (optional)", "{camera}_%Y-%m-%d_%H-%M-%S")
    expect(dialog.locator("tbody")).to_contain_text("2024-03-05 14:00:00")
    dialog.get_by_role("button", name="Add 2 videos").click()

    expect(page.locator(".st-key-jobs")).to_contain_text("the file is empty")
    table = Table(page)
    table.expect_rows(1)
    [video] = list_videos(workspace, "car-park")
    assert (video.scene, video.start_time) == ("gate", "2024-03-05T14:00:00")
    wait_until_idle(page)
    table.open(0)
    viewer = Viewer(page)
    viewer.click_psi(10)
    viewer.play_beyond(15)
    viewer.pause()
    viewer.click_psi(333)
    viewer.expect_frame(333)
    expect(page.locator(".position")).to_contain_text("2024-03-05 14:00:13")


def test_an_upload_appears(page, server, workspace, tmp_path):
    (tmp_path / "notes.txt").write_text("not footage")
    files = [write_numbered(tmp_path / "door.mp4", 40), tmp_path / "notes.txt"]
    page.goto(server.url())
    page.get_by_role("button", name="Add footage").click()
    page.get_by_role("tab", name="Upload").click()
    dialog = page.get_by_role("dialog")
    dialog.locator("input[type=file]").set_input_files(files)
    expect(dialog.get_by_role("alert")).to_contain_text("notes.txt")
    dialog.get_by_role("button", name="Add 1 video").click()
    Table(page).expect_rows(1)
    assert [video.name for video in list_videos(workspace, "uploads")] == ["door"]


def test_an_upload_past_the_limit_is_refused_unsent(page, server, tmp_path):
    with (huge := tmp_path / "huge.mp4").open("wb") as file:
        file.truncate(3 * 10**9)
    sent = []
    page.on("request", lambda request: request.method == "PUT" and sent.append(request.url))
    page.goto(server.url())
    page.get_by_role("button", name="Add footage").click()
    page.get_by_role("tab", name="Upload").click()
    page.get_by_role("dialog").locator("input[type=file]").set_input_files(huge)

    expect(page.get_by_role("dialog")).to_contain_text("must be 2.0GB or smaller")
    assert sent == []


def test_the_dialog_stays_open_when_a_job_ends(page, server, workspace, tmp_path):
    job = queue.submit(workspace, "add", "Held back", "a lane with no worker", {})
    page.goto(server.url())
    expect(page.locator(".st-key-jobs")).to_contain_text("Held back")
    page.get_by_role("button", name="Add footage").click()
    type_into(page, "Folder or video file", str(write_numbered(tmp_path / "door.mp4", 5)))
    queue.cancel(workspace, job.id)
    expect(page.get_by_text("Find what matters")).to_be_attached()
    wait_until_idle(page)
    expect(page.get_by_role("button", name="Add 1 video")).to_be_visible()
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_labels_are_edited_in_place_and_in_bulk(page, server, workspace, tmp_path):
    def labels():
        return [video.label for video in list_videos(workspace)]

    clips = [write_numbered(tmp_path / f"clip{n}.mp4", 20 + n) for n in range(3)]
    lap_core.add(workspace, clips, "site")
    page.goto(server.url())
    table = Table(page)
    table.edit(table.row_of("clip1"), "Label", "Fighting")
    wait_for(lambda: labels() == [None, "Fighting", None])

    page.reload()
    for name, scope in [("clip0", "1 chosen video"), ("clip2", "2 chosen videos")]:
        table.choose(table.row_of(name))
        expect(page.get_by_role("button", name=f"Edit the {scope}")).to_be_visible()
    page.get_by_role("button", name="Edit the 2 chosen videos").click()
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Type a label first.")).to_be_visible()
    type_into(page, "To", "normal")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Changed 2 videos.")).to_be_visible()
    assert labels() == ["normal", "Fighting", "normal"]

    type_into(page, "Name", "CLIP1")
    table.expect_rows(1)


def test_the_order_spans_the_pages(page, server, workspace, tmp_path):
    clips = [write_numbered(tmp_path / f"clip{n:02}.mp4", 5 + 40 * (n == 50)) for n in range(51)]
    lap_core.add(workspace, clips, "site")
    page.goto(server.url())
    for order, first in [("By name", "clip00"), ("Longest first", "clip50")]:
        page.get_by_role("combobox", name="Order").click()
        page.get_by_role("option", name=order).click()
        expect(Table(page).grid.locator("tbody tr").first).to_contain_text(first)


def test_the_later_of_two_editors_is_told(page, server, workspace, tmp_path):
    [video] = lap_core.add(workspace, [write_numbered(tmp_path / "door.mp4", 20)], "site").videos
    page.goto(server.url())
    table = Table(page)
    table.expect_rows(1)
    wait_until_idle(page)
    edit_videos(workspace, {video.id: {"label": "Fire"}})
    table.edit(0, "Label", "Smoke")
    expect(page.get_by_text("was just changed elsewhere")).to_be_visible()
    assert list_videos(workspace)[0].label == "Fire"


def test_a_video_is_renamed_and_removed_but_its_file_stays(page, server, workspace, tmp_path):
    lap_core.add(workspace, [file := write_numbered(tmp_path / "door.mp4", 20)], "site")
    page.goto(server.url())
    table = Table(page)
    table.choose(table.row_of("door"))
    page.get_by_role("button", name="Rename").click()
    type_into(page, "New name", "gate")
    table.row_of("gate")
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Yes, remove").click()
    expect(page.get_by_text("Find what matters")).to_be_visible()
    assert (list_videos(workspace), file.exists()) == ([], True)


def test_markdown_and_html_stay_text(page, server, workspace, tmp_path):
    def expect_as_text(locator):
        expect(locator).to_contain_text(re.compile("\u2060?".join(map(re.escape, MARKUP))))
        expect(page.locator("img[src^=x], a[href*=foreign], .katex")).to_have_count(0)

    [video] = lap_core.add(
        workspace, [write_numbered(tmp_path / f"{MARKUP}.mp4", 40)], MARKUP
    ).videos
    edit_videos(workspace, {video.id: {"label": MARKUP, "scene": MARKUP}})
    (tmp_path / f"{MARKUP}.txt").write_text(MARKUP)
    # Only an event shows its prompt, so the pictures are made to match that and nothing else.
    own, *others = open_encoder().embed_sentences([MARKUP, *normal_reference()])
    stored = workspace.root / video.streams["visual"].file
    np.save(stored, np.broadcast_to(unit(own - np.mean(others, axis=0)), np.load(stored).shape))
    use_dictionary(workspace, tmp_path / f"{MARKUP}.txt")
    page.goto(server.url())
    expect_as_text(Table(page).grid.locator("tbody"))

    viewer = Viewer.open(page, server, video)
    viewer.canvas.hover(position=viewer.point(5))
    for part in (".st-key-review-header", ".matches", ".events", ".tooltip"):
        expect_as_text(page.locator(part))


class TestDemo:
    @pytest.fixture
    def server(self, start):
        return start("demo")

    def test_it_opens_before_the_clips_are_ready_and_fills(self, page, server):
        page.goto(server.url())
        jobs = page.locator(".st-key-jobs")
        expect(jobs).to_contain_text("Making the synthetic demo")
        expect(jobs.get_by_role("button", name="Cancel")).to_be_visible()
        expect(Table(page).grid.locator("tbody tr").nth(1)).to_be_attached()

    def test_its_link_waits_in_review_and_then_opens_the_top_video(self, page, server, workspace):
        page.goto(server.link)
        expect(page.get_by_text("Looking for the first event")).to_be_visible()
        wait_for(lambda: list_videos(workspace))
        queue.cancel(workspace, queue.visible_jobs(workspace)[0].id)  # tiny models find no event
        expect(page).to_have_url(re.compile(r"/review\?video=\d+&t="))
