import numpy as np

from lap_core.anticipation.appearance import Appearance
from lap_core.anticipation.findings import Findings
from lap_core.timeline import HORIZONS_S, Spans, Timeline


def test_a_sight_that_its_scene_never_showed_surprises_once_its_second_is_over():
    walkers, cars, fallen = np.eye(3)
    fitted = Appearance.fit([np.array([walkers] * 40), np.array([walkers, cars] * 20)])
    looks = Appearance.among(fitted.arrays() | {"tallies": np.zeros(1)})
    clock = Spans.at_rate(40, 10)
    steps, seconds = clock.cut_at(range(40)), clock.cut_at([10, 20, 30])
    calm = np.full(40, 0.1)
    found = Findings(
        steps, calm, np.outer(calm, np.ones(len(HORIZONS_S))), np.zeros((40, 4)), np.zeros(40, int)
    )
    visual = Timeline(seconds, np.array([walkers, cars, fallen, walkers]))
    boxes = Timeline(seconds, np.full((4, 4), 0.5))
    path, road = (looks.added_to(found, visual, boxes, scene, reason=8) for scene in (0, 1))

    assert np.flatnonzero(path.surprise > 1).tolist() == list(range(19, 39))
    assert np.flatnonzero(road.surprise > 1).tolist() == list(range(29, 39))
    assert (road.reasons[29], road.reasons[28], road.boxes[29, 0], road.surprise[28]) == (
        8,
        0,
        0.5,
        0.1,
    )
    assert Appearance.among({"tallies": np.zeros(1)}) is None
