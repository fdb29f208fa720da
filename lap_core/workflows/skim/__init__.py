"""Finds an archive's events without decoding all of it. docs/scale.md has the method."""

from collections.abc import Generator, Sequence

from lap_core.datasets.entries import Entry
from lap_core.progress import Progress
from lap_core.workflows.analyse import Analyser
from lap_core.workflows.batch import Outcome, analyse_again, analyse_each
from lap_core.workflows.executors import Executor
from lap_core.workflows.scorers import open_scorer
from lap_core.workflows.skim.choices import (
    Candidate,
    best_within_budget,
    cameras_in_turn,
    candidates,
)
from lap_core.workflows.skim.passes import Refiner
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.tables import Video

_FILES_PER_ROUND = 200  # checking every file of an archive first would hold back its first events


def skim_all(
    skimmer: Analyser, entries: Sequence[Entry], progress: Progress, executor: Executor
) -> Generator[Outcome]:
    orders = [(entry, skimmer) for entry in cameras_in_turn(entries)]
    starts = range(0, len(orders), _FILES_PER_ROUND)
    for number, start in enumerate(starts, 1):
        verb = f"Round {number} of {len(starts)}: skimming" if len(starts) > 1 else "Skimming"
        yield from analyse_each(orders[start : start + _FILES_PER_ROUND], verb, progress, executor)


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
    progress.begin("Choosing moments for a closer look", len(skimmed))
    found: list[Candidate] = []
    for video in skimmed.values():
        found += candidates(video.id, scorer.score(video), scorer.threshold_for(video))
        progress.advance()
    chosen = best_within_budget(found, sum(video.duration_s for video in skimmed.values()))
    orders = [
        (skimmed[video_id], Refiner(skimmer.root, skimmer.encoder, ranges=ranges))
        for video_id, ranges in chosen.items()
    ]
    return analyse_again(workspace, orders, "Looking closer at", progress, executor)
