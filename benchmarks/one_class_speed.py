"""Scoring Ped1's 18 test videos with each one-class head, after the fast pass.

From footage, the time includes local motion on one side and tracking on the other. From stored
streams, those are cached, as after training again. The forward-backward head is in its cheapest
form, with motion proposals and the small size, and trained for a few steps only, which does not
change its speed. Its default, with the object detector, is far slower still.
"""

from collections.abc import Sequence

import lap_core
from benchmarks.common import FOOTAGE, Figures, scratch_workspace, timed, tiny_encoder
from benchmarks.forward_backward import SMALL
from lap_core import Workspace
from lap_core.learning.evaluating import videos_to_test
from lap_core.scoring.factory import open_scorer
from lap_core.scoring.runs import timelines_of
from lap_core.workspace.models import find_model
from lap_core.workspace.records import Video

SPEED_UPS = {
    "from footage: speed-up over forward-backward": "One-class scoring, against forward-backward"
}

_SOURCES = ("footage", "stored streams")


def measure() -> Figures:
    with scratch_workspace() as workspace:
        videos = lap_core.add(
            workspace, [FOOTAGE / "ped1"], "ped1", encoder=tiny_encoder(workspace.root)
        ).videos
        tested = videos_to_test("ped1", videos)
        lap_core.train(workspace, "ped1", "local", recipe="one-class")
        lap_core.train(workspace, "ped1", "small", settings=SMALL | {"steps": 20})
        figures, frames = {}, sum(video.frames for video in tested)
        for source in _SOURCES:
            local_s, small_s = (_score_s(workspace, m, tested) for m in ("local", "small"))
            figures[f"from {source}: local, frames a second"] = frames / local_s
            figures[f"from {source}: speed-up over forward-backward"] = small_s / local_s
    return figures


def _score_s(workspace: Workspace, model: str, videos: Sequence[Video]) -> float:
    for findings in workspace.root.glob("arrays/*/findings-*"):
        findings.unlink()
    dictionary, record = lap_core.load_dictionary("default"), find_model(workspace, model)
    scorer = open_scorer(workspace, videos[0].dataset, dictionary, record)
    return timed(lambda: timelines_of(scorer, videos))[1]
