"""The whole of `lap_core.train` on `ucf-crime`, from stored features to a saved model, one seed.

The baseline is the `rtfm` head on `rgb` and `flow`, without the paper's additions, for 300 steps in
fp32. `default` is timed before and after it, and the slower time counts.
"""

import lap_core
from benchmarks.common import Figures, figure, timed, workspace_with

_RTFM = {"head": "rtfm", "steps": 300, "precision": "fp32", "synthesis": False}
SPEED_UPS = {"speed_up": "Training, against the rtfm head"}


def measure() -> Figures:
    workspace = workspace_with("ucf-crime")
    lap_core.train(workspace, "ucf-crime", "warm-up", settings={"steps": 1})

    def default() -> object:
        return lap_core.train(workspace, "ucf-crime", "default")

    settings = _RTFM | {"mpl": False, "pal": False}
    _, before_s = timed(default)
    _, rtfm_s = timed(
        lambda: lap_core.train(workspace, "ucf-crime", "rtfm", recipe="paper", settings=settings)
    )
    default_s = max(before_s, timed(default)[1])
    return {"default_s": default_s, "rtfm_s": rtfm_s, "speed_up": rtfm_s / default_s} | {
        f"{name}_auc": figure(lap_core.evaluate(workspace, "ucf-crime", model=name).metrics, "auc")
        for name in ("default", "rtfm")
    }
