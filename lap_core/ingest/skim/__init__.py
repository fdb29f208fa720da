"""Finds an archive's events without decoding all of it. docs/scale.md has the method."""

from collections.abc import Generator, Sequence

from lap_core.datasets.entries import Entry
from lap_core.executors import Executor
from lap_core.ingest.analyser import Analyser
from lap_core.ingest.batch import Outcome, analyse_each
from lap_core.ingest.skim.choices import cameras_in_turn
from lap_core.progress import Progress

_FILES_PER_ROUND = 200  # checking every file of an archive first would hold back its first events


def skim_all(
    skimmer: Analyser, entries: Sequence[Entry], progress: Progress, executor: Executor
) -> Generator[Outcome]:
    orders = [(entry, skimmer) for entry in cameras_in_turn(entries)]
    starts = range(0, len(orders), _FILES_PER_ROUND)
    for number, start in enumerate(starts, 1):
        verb = f"Round {number} of {len(starts)}: skimming" if len(starts) > 1 else "Skimming"
        yield from analyse_each(orders[start : start + _FILES_PER_ROUND], verb, progress, executor)
