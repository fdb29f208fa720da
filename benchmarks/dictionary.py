"""The default dictionary with the shipped calibration, and no training.

`ucf-20` and `fights` are scored from their footage, and the other two from imported captions.
Designs were compared on all of `ucf-20`, and on every second test video of the other datasets.
"""

import lap_core
from benchmarks.common import Figures, figure, on_both_parts, workspace_with
from lap_core.learning.evaluating import videos_to_test
from lap_core.learning.truth import against_truth
from lap_core.scoring.factory import scorer_of
from lap_core.scoring.live_prompts import LivePrompts
from lap_core.scoring.runs import timelines_of

_METRICS = {
    "fights": ["video_auc"],
    "ucf-crime-test": ["auc", "auc_abn"],
    "xd-violence-test": ["ap", "auc"],
}


def measure() -> Figures:
    workspace = workspace_with("ucf-20", *_METRICS)
    metrics = lap_core.evaluate(workspace, "ucf-20", prompts="default").metrics
    figures = {f"ucf-20: {name}": figure(metrics, name) for name in ("auc", "auc_per_video", "far")}
    fights = lap_core.evaluate(workspace, "fights", prompts="default").events
    figures |= {
        f"fights: {name}": vars(fights)[name]
        for name in ("incidents", "found", "named", "false_alarms")
    }
    for dataset, names in _METRICS.items():
        videos = videos_to_test(dataset, lap_core.list_videos(workspace, dataset))
        scorer = scorer_of(LivePrompts(workspace.root, lap_core.load_dictionary("default")), None)
        scored = against_truth(workspace.root, videos, timelines_of(scorer, videos))
        figures |= on_both_parts(dataset, scored, names)
    return figures
