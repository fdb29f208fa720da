import io

import numpy as np
import pytest
from PIL import Image

from lap_core import LapError, add
from lap_core.library import playback
from tests.footage import clip, decode_fragment, number_of


def shown(jpeg):
    return number_of(np.asarray(Image.open(io.BytesIO(jpeg))))


def test_pieces_stills_and_thumbnails_show_the_frames_asked_for(workspace, tmp_path):
    (video,) = add(workspace, [clip(tmp_path / "a.mp4")], "site").videos
    piece = decode_fragment(playback.fragment(workspace, video, 1))

    assert [number for number, _ in piece] == list(range(25, 40))
    assert [shown(playback.still(workspace, video, frame)) for frame in (33, 999)] == [33, 39]
    assert shown(playback.thumbnail(workspace, video, 17)) == 24
    with pytest.raises(LapError, match="only 2 pieces"):
        playback.fragment(workspace, video, 2)


def test_footage_that_changed_or_went_is_never_shown_under_old_scores(workspace, tmp_path):
    (video,) = add(workspace, [path := clip(tmp_path / "a.mp4")], "site").videos
    playback.still(workspace, video, 0)
    clip(path, first=100)
    with pytest.raises(LapError, match="has changed"):
        playback.still(workspace, video, 0)

    path.unlink()
    with pytest.raises(LapError, match="no longer at"):
        playback.fragment(workspace, video, 0)
    assert shown(playback.thumbnail(workspace, video, 0)) == 8
