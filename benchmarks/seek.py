"""The wait for the first converted fragment after a click, in a minute and an hour of 1080p HEVC.

The clicks are at 47 s and at minute 47, the same distance after a keyframe. Each figure is the
median of 7 trials with a new player, so opening the file and loading its index are included. The
footage is one simple, low-bitrate piece in a loop, at 5 frames a second, because indexing an hour
takes a full decode. Real footage has more frames to convert, and waits longer in both files.
"""

import subprocess
from collections import deque
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.common import timed
from lap_core.media.footage import open_footage
from lap_core.media.index import FrameIndex
from lap_core.media.playback import Player

_FPS, _KEYFRAME_EVERY_S, _TRIALS = 5, 4, 7
_LENGTH_AND_CLICK_S = {"minute": (60, 47), "hour": (3600, 47 * 60 + 3)}


def measure() -> dict[str, float]:
    with TemporaryDirectory() as name:
        piece = _encode_piece(Path(name))
        clicks = {
            length: partial(_click, _loop_and_index(piece, length_s), click_s)
            for length, (length_s, click_s) in _LENGTH_AND_CLICK_S.items()
        }
        # Trials alternate, so that other work on the machine slows both alike.
        trials = [{key: timed(click)[1] for key, click in clicks.items()} for _ in range(_TRIALS)]
    minute_s, hour_s = (median(trial[length] for trial in trials) for length in clicks)
    return {
        "Wait in one minute (s)": minute_s,
        "Wait in one hour (s)": hour_s,
        "Hour against minute (×)": hour_s / minute_s,
    }


def _click(video: Path, at_s: int) -> bytes:
    player = Player(open_footage(video), FrameIndex.load(video.with_suffix(".npz")))
    return player.fragment(at_s * _FPS // player.fragment_frames)


def _encode_piece(folder: Path) -> Path:
    piece = folder / "piece.mp4"
    source = f"testsrc=size=1920x1080:rate={_FPS}:duration={_KEYFRAME_EVERY_S}"
    codec = ["-c:v", "libx265", "-preset", "ultrafast", "-crf", 38, "-pix_fmt", "yuv420p"]
    _ffmpeg("-f", "lavfi", "-i", source, *codec, "-x265-params", "log-level=none:scenecut=0", piece)
    return piece


def _loop_and_index(piece: Path, length_s: int) -> Path:
    video = piece.with_stem(f"{length_s}s")
    _ffmpeg("-stream_loop", length_s // _KEYFRAME_EVERY_S - 1, "-i", piece, "-c", "copy", video)
    footage = open_footage(video)
    deque(footage.scan(), maxlen=0)
    footage.index().save(video.with_suffix(".npz"))
    return video


def _ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)
