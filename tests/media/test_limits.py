"""Footage past a limit is refused from its header or its packets, with little memory and time."""

import pytest
from PIL import Image

from lap_core.errors import UnreadableVideoError
from lap_core.media import video_file
from lap_core.media.footage import open_footage
from tests.footage import clip, encode
from tests.support import ffmpeg, under_caps

OPEN = "from lap_core.media.footage import open_footage", "open_footage(path)"


def test_a_huge_frame_is_refused_undecoded(tmp_path):
    (images := tmp_path / "images").mkdir()
    Image.new("1", (12_000, 12_000)).save(images / "1.png")
    ffmpeg("-i", images / "1.png", "-c", "copy", video := tmp_path / "huge.mov")

    for path in (images, video):
        assert "12000 × 12000, and the limit is 67 megapixels" in under_caps(*OPEN, path)


def test_a_recording_of_months_is_refused(tmp_path):
    video = encode(tmp_path / "a.mkv", "-vf setpts=N*86400/TB -fps_mode passthrough -c:v mjpeg")

    assert "the limit of 31 days. Split it" in under_caps(*OPEN, video)


def test_too_many_frames_are_refused_before_a_scan(tmp_path, monkeypatch, decoded):
    monkeypatch.setattr(video_file, "MAX_FRAMES", 30)

    with pytest.raises(UnreadableVideoError, match="the limit of 30 frames"):
        open_footage(clip(tmp_path / "a.mp4"))
    assert decoded == []
