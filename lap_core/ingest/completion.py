"""Makes stored videos whole before they teach or test: no skim, and no damaged array."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from lap_core.errors import LapError
from lap_core.ingest.analyser import Analyser
from lap_core.ingest.array_store import Sampling
from lap_core.ingest.batch import analyse_again
from lap_core.ingest.streams import encoder_of
from lap_core.progress import SILENT, Progress
from lap_core.workspace import Workspace
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import load_index, load_stream
from lap_core.workspace.videos import get_videos


def in_full(
    workspace: Workspace, videos: Sequence[Video], progress: Progress = SILENT
) -> list[Video]:
    """These videos, after analysing again any that was only skimmed or has a damaged array.

    A skim has no motion and few pictures, so whatever was learnt or measured on it would err.
    """
    lacking = [v for v in videos if v.source and (v.skimmed or not _loads(workspace.root, v))]
    if problems := run_fast_pass(workspace, lacking, progress):
        raise LapError(f"A skimmed or damaged video must first be analysed again. {problems[0]}")
    renewed = get_videos(workspace, [video.id for video in lacking])
    return [renewed.get(video.id, video) for video in videos]


def run_fast_pass(workspace: Workspace, videos: Sequence[Video], progress: Progress) -> list[str]:
    """Analyse these videos again, with the encoder that each had before. Returns the problems."""
    orders: dict[Analyser, list[tuple[Video, Analyser]]] = defaultdict(list)
    for video in videos:
        stream = video.streams["visual"]
        encoder = encoder_of(stream, progress=progress)
        analyser = Analyser(
            workspace.root, encoder, Sampling.chosen(every_snippet=stream.every_snippet)
        )
        orders[analyser].append((video, analyser))
    return [
        problem
        for alike in orders.values()
        for problem in analyse_again(workspace, alike, "Analysing in full", progress)
    ]


def _loads(root: Path, video: Video) -> bool:
    try:
        clock = load_index(root, video.content_key).clock
        for name in video.footage_streams:
            load_stream(root, video.streams[name], clock)
    except LapError:
        return False
    return clock.frame_count == video.frames
