import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import lap_core
from lap_core.library.editing import edit_videos
from lap_core.library.explanation import explain
from tests.app.footage import FPS, write_numbered
from tests.app.pages import Viewer, wait_until_idle
from tests.app.server import serving, wait_for

pytestmark = pytest.mark.slow

FRAMES = 1000


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return lap_core.Workspace(tmp_path_factory.mktemp("workspace"))


@pytest.fixture(scope="module")
def video(workspace, tmp_path_factory, tiny_encoder):
    path = write_numbered(tmp_path_factory.mktemp("footage") / "gate_20240305_2359.mp4", FRAMES)
    pattern = "{camera}_%Y%m%d_%H%M"
    return lap_core.add(workspace, [path], "site", pattern=pattern, encoder=tiny_encoder).videos[0]


@pytest.fixture(scope="module")
def server(workspace, tiny_encoder):
    with serving(workspace.root, LAP_ENCODER=tiny_encoder) as server:
        yield server


@pytest.fixture
def viewer(page, server, video):
    viewer = Viewer.open(page, server, video)
    viewer.expect_frame(0)
    return viewer


def test_keys_step_play_and_change_speed(page, viewer):
    steps = [("ArrowLeft", 0), ("ArrowRight", 1), ("Shift+ArrowRight", 1 + FPS), ("ArrowLeft", FPS)]
    for key, frame in steps:
        page.keyboard.press(key)
        viewer.expect_frame(frame)
    for key, speed in [("]", 2), ("[", 1), ("[", 0.5)]:
        page.keyboard.press(key)
        expect(viewer.video).to_have_js_property("playbackRate", speed)
        expect(page.locator(".speed")).to_have_value(str(speed))
    viewer.play_beyond(FPS + 3)
    page.keyboard.press("Space")
    expect(viewer.root).not_to_have_class(re.compile("playing"))
    viewer.expect_frame(viewer.frame)


def test_keys_and_the_list_go_to_events(page, viewer):
    # The tiny encoder's scores mean nothing, so the events are given.
    events = [{"start_frame": frame, "start_s": frame / FPS} for frame in (160, 640)]
    viewer.inside(
        f"{{ viewer.review.events = {events}.map((each) => ({{ ...viewer.review.peak, ...each }}));"
        " viewer.panel.show(viewer.review); }"
    )
    for key, frame in [("n", 160), ("n", 640), ("n", 640), ("p", 160)]:
        page.keyboard.press(key)
        viewer.expect_frame(frame)
    page.locator(".events .event").last.click()
    viewer.expect_frame(640)


def test_zoom_and_pan(page, viewer):
    viewer.click_psi(500)
    page.keyboard.press("+")
    page.keyboard.press("+")
    start_s, length_s = viewer.visible_s
    assert length_s == pytest.approx(FRAMES / FPS / 4)
    assert start_s < 500 / FPS < start_s + length_s

    drag = {"source_position": viewer.point(550), "target_position": viewer.point(450)}
    viewer.canvas.drag_to(viewer.canvas, **drag)
    assert viewer.visible_s[0] == pytest.approx(start_s + 100 / FPS, abs=0.05)
    viewer.expect_frame(500)
    viewer.click_psi(700)
    viewer.expect_frame(700)

    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    wait_for(lambda: viewer.visible_s[1] < length_s)
    page.keyboard.press("0")
    assert viewer.visible_s == pytest.approx([0, FRAMES / FPS])


def test_hovering_shows_frame_prompt_and_value(page, viewer, workspace, video):
    viewer.canvas.hover(position=viewer.point(328))
    tooltip = page.locator(".tooltip")
    expect(tooltip).to_contain_text("23:59:13.1 · frame 328")
    expect(tooltip.locator("canvas")).to_be_visible()
    text, value = re.fullmatch(r"(.*) \(.*\): (.*)", tooltip.locator("b").inner_text()).groups()
    found = explain(workspace, video)
    column = [prompt.text for prompt in found.scorer.prompts.dictionary.prompts].index(text)
    assert float(value) == pytest.approx(found.psi.values[328 // 16, column], abs=0.01)
    page.mouse.move(0, 0)
    expect(tooltip).to_be_hidden()


def test_a_rerun_does_not_restart_playback(page, viewer, workspace, video):
    page.keyboard.press("[")
    viewer.play_beyond(5)
    viewer.video.evaluate(
        "(video) => { video.interruptions = 0; for (const type of ['seeking', 'emptied', 'pause'])"
        " video.addEventListener(type, () => video.interruptions++); }"
    )
    edit_videos(workspace, {video.id: {"label": "normal"}})  # so that the timeline changes too
    page.keyboard.press("r")  # Streamlit's key for a rerun
    wait_for(lambda: viewer.inside("viewer.marks.truth !== null"))
    wait_until_idle(page)
    frame = viewer.frame
    wait_for(lambda: viewer.frame > frame)
    expect(viewer.video).to_have_js_property("interruptions", 0)


def test_the_address_holds_the_place(page, viewer):
    viewer.seek(777)
    page.wait_for_url(lambda url: parse_qs(urlsplit(url).query).get("t") == ["31.100"])
    page.reload()
    Viewer(page).expect_frame(777)


@pytest.mark.parametrize(("time", "frame"), [("soon", 0), ("nan", 0), ("1e9", FRAMES - 1)])
def test_a_mistyped_time_still_opens_the_video(page, server, video, time, frame):
    Viewer.open(page, server, video, t=time).expect_frame(frame)


def test_a_link_to_an_unknown_video_offers_a_way_on(page, server, video):
    page.goto(server.url("review?video=999"))
    page.get_by_role("button", name="Open the highest score instead").click()
    expect(Viewer(page).canvas).to_be_visible()


def test_without_its_file_a_video_keeps_its_timeline(
    page, server, workspace, tmp_path, tiny_encoder
):
    path = write_numbered(tmp_path / "gone.mp4", 50)
    [video] = lap_core.add(workspace, [path], "site", encoder=tiny_encoder).videos
    path.unlink()
    viewer = Viewer.open(page, server, video)
    expect(page.locator(".notice")).to_contain_text(f"no longer at {path}")
    viewer.click_psi(30)
    assert viewer.frame == 30


def test_the_theme_can_be_switched(page, viewer):
    ink = "(root) => getComputedStyle(root).color"
    before = viewer.root.evaluate(ink)
    page.get_by_test_id("stMainMenuButton").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    wait_for(lambda: viewer.root.evaluate(ink) != before)
    expect(
        page.get_by_text(re.compile("Deploy|Streamlit|Record screen")).filter(visible=True)
    ).to_have_count(0)
