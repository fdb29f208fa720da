import json

import numpy as np
import pytest

from lap_core.errors import UnreadableVideoError
from lap_core.media.footage import open_footage
from lap_core.media.pictures import Scaler
from lap_core.media.playback import Player
from tests.footage import decode_fragment, number_of, scan, shown_at

READABLE = [
    "clean.mp4", "Caméra 2 #1 (östlich) [a.b].MP4", "hevc.mp4", "ten_bit.mkv", "mp4v.mp4",
    "xvid_b_frames.avi", "h264_b_frames.avi", "mjpeg.avi", "vp9_no_duration.webm", "late_start.ts",
    "recorder_dump.h264", "fragmented.mp4", "odd_size.mp4", "frames_1.mp4", "frames_15.mp4",
    "frames_16.mp4", "frames_17.mp4", "variable_rate.mp4", "phone_rotated.mov",
    "trimmed_edit_list.mp4",
]  # fmt: skip
REFUSED = {"no_index.mp4": "index is missing", "empty.mp4": "is empty"}
REFUSED["audio_only.mp4"] = "no video stream"


@pytest.fixture(scope="module")
def expected(awkward_videos):
    return json.loads((awkward_videos / "expected.json").read_text("utf-8"))


def test_every_file_is_covered(expected):
    assert set(expected) == {*READABLE, *REFUSED, "cut_off.mp4"}


@pytest.mark.parametrize("name", READABLE)
def test_scan_seek_and_conversion_agree_frame_for_frame(awkward_videos, expected, name):
    footage, index, numbers = scan(awkward_videos / name)
    times = (np.array(expected[name]) - expected[name][0]) / 25

    assert numbers == expected[name]
    assert index.info.damage is None
    assert index.seconds[:-1] == pytest.approx(times, abs=1e-3)

    for frame in {0, 1, 24, 49, 50, 51, 99, 100, len(numbers) - 1} & set(range(len(numbers))):
        assert shown_at(footage, index, frame) == numbers[frame]

    player = Player(footage, index)
    last = player.fragment_count - 1
    for piece in [last, *range(last)]:  # a jump, and then playing on
        start = piece * player.fragment_frames
        wanted = slice(start, start + player.fragment_frames)
        shown, at = zip(*decode_fragment(player.fragment(piece)), strict=True)
        assert list(shown) == numbers[wanted]
        assert at == pytest.approx(times[wanted] - times[start], abs=1e-3)


def test_a_cut_off_file_keeps_what_decodes(awkward_videos):
    footage, index, numbers = scan(awkward_videos / "cut_off.mp4")

    assert "cut off" in index.info.damage
    assert index.info.media_type is None
    assert 80 < len(numbers) < 160
    assert numbers[:-3] == list(range(len(numbers) - 3))  # the last B-frames may be lost
    assert shown_at(footage, index, len(numbers) - 1) == numbers[-1]


@pytest.mark.parametrize(("name", "cause"), REFUSED.items())
def test_a_refusal_names_the_file_and_the_cause(awkward_videos, name, cause):
    with pytest.raises(UnreadableVideoError, match=f"{name}.*{cause}"):
        open_footage(awkward_videos / name)


@pytest.mark.parametrize("name", ["clean.mp4", "hevc.mp4", "mp4v.mp4", "odd_size.mp4"])
def test_only_plain_h264_goes_to_the_browser_as_it_is(awkward_videos, name):
    _, index, _ = scan(awkward_videos / name)

    assert index.info.media_type == ("video/mp4" if name == "clean.mp4" else None)


@pytest.mark.parametrize("name", READABLE)
def test_the_packets_alone_give_the_same_index_or_none(awkward_videos, name):
    footage, index, numbers = scan(awkward_videos / name)
    surveyed = footage.survey()

    if name in {"xvid_b_frames.avi", "h264_b_frames.avi", "recorder_dump.h264"}:
        assert surveyed is None  # frames out of order, and no timestamps that say how
        return
    assert surveyed.packets.tolist() == index.packets.tolist()
    assert surveyed.seconds == pytest.approx(index.seconds)
    wanted, scale = surveyed.sparse_keyframes(1), Scaler(footage.geometry, (80, 60))
    shown = [(n, number_of(scale(frame))) for n, frame in footage.keyframes(surveyed, wanted)]
    assert shown == [(n, numbers[n]) for n in wanted]
