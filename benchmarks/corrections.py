"""An analyst, replayed from the truth, on `ucf-crime`: means over five random splits.

Half of the test videos move into training with their video labels. A first model proposes events in
them, at the highest threshold that gives 200. The analyst reviews 100, and within each marks what
is abnormal and what is not. `auc_abn` is measured on the other half, with the same seed.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

import numpy as np

import lap_core
from benchmarks.common import SEEDS, Figures, figure, scratch_workspace, workspace_with
from lap_core.datasets.annotation import ABNORMAL, NORMAL, TEST, TRAIN
from lap_core.learning.models import use_model
from lap_core.library.editing import edit_videos
from lap_core.library.events import EventQuery, LibraryEvent, count_events, list_events
from lap_core.library.marks import MarkChange, Verdict, give_verdicts, undo_changes
from lap_core.library.ranking import bring_up_to_date
from lap_core.workspace import Workspace
from lap_core.workspace.timelines import Timelines

_DATASET = "ucf-crime"
_PROPOSED, _REVIEWED = 200, 100


def measure() -> Figures:
    folder, runs = workspace_with(_DATASET).root / "unpacked" / _DATASET, []
    for seed in range(SEEDS):
        with scratch_workspace() as workspace:
            lap_core.add(workspace, folder, _DATASET)
            runs.append(_one_split(workspace, seed))
    figures = {f"auc_abn, {name}": fmean(run[name] for run in runs) for name in runs[0]}
    for name in list(runs[0])[1:]:
        gains = [run[name] - run["without marks"] for run in runs]
        figures |= {f"gain, {name}": fmean(gains), f"smallest gain, {name}": min(gains)}
    return figures


def _one_split(workspace: Workspace, seed: int) -> Figures:
    rng = np.random.default_rng(seed)
    tested = [video.id for video in lap_core.list_videos(workspace) if video.split == TEST]
    moved = [tested[n] for n in rng.permutation(len(tested))[: len(tested) // 2]]
    edit_videos(workspace, {video_id: {"split": TRAIN} for video_id in moved})

    def train(name: str) -> float:
        lap_core.train(workspace, _DATASET, name, seed=seed)
        return figure(lap_core.evaluate(workspace, _DATASET, model=name).metrics, "auc_abn")

    results = {"without marks": train("first")}
    use_model(workspace, _DATASET, "first")
    bring_up_to_date(workspace)
    counts = {}
    for threshold in np.geomspace(0.9, 0.01, 40).tolist():
        counts[threshold] = count_events(
            workspace, EventQuery(video_ids=moved, threshold=threshold)
        )
        if counts[threshold] >= _PROPOSED:
            break
    query = EventQuery(video_ids=moved, threshold=max(counts, key=counts.__getitem__))
    events = list_events(workspace, query)
    orders = {
        "learn most": list_events(workspace, replace(query, order="learning")),
        "random": [events[n] for n in rng.permutation(len(events))],
    }
    for name, order in orders.items():
        marked = _review(workspace, order[:_REVIEWED])
        results[name] = train(name)
        undo_changes(workspace, marked)
    return results


def _review(workspace: Workspace, events: Sequence[LibraryEvent]) -> list[MarkChange]:
    verdicts = []
    for each in events:
        truth, event = Timelines(workspace.root, each.video).truth(), each.event
        assert truth
        edges = np.unique(truth.spans.frames.clip(event.start_frame, event.end_frame)).tolist()
        for start, end in pairwise(edges):
            label = ABNORMAL if truth.values[truth.spans.index_of(start)] else NORMAL
            verdicts.append(Verdict(each.video.id, start, end, label))
    return give_verdicts(workspace, verdicts)
