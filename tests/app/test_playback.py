"""Whatever the file, the picture in the browser is the frame that the timeline is on."""

import json

import pytest

import lap_core
from lap_core.media.footage import open_footage
from tests.app.footage import write_numbered
from tests.app.pages import Viewer
from tests.app.server import serving, wait_for
from tests.support import ffmpeg

pytestmark = pytest.mark.slow

LONG_FRAMES, GAP_AT = 1000, 500


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return lap_core.Workspace(tmp_path_factory.mktemp("workspace"))


@pytest.fixture(scope="module")
def server(workspace, tiny_encoder):
    with serving(workspace.root, LAP_ENCODER=tiny_encoder) as server:
        yield server


def test_every_readable_awkward_video(
    page, server, workspace, awkward_videos, tiny_encoder, subtests
):
    expected = json.loads((awkward_videos / "expected.json").read_text("utf-8"))
    readable = {name for name, said in expected.items() if "refused" not in said}
    videos = lap_core.add(workspace, [awkward_videos], "awkward", encoder=tiny_encoder).videos
    assert {video.path for video in videos} == readable
    for video in videos:
        with subtests.test(video.path):
            numbers = expected[video.path]
            if isinstance(numbers, str):  # cut off, so a frame near its end may be lost
                numbers = _numbers_decoded(awkward_videos / video.path)
            _seek_pause_and_finish(Viewer.open(page, server, video), numbers)


def _numbers_decoded(path):
    rows = (frame.to_ndarray(format="gray")[60, 16::32] for frame in open_footage(path).scan())
    return [int("".join(str(int(level > 127)) for level in row), 2) for row in rows]


def _seek_pause_and_finish(viewer, numbers):
    last = len(numbers) - 1
    viewer.expect_frame(0, numbers[0])
    for frame in (last, last // 2, 0):
        viewer.click_psi(frame)
        viewer.expect_frame(frame, numbers[frame])
    if last:
        viewer.play_beyond(last // 8)
        viewer.pause()
        viewer.expect_frame(viewer.frame, numbers[viewer.frame])
    viewer.seek(last * 3 // 4)
    viewer.expect_frame(last * 3 // 4, numbers[last * 3 // 4])
    viewer.page.keyboard.press("Space")
    wait_for(lambda: viewer.video.evaluate("(video) => video.ended"))
    viewer.expect_frame(last, numbers[last])


@pytest.mark.parametrize("gap_at", [GAP_AT, GAP_AT + 2], ids=["between pieces", "inside a piece"])
def test_a_long_converted_video_with_a_gap(page, server, workspace, tmp_path, tiny_encoder, gap_at):
    """Over three minutes at five frames a second, from a recorder that rested for ten more."""
    source, path = write_numbered(tmp_path / "source.mp4", LONG_FRAMES), tmp_path / "gap.mkv"
    timing = ["-vf", rf"setpts=(N/5+600*gte(N\,{gap_at}))/TB", "-fps_mode", "passthrough"]
    ffmpeg("-i", source, *timing, "-c:v", "mpeg4", "-q:v", 3, path)
    [video] = lap_core.add(workspace, [path], "long", encoder=tiny_encoder).videos
    viewer = Viewer.open(page, server, video)
    for frame in (0, 990, 3, gap_at, gap_at - 1, 999, 250, gap_at + 1, 10, 760, gap_at - 1):
        viewer.seek(frame)
        viewer.expect_frame(frame)
    for frame in (900, 20, 640, 130):  # without waiting for any of them
        viewer.seek(frame)
    viewer.expect_frame(130)

    viewer.seek(gap_at - 4)
    viewer.play_beyond(gap_at + 3)
    viewer.seek(700)
    wait_for(lambda: viewer.frame > 710)
    viewer.pause()
    viewer.expect_frame(viewer.frame)
    viewer.seek(990)
    viewer.play_beyond(LONG_FRAMES - 2)
    viewer.expect_frame(LONG_FRAMES - 1)
