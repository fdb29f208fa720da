import re

import pytest
from playwright.sync_api import expect

import lap_core
from lap_core.library.editing import edit_videos
from lap_core.library.marks import MarkChange, change_marks
from lap_core.workspace.videos import get_video
from tests.app.footage import write_numbered
from tests.app.pages import Viewer
from tests.app.server import serving, wait_for
from tests.generated import QUICK, write_dataset

pytestmark = pytest.mark.slow

FRAMES = 200


def mark(start, end, label="Fire", note=""):
    return {"start_frame": start, "end_frame": end, "label": label, "note": note}


class Marking(Viewer):
    def row(self, label):
        find = f"viewer.timeline.tracks.findIndex((track) => track.label === {label!r})"
        return wait_for(lambda: self.inside(find) + 1) - 1

    def drag(self, first, last, row="Marks"):
        source, target = (self.point(frame, self.row(row)) for frame in (first, last))
        self.canvas.drag_to(self.canvas, source_position=source, target_position=target)

    def select(self, frame):
        self.canvas.click(position=self.point(frame, self.row("Marks")))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def expect_state(self, text):
        expect(self.root.locator(".save-state")).to_have_text(text)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return lap_core.Workspace(tmp_path_factory.mktemp("workspace"))


@pytest.fixture(scope="module")
def videos(workspace, tmp_path_factory, tiny_encoder):
    folder = tmp_path_factory.mktemp("footage")
    write_numbered(folder / "train/Fire/yard.mp4", FRAMES)
    write_numbered(folder / "train/normal/gate.mp4", 64)
    return {
        v.name: v for v in lap_core.add(workspace, [folder], "site", encoder=tiny_encoder).videos
    }


@pytest.fixture(scope="module")
def server(workspace, tiny_encoder):
    with serving(workspace.root, LAP_ENCODER=tiny_encoder) as server:
        yield server


@pytest.fixture
def video(workspace, videos):
    """An abnormal training video without marks."""
    video = get_video(workspace, videos["yard"].id)
    change_marks(workspace, [MarkChange(video.id, each, None) for each in video.marks])
    edit_videos(workspace, {video.id: {"reviewed": False, "split": "train"}})
    return video


@pytest.fixture
def viewer(page, server, video):
    return Marking.open(page, server, video)


@pytest.fixture
def saved(workspace, video):
    """The marks in the catalogue, once the tab says that it has saved them."""

    def read(viewer):
        viewer.expect_state("Saved")
        return get_video(workspace, video.id).marks

    return read


def test_a_mark_is_drawn_described_resized_deleted_and_restored(page, viewer, saved):
    label, note = "<i>Fox</i>", "**bold** <img src=x onerror=alert(1)> =1+1"
    viewer.drag(60, 20)
    assert saved(viewer) == [mark(20, 61)]
    viewer.press("e")
    page.keyboard.type(f"{label}\n{note}\n")
    assert saved(viewer) == [mark(20, 61, label, note)]

    viewer.drag(60, 90)
    viewer.press(",", ",", ".", ">")
    assert saved(viewer) == [mark(19, 92, label, note)]
    viewer.expect_frame(91)
    viewer.press("Delete")
    assert saved(viewer) == []
    viewer.press("Control+z", "Control+z", "Control+z", "Control+Shift+z")
    assert saved(viewer) == [mark(19, 91, label, note)]

    page.reload()
    Marking(page).select(50)
    expect(page.get_by_label("Note", exact=True)).to_have_value(note)
    viewer.canvas.hover(position=viewer.point(55, viewer.row("Marks")))
    expect(page.locator(".tooltip b")).to_have_text(f"{label} · {note}")


def test_keys_mark_and_loop_and_shift_marks_on_any_row(page, viewer, saved):
    viewer.seek(100)
    viewer.press("i", "Shift+ArrowRight", "o")
    page.get_by_role("button", name="Normal", exact=True).click()
    assert saved(viewer) == [mark(100, 126, "normal")]

    viewer.video.evaluate("(video) => { video.seeks = 0; video.onseeked = () => video.seeks++; }")
    viewer.press("l")
    wait_for(lambda: viewer.video.evaluate("(video) => video.seeks") > 2)
    assert 100 <= viewer.frame < 126
    viewer.pause()

    page.keyboard.down("Shift")
    viewer.drag(10, 30, row="Frames")
    assert saved(viewer)[1] == mark(10, 31, "normal")


def test_an_event_is_confirmed_and_dismissed_without_touching_playback(page, viewer, saved):
    viewer.press("[", "[")
    viewer.play_beyond(1)
    viewer.video.evaluate("(video) => { video.onseeking = () => (video.wasMoved = true); }")
    confirm, dismiss = (page.locator(f".events .{name}").first for name in ("confirm", "dismiss"))

    confirm.click()
    [confirmed] = saved(viewer)
    assert confirmed["label"] != "normal"
    expect(confirm).to_have_attribute("aria-pressed", "true")
    dismiss.click()
    assert saved(viewer) == [confirmed | {"label": "normal"}]
    expect(confirm).to_have_attribute("aria-pressed", "false")
    assert not viewer.video.evaluate("(video) => video.wasMoved")


