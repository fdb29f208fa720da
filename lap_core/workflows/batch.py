"""The fast pass over many videos: a bad one is reported, and the others go on."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from lap_core.datasets.entries import Entry
from lap_core.encoders.image_text import ImageTextEncoder
from lap_core.errors import UnreadableVideoError
from lap_core.progress import Progress
from lap_core.workflows.analyse import Analyser
from lap_core.workflows.executors.local import LOCAL
from lap_core.workflows.executors.tasks import Executor, Task, within
from lap_core.workspace.videos import Content

Outcome = tuple[Entry, Content | UnreadableVideoError]


def analyse_all(
    analyser: Analyser, entries: Sequence[Entry], progress: Progress, executor: Executor = LOCAL
) -> Generator[Outcome]:
    """Each video's outcome as soon as it is known. Only new content loads the model."""
    waiting: dict[Task[Content], Entry] = {}
    progress.begin("Checking files", len(entries))
    for entry in entries:
        try:
            key = analyser.key_of(entry.footage, entry.annotation.fps)
            if content := analyser.stored(key):
                yield entry, replace(content, fps=entry.annotation.fps)
            else:
                waiting[_task(analyser, entry, key)] = entry
        except UnreadableVideoError as error:
            yield entry, error
        progress.advance()
    if not waiting:
        return
    first, *others = waiting.values()
    stage = f"Analysing {f'{len(waiting):,} videos' if others else first.footage.name}"
    prepare = partial(_load, analyser.encoder)
    with closing(executor.run(analyser.root, stage, prepare, list(waiting), progress)) as finished:
        for task, outcome in finished:
            yield waiting[task], outcome


def _task(analyser: Analyser, entry: Entry, key: str) -> Task[Content]:
    from lap_core.media.footage import open_footage

    source, fps = within(analyser.root, entry.footage), entry.annotation.fps
    frames = open_footage(entry.footage, fps).expected_frames
    work = partial(_analyse, analyser, source, key, fps)
    return Task(str(entry.footage), work, frames, footage=[source])


def _load(encoder: ImageTextEncoder, progress: Progress) -> int:
    """Several videos at once keep the encoder busy while one is opened or stored."""
    return encoder.pictures(progress).videos_at_once


def _analyse(
    analyser: Analyser, source: Path, key: str, fps: float | None, root: Path, progress: Progress
) -> Content:
    return replace(replace(analyser, root=root).analyse(root / source, key, fps, progress), fps=fps)
