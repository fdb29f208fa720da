import numpy as np
import pytest

from lap_core.encoders.attention import Attention
from lap_core.media.pictures import Frame, Geometry

SIZE = (64, 64)


def frame(geometry, *boxes):
    """Dark, with a red box at each left, top, width and height, as fractions."""
    picture = np.full((geometry.height, geometry.width, 3), 20, np.uint8)
    for box in boxes:
        left, top, width, height = np.multiply(box, [geometry.width, geometry.height] * 2).astype(
            int
        )
        picture[top : top + height, left : left + width] = 255, 0, 0
    return Frame.from_ndarray(picture, "rgb24")


def red_shares(scenes, geometry=Geometry(640, 480), settling=2):  # noqa: B008
    """How much of what the encoder is shown is red, for each frame."""
    look = Attention(geometry, SIZE, settling)
    frames = (frame(geometry, *boxes) for boxes in scenes)
    shares = []
    for each in frames:
        shown = look(each, look.to_grey(each))
        shares.append(shares[-1] if shown is None else float((shown[..., 0] > 128).mean()))
    return shares


@pytest.mark.parametrize("corner", [(0, 0), (0.4, 0.3), (0.7, 0.7)])
def test_a_change_in_one_part_of_a_still_picture_is_shown_close_up(corner):
    clock = (0.9, 0, 0.04, 0.04)
    *still, during, after = red_shares([[], [], [], [(*corner, 0.3, 0.3), clock], []])

    assert (max(still), after) == (0, 0)
    assert during > 0.7


@pytest.mark.parametrize(
    ("before", "options"),
    [(2, {}), (3, {"settling": None}), (3, {"geometry": Geometry(96, 72)})],
    ids=["not yet still", "every snippet", "a small frame"],
)
def test_otherwise_the_whole_frame_is_shown(before, options):
    shares = red_shares([[]] * before + [[(0.4, 0.3, 0.3, 0.3)]], **options)

    assert shares[-1] == pytest.approx(0.09, abs=0.02)


def test_changes_far_apart_are_all_kept_in_view():
    shares = red_shares([[], [], [], [(0, 0, 0.2, 0.2), (0.8, 0.8, 0.2, 0.2)]])

    assert shares[-1] == pytest.approx(0.08, abs=0.02)


def test_what_stays_becomes_background():
    shares = red_shares([[]] * 3 + [[(0.4, 0.3, 0.3, 0.3)]] * 17)

    assert shares[3] > 0.7
    assert shares[-1] == pytest.approx(0.09, abs=0.02)


def test_a_lasting_stillness_is_looked_at_ever_less_often():
    look, still = Attention(Geometry(96, 72), SIZE, 4), frame(Geometry(96, 72))
    grey = look.to_grey(still)
    gaps = np.diff(np.flatnonzero([look(still, grey) is not None for _ in range(1000)]))

    assert (gaps[0], gaps[-1]) == (16, 128)
    assert (np.diff(gaps) >= 0).all()