def test_the_latest_verdict_wins_and_undo_restores_the_order(page, viewer, saved):
    confirm, dismiss = (page.locator(f".events .{name}").first for name in ("confirm", "dismiss"))
    dismiss.click()
    [dismissed] = saved(viewer)
    viewer.inside(f"viewer.marks.add({mark(0, FRAMES, 'normal', 'all quiet')}) && null")
    before = saved(viewer)

    confirm.click()
    assert [each["label"] != "normal" for each in saved(viewer)] == [False, True]
    expect(confirm).to_have_attribute("aria-pressed", "true")
    viewer.press("Control+z")
    assert saved(viewer) == before
    dismiss.click()
    assert saved(viewer) == [before[1], dismissed]


def test_a_reload_loses_neither_a_typed_label_nor_an_unsent_mark(
    page, server, viewer, saved, workspace, video, complaints
):
    page.on("dialog", lambda dialog: dialog.accept())
    viewer.drag(10, 30)
    viewer.press("e")
    page.keyboard.type("Fox")
    page.reload()
    assert saved(Marking(page)) == [mark(10, 31, "Fox")]

    page.context.clear_cookies()  # as after a restart, which brings a new token
    viewer.drag(50, 70)
    expect(page.locator(".mark-alert")).to_contain_text("Open the link that it printed")
    page.reload()
    page.goto(server.link)
    wait_for(lambda: get_video(workspace, video.id).marks == [mark(10, 31, "Fox"), mark(50, 71)])
    complaints[:] = [each for each in complaints if "401" not in each]


def test_two_tabs_lose_nothing_and_the_later_one_is_told(page, server, video, viewer, saved):
    later = Marking.open(page.context.new_page(), server, video)
    alert = later.root.locator(".mark-alert")
    viewer.drag(10, 30)
    saved(viewer)
    later.drag(100, 130)
    assert saved(later) == [mark(10, 31), mark(100, 131)]
    expect(alert).to_contain_text("also changed elsewhere")

    later.select(20)
    page.locator(".mark-note").fill("first")
    saved(viewer)
    later.root.locator(".mark-note").fill("second")
    assert [each["note"] for each in saved(later)] == ["first", "", "second"]
    expect(alert).to_contain_text("your version is added")


def test_a_note_outlasts_a_lost_connection_and_a_refused_label(page, viewer, saved, complaints):
    viewer.drag(10, 30)
    saved(viewer)
    page.route("**/marks", lambda route: route.abort())
    page.locator(".mark-note").fill("keep me")
    viewer.expect_state("Not saved")
    page.unroute("**/marks")
    assert saved(viewer) == [mark(10, 31, note="keep me")]
    complaints[:] = [each for each in complaints if "ERR_FAILED" not in each]

    page.locator(".mark-label").fill("normal+Fire")
    page.locator(".mark-note").fill("and me")
    expect(page.locator(".mark-alert")).to_contain_text("cannot be both normal and 'Fire'")
    page.get_by_role("button", name="Normal", exact=True).click()
    assert saved(viewer) == [mark(10, 31, "normal", "and me")]


def test_marks_on_a_test_video_become_truth_once_reviewed(page, server, workspace, video):
    edit_videos(workspace, {video.id: {"split": "test"}})
    viewer = Marking.open(page, server, video)
    viewer.drag(10, 30)
    expect(page.locator(".mark-effect")).to_contain_text("become truth once")
    page.get_by_label("Fully reviewed").check()

    expect(page.locator(".mark-effect")).to_contain_text("now count as truth")
    assert viewer.row("Truth")
    assert viewer.inside("[viewer.marks.truth, viewer.review.pseudoLabels]") == [[[10, 31]], None]


def test_pseudo_labels_and_a_second_model_are_drawn(page, server, workspace, video, tmp_path):
    lap_core.add(workspace, [write_dataset(tmp_path, captions=False)], "features")
    for dataset, name in (("site", "<b>ours</b>"), ("features", "foreign")):
        lap_core.train(workspace, dataset, name, settings=QUICK)
    viewer = Marking.open(page, server, video)
    wait_for(lambda: viewer.inside("'ranges' in viewer.review.pseudoLabels"))
    assert viewer.row("Pseudo labels")

    page.get_by_label("Compare with").select_option(label="foreign")
    expect(page.locator(".rival-problem")).to_contain_text("Model 'foreign' needs the stream 'rgb'")
    page.get_by_label("Compare with").select_option(label="<b>ours</b>")
    wait_for(lambda: viewer.inside("viewer.comparison.rival !== null"))
    viewer.canvas.hover(position=viewer.point(50, viewer.row("Anomaly score")))
    both = re.compile(r"Dictionary alone: \d\.\d\d\s<b>ours</b>: \d\.\d\d")
    expect(page.locator(".tooltip b")).to_have_text(both)
    expect(page.locator(".rival-problem")).to_be_hidden()


def test_a_malformed_edit_is_refused(page, server, video):
    address = server.url(f"lap/videos/{video.id}/marks")
    for body in ("not json", {"after": {"start_frame": "soon"}}, {"label": "normal"}):
        assert page.request.post(address, data=body).status == 400
    assert server.request(f"/lap/videos/{video.id}/marks", method="POST", token=None).status == 401
