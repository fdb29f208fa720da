"""Scores what was skimmed, and analyses its most suspect moments in full."""

from collections.abc import Sequence
from dataclasses import replace

from lap_core.executors import Executor
from lap_core.ingest.analyser import Analyser
from lap_core.ingest.batch import analyse_again
from lap_core.ingest.skim.choices import Candidate, best_within_budget, candidates
from lap_core.ingest.skim.passes import CloserLook
from lap_core.progress import Progress
from lap_core.scoring.factory import open_scorer
from lap_core.scoring.runs import scores_of
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.records import Video


def refine(
    workspace: Workspace,
    skimmer: Analyser,
    videos: Sequence[Video],
    progress: Progress,
    executor: Executor,
) -> list[str]:
    """Run the fast pass around the best moments of one dataset's skims. Returns the problems."""
    if not (skimmed := {video.id: video for video in videos if video.skimmed}):
        return []
    # The prompts choose, since a trained model has never seen footage without its motion.
    scorer = open_scorer(workspace, videos[0].dataset, current_dictionary(workspace))
    progress.begin("Choosing moments for a closer look")
    found: list[Candidate] = []
    for each in scores_of(scorer, list(skimmed.values())):
        found += candidates(each.video.id, each.scores, each.threshold)
    chosen = best_within_budget(found, sum(video.duration_s for video in skimmed.values()))
    orders = [
        (skimmed[video_id], replace(skimmer, reading=CloserLook(ranges)))
        for video_id, ranges in chosen.items()
    ]
    return analyse_again(workspace, orders, "Looking closer at", progress, executor)
