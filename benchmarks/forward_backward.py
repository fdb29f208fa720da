"""The forward-backward head, trained on Ped1 as the recipe `one-class` is above.

It has motion proposals and the small size, with crops of 32 pixels and width 16. It takes 2,200
steps of 16 samples, not that size's 12,000, from one seed. The time includes setting the threshold.
"""

import time

import lap_core
from benchmarks.common import Figures, workspace_with
from benchmarks.one_class import on_ped1

SMALL = {"head": "forward-backward", "proposals": "motion", "size": "small"}


def measure() -> Figures:
    workspace, began = workspace_with("ped1"), time.process_time()
    lap_core.train(workspace, "ped1", "forward-backward", settings=SMALL | {"steps": 2_200})
    training = {"training, minutes of processor time": (time.process_time() - began) / 60}
    return on_ped1(workspace, "forward-backward") | training
