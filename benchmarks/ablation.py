"""`lap experiment ablation` on `ucf-crime`, with the recipe `paper`: mean AUC over two seeds.

With these coarse captions, feature synthesis, MPL and PAL make no difference beyond that of a seed.
"""

import lap_core
from benchmarks.common import Figures, workspace_with


def measure() -> Figures:
    workspace = workspace_with("ucf-crime")
    report = lap_core.experiment(workspace, "ablation", ["ucf-crime"], seeds=2, prompts="default")
    rows = report.tables["ablation"].rows
    return {row.labels["Variant"]: row.figures["auc"].mean or 0 for row in rows}
