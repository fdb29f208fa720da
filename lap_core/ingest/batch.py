"""The fast pass over many videos: a bad one is reported, and the others go on."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from lap_core.datasets.annotation import Annotation
from lap_core.datasets.entries import Entry
from lap_core.encoders.image_text import ImageTextEncoder
from lap_core.errors import LapError, UnreadableVideoError
from lap_core.executors.local import LOCAL
from lap_core.executors.tasks import Executor, Task, within
from lap_core.ingest.analyser import Analyser
from lap_core.progress import Progress
from lap_core.workspace import Workspace
from lap_core.workspace.recognition import Content
from lap_core.workspace.recording import set_footage
from lap_core.workspace.records import Video
from lap_core.workspace.sources import source_of

Outcome = tuple[Entry, Content | UnreadableVideoError]


def analyse_all(
    analyser: Analyser, entries: Sequence[Entry], progress: Progress, executor: Executor = LOCAL
) -> Generator[Outcome]:
    """Analyse the entries, and yield each as it ends. Only new content loads the model."""
    return analyse_each([(entry, analyser) for entry in entries], "Analysing", progress, executor)


def analyse_each(
    orders: Sequence[tuple[Entry, Analyser]], verb: str, progress: Progress, executor: Executor
) -> Generator[Outcome]:
    """The analysers differ only in how much of a video they read."""
    waiting: dict[Task[Content], Entry] = {}
    if not orders:
        return
    progress.begin("Checking files", len(orders))
    key_of = orders[0][1].keys_of_known()
    for entry, analyser in orders:
        try:
            if (key := key_of(entry)) and (content := analyser.stored(key)):
                yield entry, replace(content, fps=entry.annotation.fps)
            else:
                waiting[_task(analyser, entry, key)] = entry
        except UnreadableVideoError as error:
            yield entry, error
        progress.advance()
    if not waiting:
        return
    first, *others = waiting.values()
    stage = f"{verb} {f'{len(waiting):,} videos' if others else first.footage.name}"
    prepare = partial(_load, analyser.encoder)
    with closing(executor.run(analyser.root, stage, prepare, list(waiting), progress)) as finished:
        for task, outcome in finished:
            yield waiting[task], outcome


def analyse_again(
    workspace: Workspace,
    orders: Sequence[tuple[Video, Analyser]],
    verb: str,
    progress: Progress,
    executor: Executor = LOCAL,
) -> list[str]:
    """Gives videos of the library new streams, each as it finishes. Returns the problems."""
    problems, videos, entries = [], {}, []
    for video, analyser in orders:
        try:
            source = source_of(workspace.root, video)
        except LapError as error:
            problems.append(str(error))
            continue
        videos[path := str(video.id)] = video
        entry = Entry(path, source, Annotation(fps=video.fps), content_key=video.content_key)
        entries.append((entry, analyser))
    with closing(analyse_each(entries, verb, progress, executor)) as outcomes:
        for entry, content in outcomes:
            if isinstance(content, LapError):
                problems.append(str(content))
            else:
                set_footage(workspace, videos[entry.path], content)
    return problems


def _task(analyser: Analyser, entry: Entry, key: str | None) -> Task[Content]:
    from lap_core.media.footage import open_footage

    source, fps = within(analyser.root, entry.footage), entry.annotation.fps
    frames = open_footage(entry.footage, fps).expected_frames
    work = partial(_analyse, analyser, source, key, fps)
    files = analyser.reading.builds_on(analyser.store, key) if key else []
    return Task(str(entry.footage), work, frames, files, [source])


def _load(encoder: ImageTextEncoder, progress: Progress) -> int:
    """Several videos at once keep the encoder busy while one is opened or stored."""
    return encoder.pictures(progress).videos_at_once


def _analyse(
    analyser: Analyser,
    source: Path,
    key: str | None,
    fps: float | None,
    root: Path,
    progress: Progress,
) -> Content:
    return replace(replace(analyser, root=root).analyse(root / source, key, fps, progress), fps=fps)
