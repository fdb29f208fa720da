import io
import struct
import sys
from itertools import islice

import av
import numpy as np
import pytest

from lap_core.encoders.fast_pass import read_seconds
from lap_core.errors import UnreadableVideoError
from lap_core.media import pictures
from lap_core.media.footage import open_footage, with_times
from lap_core.media.playback import Player
from tests.footage import H264, clip, decode_fragment, encode, number_of, numbered, scan, shown_at
from tests.support import ffmpeg, serve

HUNDRED = list(range(100))
OPEN_GOP_HEVC = (
    "-c:v libx265 -preset ultrafast -pix_fmt yuv420p -x265-params "
    "log-level=none:keyint=20:min-keyint=20:scenecut=0:open-gop=1:bframes=3:b-adapt=0:"
    "repeat-headers=1"
)
HD = "-vf scale=1280:720:flags=neighbor"


def packet_places(path):
    with av.open(path) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def played(footage, index):
    player = Player(footage, index)
    pieces = map(player.fragment, range(player.fragment_count))
    return [number for piece in pieces for number, _ in decode_fragment(piece)]


@pytest.mark.parametrize("announced", [0, 10, 100_000])
def test_the_frame_count_in_the_header_is_not_believed(tmp_path, announced):
    path = encode(tmp_path / "a.avi", "-c:v mpeg4 -q:v 3")
    data = bytearray(path.read_bytes())
    for chunk, offset in ((b"avih", 24), (b"strh", 40)):
        struct.pack_into("<I", data, data.index(chunk) + offset, announced)
    path.write_bytes(data)
    footage, index, numbers = scan(path)

    assert numbers == HUNDRED
    assert index.clock.duration_s == pytest.approx(4)
    assert shown_at(footage, index, 99) == 99


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_variable_rate_keeps_its_true_times(tmp_path, suffix):
    kept = [n for n in HUNDRED if n < 30 or n % 10 == 0 or n > 90]
    select = r"-vf select=lt(n\,30)+not(mod(n\,10))+gt(n\,90) -fps_mode vfr"
    _, index, numbers = scan(encode(tmp_path / f"a.{suffix}", f"{select} {H264}"))

    assert numbers == kept
    assert index.seconds == pytest.approx(np.array([*kept, 100]) / 25, abs=1e-3)
    assert index.info.damage is None


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv"])
def test_time_starts_at_zero_whatever_the_file_says(tmp_path, suffix):
    footage, index, numbers = scan(encode(tmp_path / f"a.{suffix}", f"{H264} -output_ts_offset 90"))

    assert numbers == HUNDRED
    assert index.seconds == pytest.approx(np.arange(101) / 25, abs=1e-3)
    assert (index.info.damage, index.info.media_type) == (None, None)
    assert shown_at(footage, index, 77) == 77


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotated_video_is_shown_upright(tmp_path, degrees):
    path = tmp_path / "phone.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25)
        stream.cctx.width, stream.cctx.height = (160, 120) if degrees == 180 else (120, 160)
        stream.set_display_rotation(degrees)
        for number in range(20):
            turned = np.ascontiguousarray(np.rot90(numbered(number), -degrees // 90))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(turned, "rgb24")))
        container.mux(stream.encode(None))
    footage, index, numbers = scan(path)
    ffmpeg("-i", path, "-frames:v", 1, "-pix_fmt", "rgb24", "-f", "rawvideo", tmp_path / "first")

    assert number_of(np.fromfile(tmp_path / "first", np.uint8).reshape(120, 160, 3)) == 0
    assert numbers == played(footage, index) == HUNDRED[:20]
    assert (index.info.width, index.info.height) == (160, 120)


def test_anamorphic_video_gets_square_pixels(tmp_path):
    _, index, numbers = scan(encode(tmp_path / "a.mp4", f"-vf scale=80:120,setsar=2 {H264}"))

    assert numbers == HUNDRED
    assert (index.info.width, index.info.height) == (160, 120)


@pytest.mark.parametrize(
    ("suffix", "options"),
    [(suffix, OPEN_GOP_HEVC) for suffix in ("mp4", "mkv", "ts", "hevc")]
    + [(suffix, f"{H264} -x264-params open-gop=1") for suffix in ("mp4", "ts", "h264", "avi")]
    + [("mpg", "-c:v mpeg2video -q:v 3 -g 15 -bf 2 -vf noise=alls=20:allf=t")]
    + [("wmv", "-c:v wmv2 -q:v 3 -g 20"), ("asf", "-c:v wmv1 -q:v 20 -g 2")],
    ids=lambda value: value.split()[1] if " " in value else value,
)
def test_random_access_decodes_only_nearby_packets(tmp_path, decoded_packets, suffix, options):
    footage, index, numbers = scan(encode(tmp_path / f"a.{suffix}", options, range(300)))

    assert numbers == list(range(300))
    assert index.info.damage is None
    for frame in [*range(194, 204), 19, 20, 299]:
        decoded_packets.clear()
        assert shown_at(footage, index, frame) == frame
        assert len(decoded_packets) < 70, frame
    assert [number for number, _ in islice(footage.read(index, 198), 50)] == numbers[198:248]


@pytest.mark.parametrize("size", ["", HD], ids=["small", "threaded"])
@pytest.mark.parametrize("suffix", ["mp4", "ts"])
def test_a_damaged_stretch_loses_only_its_own_frames(tmp_path, size, suffix):
    path = encode(tmp_path / f"a.{suffix}", f"{size} {H264} -sc_threshold 0")
    data, places = bytearray(path.read_bytes()), packet_places(path)
    start, end = places[32][0], places[40][0]
    data[start:end] = np.random.default_rng(0).bytes(end - start)
    path.write_bytes(data)
    footage, index, numbers = scan(path)

    assert numbers[:25] == HUNDRED[:25]
    assert numbers[-50:] == HUNDRED[50:]
    assert index.seconds[-51:] == pytest.approx(np.arange(50, 101) / 25, abs=1e-3)
    assert "damaged" in index.info.damage
    assert shown_at(footage, index, len(numbers) - 10) == 90
    shown = played(footage, index)
    assert (len(shown), shown[-50:]) == (len(numbers), HUNDRED[50:])


@pytest.mark.parametrize("size", ["", HD], ids=["small", "threaded"])
@pytest.mark.parametrize(("suffix", "layout"), [("mp4", "-movflags +faststart"), ("mkv", "")])
def test_a_cut_off_file_keeps_every_whole_frame(tmp_path, size, suffix, layout):
    path = encode(tmp_path / f"a.{suffix}", f"{size} {H264} -bf 0 {layout}")
    position, length = packet_places(path)[60]
    path.write_bytes(path.read_bytes()[: position + length // 2])
    footage, index, numbers = scan(path)

    assert numbers[:60] == HUNDRED[:60]
    assert "cut off" in index.info.damage
    assert shown_at(footage, index, 59) == 59


@pytest.mark.parametrize("frames", [50, 200], ids=["short", "long"])
def test_joined_recordings_whose_clock_restarts_run_on(tmp_path, decoded_packets, frames):
    parts = (encode(tmp_path / "part.ts", H264, range(n, n + frames)) for n in (0, frames))
    (tmp_path / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    footage, index, numbers = scan(tmp_path / "a.ts")

    assert numbers == list(range(2 * frames))
    assert index.seconds == pytest.approx(np.arange(2 * frames + 1) / 25, abs=1e-3)
    assert index.info.damage is None
    decoded_packets.clear()
    assert shown_at(footage, index, frames + 30) == frames + 30
    assert len(decoded_packets) < 40


def test_the_resolution_may_change_midway(tmp_path):
    first = encode(tmp_path / "1.h264", H264, range(50))
    second = encode(tmp_path / "2.h264", f"-vf scale=320:240 {H264}", range(50, 100))
    (tmp_path / "a.h264").write_bytes(first.read_bytes() + second.read_bytes())
    footage, index, numbers = scan(tmp_path / "a.h264")

    assert numbers == played(footage, index) == HUNDRED


@pytest.mark.parametrize("matrix", ["ycgco", "bt2020c", "bt2020nc"])
def test_any_colour_matrix_can_be_shown(tmp_path, matrix):
    footage, index, numbers = scan(encode(tmp_path / "a.mp4", f"{H264} -colorspace {matrix}"))

    assert numbers == played(footage, index) == HUNDRED
    assert (
        len(list(read_seconds(footage.geometry, with_times(footage, footage.scan()), (64, 64))))
        == 4
    )


def test_a_recording_that_pauses_for_days_still_plays(tmp_path):
    pause = r"-vf setpts=PTS+gte(N\,10)*200000/TB -fps_mode vfr"
    footage, index, _ = scan(encode(tmp_path / "a.mkv", f"{pause} {H264}", range(20)))
    piece = decode_fragment(Player(footage, index).fragment(0))

    assert piece[9:11] == [(9, pytest.approx(0.36)), (10, pytest.approx(200_000.4, abs=0.01))]


def test_a_raw_stream_takes_the_rate_it_is_given(tmp_path):
    _, index, _ = scan(encode(tmp_path / "a.h264"), fps=10)

    assert index.clock.duration_s == pytest.approx(10)


def test_4k_is_never_held_as_more_than_a_few_frames(tmp_path):
    options = "-vf format=yuv420p,scale=3840:2160:flags=neighbor -c:v libx264 -preset ultrafast"
    footage = open_footage(encode(tmp_path / "a.mp4", options, range(34)))
    held, most, frames = [], [], footage.scan()

    def tracked_scan():
        for frame in frames:
            # Three references are this list, the loop below and the call; more are the reader's.
            held[:] = [each for each in held if sys.getrefcount(each) > 3] + [frame]
            most.append(len(held))
            yield frame

    seconds = list(read_seconds(footage.geometry, with_times(footage, tracked_scan()), (64, 48)))

    assert number_of(seconds[0].whole) == 10
    assert 2 <= max(most) <= 6
    with av.open(io.BytesIO(Player(footage, footage.index()).fragment(1))) as piece:
        assert piece.streams.video[0].cctx.width == 1280


def test_frames_past_the_size_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PIXELS", 100 * 100)

    with pytest.raises(UnreadableVideoError, match=r"160 × 120.*lower resolution"):
        open_footage(clip(tmp_path / "a.mp4"))


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile {}\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
def test_a_playlist_named_as_a_video_opens_nothing_else(tmp_path, playlist):
    private = encode(tmp_path / "private.ts")
    with serve({"/private.ts": private.read_bytes()}) as (address, requests):
        for target in (private.name, private, f"{address}/private.ts"):
            (tmp_path / "a.mp4").write_text(playlist.format(target))
            with pytest.raises(UnreadableVideoError, match="not a video"):
                open_footage(tmp_path / "a.mp4")

    assert requests == []


def test_a_name_that_looks_like_an_address_is_only_a_name(tmp_path):
    assert scan(clip(tmp_path / "concat:b|c 100%d.mp4"))[2] == HUNDRED[:40]
