"""Trained models with the default dictionary: means over five seeds.

`ucf-crime` has I3D features at 32 segments a video and 16 SwinBERT captions a video, which is far
coarser than the paper's input. `fights` is trained from its footage.
"""

from statistics import fmean, stdev

import lap_core
from benchmarks.common import SEEDS, Figures, on_both_parts, workspace_with
from lap_core.detection.recipe import BUILT_IN
from lap_core.learning.experiments.runs import Subject
from lap_core.learning.truth import against_truth
from lap_core.learning.weak import fit_detector
from lap_core.scoring.factory import scorer_of
from lap_core.scoring.live_prompts import LivePrompts
from lap_core.scoring.runs import timelines_of

_RUNS = [
    ("ucf-crime", "default", ["auc", "auc_abn"]),
    ("fights", "default", ["video_auc"]),
    ("ucf-crime", "paper", ["auc", "auc_abn"]),
]


def measure() -> Figures:
    workspace, dictionary = (
        workspace_with("ucf-crime", "fights"),
        lap_core.load_dictionary("default"),
    )
    root = workspace.root
    figures: Figures = {}
    for dataset, recipe, names in _RUNS:
        subject = Subject(dataset, lap_core.list_videos(workspace, dataset))
        runs = []
        for seed in range(SEEDS):
            model = fit_detector(
                root, dataset, subject.training, BUILT_IN[recipe], dictionary, seed
            )
            scorer = scorer_of(LivePrompts(root, dictionary), model)
            scored = against_truth(root, subject.test, timelines_of(scorer, subject.test))
            runs.append(on_both_parts(f"{dataset}, {recipe}", scored, names))
        figures |= {key: fmean(run[key] for run in runs) for key in runs[0]}
        headline = next(iter(runs[0]))
        figures[f"{headline}, deviation over seeds"] = stdev(run[headline] for run in runs)
    return figures
