from functools import partial

import cv2
import numpy as np
import pytest

from lap_core.encoders.motion import WIDTH, MotionDescriber


def greys(offsets, *, whole_picture=False):
    noise = cv2.GaussianBlur(np.random.default_rng(0).uniform(0, 255, (96, 128)), (0, 0), 1.5)
    ground = cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    pictures = [np.roll(ground, offset * whole_picture, axis=1) for offset in offsets]
    for picture, offset in zip(pictures, offsets, strict=True):
        picture[28:68, 30 + offset : 80 + offset] = ground[:40, :50]
    return pictures


def test_agitation_is_movement_that_does_not_add_up_to_travel():
    describe = partial(MotionDescriber(), step=4)
    steady, struggle = describe(greys([0, 2, 4, 6, 8])), describe(greys([0, 2, 0, 2, 0]))
    shaking_camera = describe(greys([0, 2, 0, 2, 0], whole_picture=True))
    agitation, speed = 0, 5

    assert steady.shape == (WIDTH,)
    assert struggle[agitation] > 3 * max(steady[agitation], shaking_camera[agitation])
    assert steady[speed] == pytest.approx(100 * 2 / 96 / 4, rel=0.3)
    assert struggle[speed] == pytest.approx(steady[speed], rel=0.3)
    assert describe(greys([0] * 5)).max() < 1e-3
    assert not describe(greys([0])).any()
