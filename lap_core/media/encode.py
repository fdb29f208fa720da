"""Writes pictures as H.264 that every browser plays, and as JPEG."""

import io
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from PIL import Image

from lap_core.files import atomic
from lap_core.media.pictures import Picture

_TICKS_PER_S = 90_000
_BT709 = 1  # FFmpeg's tag for the colour space


def write_video(path: Path, pictures: Iterable[Picture], fps: float) -> None:
    """Write RGB pictures as an MP4 file of constant frame rate."""
    timed = ((picture, n / fps, (n + 1) / fps) for n, picture in enumerate(pictures))
    with atomic(path) as partial, partial.open("wb") as file:
        _encode(file, timed, {"preset": "superfast", "g": str(round(2 * fps))}, {})


def write_timed_video(path: Path, timed: Iterable[tuple[Picture, float, float]]) -> None:
    """Write (picture, start, end) as an MP4 file that loses nothing visible."""
    with atomic(path) as partial, partial.open("wb") as file:
        _encode(file, timed, {"preset": "veryfast", "crf": "17"}, {})


def encode_fragment(timed: Iterable[tuple[Picture, float, float]], duration_s: float) -> bytes:
    """A self-contained piece of MP4 for a browser's media source, from (picture, start, end)."""
    file = io.BytesIO()
    layout = {"movflags": "empty_moov+default_base_moof+frag_custom+skip_trailer"}
    # A frame lasts at most 2^31 ticks, which a recorder that pauses overnight would pass.
    ticks_per_s = _TICKS_PER_S if duration_s < 3600 else 1000
    layout["video_track_timescale"] = str(ticks_per_s)
    _encode(file, timed, {"preset": "ultrafast", "crf": "21"}, layout, ticks_per_s)
    return file.getvalue()


def encode_jpeg(picture: Picture) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=80)
    return file.getvalue()


def _encode(
    file: BinaryIO,
    timed: Iterable[tuple[Picture, float, float]],
    codec_options: dict[str, str],
    layout: dict[str, str],
    ticks_per_s: int = _TICKS_PER_S,
) -> None:
    time_base = Fraction(1, ticks_per_s)
    reformatter = VideoReformatter()
    durations: dict[int | None, int] = {}
    with av.open(file, "w", "mp4", container_options=layout) as container:
        # Without B-frames the first frame is shown at time zero, with no edit list.
        options = {**codec_options, "bf": "0"}
        stream = container.add_stream("libx264", options=options, time_base=time_base)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.time_base = time_base
        stream.codec_context.colorspace = _BT709

        def mux(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = durations.pop(packet.pts)
                container.mux(packet)

        for picture, start_s, end_s in timed:
            if not stream.codec_context.is_open:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            frame = reformatter.reformat(
                av.VideoFrame.from_ndarray(picture, "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
            frame.pts, frame.time_base = round(start_s * ticks_per_s), time_base
            durations[frame.pts] = round(end_s * ticks_per_s) - frame.pts
            mux(frame)
        mux(None)
