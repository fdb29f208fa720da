"""An analyst, replayed from the truth, on `ucf-crime`: means over five random splits.

Half of the test videos move into training with their video labels. A first model proposes events in
them, at the highest threshold that gives 200. The analyst reviews 100, and within each marks what
is abnormal and what is not. `auc_abn` is measured on the other half, with the same seed.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np

import lap_core
from benchmarks.common import SEEDS, Figures, figure, workspace_with
from lap_core.datasets.annotation import ABNORMAL, NORMAL, TEST, TRAIN, Mark
from lap_core.detection.recipe import BUILT_IN
from lap_core.evaluation.metrics import compute_metrics
from lap_core.learning.evaluating import against_truth
from lap_core.learning.weak import fit_detector
from lap_core.library.events import LibraryEvent, library_events, most_instructive_first
from lap_core.scoring.many import ScoredVideo
from lap_core.scoring.scorer import Scorer
from lap_core.workspace import Workspace
from lap_core.workspace.tables import Video
from lap_core.workspace.timelines import Timelines

_PROPOSED, _REVIEWED = 200, 100


def measure() -> Figures:
    workspace = workspace_with("ucf-crime")
    runs = [_one_split(workspace, seed) for seed in range(SEEDS)]
    figures = {f"auc_abn, {name}": fmean(run[name] for run in runs) for name in runs[0]}
    for name in list(runs[0])[1:]:
        gains = [run[name] - run["without marks"] for run in runs]
        figures |= {f"gain, {name}": fmean(gains), f"smallest gain, {name}": min(gains)}
    return figures


def _one_split(workspace: Workspace, seed: int) -> Figures:
    """The records are changed in memory only."""
    root, rng = workspace.root, np.random.default_rng(seed)
    videos, dictionary = (
        lap_core.list_videos(workspace, "ucf-crime"),
        lap_core.load_dictionary("default"),
    )
    tested = [video for video in videos if video.split == TEST]
    moved = [tested[n] for n in rng.permutation(len(tested))[: len(tested) // 2]]
    for video in moved:
        video.split = TRAIN
    training, held_out = ([v for v in videos if v.split == split] for split in (TRAIN, TEST))

    def train() -> tuple[Scorer, float]:
        model = fit_detector(root, "ucf-crime", training, BUILT_IN["default"], dictionary, seed)
        scorer = Scorer(root, dictionary, model)
        scorer.prepare(held_out)
        metrics = compute_metrics(against_truth(root, held_out, scorer.timeline), resamples=0)
        return scorer, figure(metrics, "auc_abn")

    first, auc = train()
    scored = [ScoredVideo(video, first.score(video), first.threshold) for video in moved]
    proposals = [library_events(scored, threshold) for threshold in np.geomspace(0.9, 0.01, 40)]
    events = next((each for each in proposals if len(each) >= _PROPOSED), max(proposals, key=len))
    orders = {
        "learn most": most_instructive_first(events),
        "random": [events[n] for n in rng.permutation(len(events))],
    }
    results = {"without marks": auc}
    for name, order in orders.items():
        _review(root, moved, order[:_REVIEWED])
        results[name] = train()[1]
    return results


def _review(root: Path, videos: Sequence[Video], events: Sequence[LibraryEvent]) -> None:
    for video in videos:
        video.marks = []
    for each in events:
        truth, event = Timelines(root, each.video).truth(), each.event
        assert truth
        edges = np.unique(truth.spans.frames.clip(event.start_frame, event.end_frame)).tolist()
        for start, end in pairwise(edges):
            label = ABNORMAL if truth.values[truth.spans.index_of(start)] else NORMAL
            each.video.marks.append(Mark(start_frame=start, end_frame=end, label=label, note=""))
