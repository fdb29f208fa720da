"""`lap experiment` with the recipe `default` and the default dictionary: means over five seeds."""

from statistics import fmean

import lap_core
from benchmarks.common import SEEDS, Figures, workspace_with
from lap_core.evaluation.tables import Row


def measure() -> Figures:
    workspace = workspace_with("ucf-crime", "xd-violence-test", "fights", "ucf-20")

    def rows(kind: str, *datasets: str) -> list[Row]:
        report = lap_core.experiment(workspace, kind, datasets, seeds=SEEDS, prompts="default")
        return report.tables[kind].rows

    figures = {}
    _, *left_out = rows("open-set", "ucf-crime")
    for row in left_out:
        for name in ("fall", "class, trained on", "class, prompts kept"):
            figures[f"open-set without {row.labels['Left out']}: {name}"] = _mean(row, name)
    figures["open-set: mean fall in auc"] = fmean(_mean(row, "fall") for row in left_out)
    for source, target in (("ucf-crime", "xd-violence-test"), ("fights", "ucf-20")):
        row = rows("cross-dataset", source, target)[-1]
        for name in ("auc", "ap"):
            figures[f"{source} → {target} ({row.labels['Streams']}): {name}"] = _mean(row, name)
    return figures


def _mean(row: Row, name: str) -> float:
    mean = row.figures[name].mean
    assert mean is not None
    return mean
