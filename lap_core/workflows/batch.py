"""The fast pass over many videos: a bad one is reported, and the others go on."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace

from lap_core.datasets.entries import Entry
from lap_core.errors import CancelledError, UnreadableVideoError
from lap_core.progress import Progress
from lap_core.workflows.analyse import Analyser
from lap_core.workspace.videos import Content

Outcome = tuple[Entry, Content | UnreadableVideoError]


def analyse_all(
    analyser: Analyser, entries: Sequence[Entry], progress: Progress
) -> Generator[Outcome]:
    """Each video's outcome as soon as it is known. Only new content loads the model."""
    waiting: list[tuple[Entry, str, int]] = []
    progress.begin("Checking files", len(entries))
    for entry in entries:
        try:
            key = analyser.key_of(entry.footage, entry.annotation.fps)
            if content := analyser.stored(key):
                yield entry, replace(content, fps=entry.annotation.fps)
            else:
                waiting.append((entry, key, _expected_frames(entry)))
        except UnreadableVideoError as error:
            yield entry, error
        progress.advance()
    if waiting:
        yield from _run(analyser, waiting, progress)


def _expected_frames(entry: Entry) -> int:
    from lap_core.media.footage import open_footage

    return open_footage(entry.footage, entry.annotation.fps).expected_frames


def _run(
    analyser: Analyser, waiting: list[tuple[Entry, str, int]], progress: Progress
) -> Generator[Outcome]:
    embedder = analyser.encoder.pictures(progress)
    stopped = threading.Event()

    def analyse(entry: Entry, key: str, expected_frames: int) -> Outcome:
        share = _Share(progress, expected_frames, stopped)
        try:
            content = analyser.analyse(entry.footage, key, entry.annotation.fps, share)
            return entry, replace(content, fps=entry.annotation.fps)
        except UnreadableVideoError as error:
            return entry, error
        finally:
            share.advance(expected_frames)

    title = f"{len(waiting):,} videos" if len(waiting) > 1 else waiting[0][0].footage.name
    progress.begin(f"Analysing {title}", sum(frames for _, _, frames in waiting))
    # Several videos at once keep the encoder busy while one is opened or stored.
    pool = ThreadPoolExecutor(min(4, max(2, embedder.backend.workers)), "decode")
    try:
        for future in as_completed([pool.submit(analyse, *each) for each in waiting]):
            yield future.result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


class _Share(Progress):
    """One video's part of the bar, which a wrong frame count in its header cannot overfill."""

    def __init__(self, whole: Progress, size: float, stopped: threading.Event) -> None:
        self._whole = whole
        self._left = size
        self._stopped = stopped

    def advance(self, amount: float = 1) -> None:
        if self._stopped.is_set():
            raise CancelledError
        amount = min(amount, self._left)
        self._left -= amount
        self._whole.advance(amount)
