"""Gives videos their streams by the second or by the snippet, whichever a model needs.

The catalogue lists one kind. The other is computed from the footage once, and kept beside it.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from lap_core.datasets.annotation import Annotation
from lap_core.datasets.entries import Entry
from lap_core.errors import LapError, NotReadyError
from lap_core.failures import where_possible
from lap_core.ingest.analyser import Analyser
from lap_core.ingest.array_store import Sampling
from lap_core.ingest.batch import analyse_all
from lap_core.ingest.streams import encoder_of
from lap_core.progress import SILENT, Progress
from lap_core.workspace.recognition import Content
from lap_core.workspace.records import Video
from lap_core.workspace.sources import source_of


def common_sampling(root: Path, videos: Sequence[Video]) -> Sampling:
    """By the second, unless all videos have snippets, or one that has cannot be read again."""
    in_snippets = [video for video in videos if _lacks(video, Sampling.SECONDS)]
    readable = list(where_possible(in_snippets, lambda video: source_of(root, video)))
    is_free = len(readable) == len(in_snippets) < sum(bool(video.source) for video in videos)
    return Sampling.SECONDS if is_free else Sampling.SNIPPETS


def resampled(
    root: Path,
    videos: Sequence[Video],
    sampling: Sampling,
    progress: Progress = SILENT,
    *,
    may_read_footage: bool = True,
) -> list[Video]:
    """These videos, with the streams of their footage sampled in this way."""
    by_encoder: dict[tuple[str, str], list[Video]] = defaultdict(list)
    for video in videos:
        if _lacks(video, sampling):
            by_encoder[video.streams["visual"].model, video.streams["visual"].revision] += [video]
    renewed: dict[Video, Video] = {}
    for alike in by_encoder.values():
        encoder = encoder_of(alike[0].streams["visual"], progress=progress)
        found = _analysed(Analyser(root, encoder, sampling), alike, progress, may_read_footage)
        for video in alike:
            others = {n: s for n, s in video.streams.items() if n not in video.footage_streams}
            renewed[video] = replace(video, streams=others | dict(found[video.content_key].streams))
    return [renewed.get(video, video) for video in videos]


def _lacks(video: Video, sampling: Sampling) -> bool:
    has_seconds = "visual" in video.streams and video.streams["visual"].rows == "seconds"
    return bool(video.source) and has_seconds != (sampling == Sampling.SECONDS)


def _analysed(
    analyser: Analyser, videos: Sequence[Video], progress: Progress, may_read_footage: bool
) -> dict[str, Content]:
    """By content key. Footage is needed only where nothing is stored yet."""
    found, entries = {}, []
    for video in {video.content_key: video for video in videos}.values():
        if content := analyser.stored(key := video.content_key):
            found[key] = content
        elif may_read_footage:
            source = source_of(analyser.root, video)
            entries.append(Entry(key, source, Annotation(fps=video.fps), content_key=key))
        else:
            raise NotReadyError(
                f"'{video.name}' has yet to be read in the way that this model needs."
            )
    with closing(analyse_all(analyser, entries, progress)) as outcomes:
        for entry, outcome in outcomes:
            if isinstance(outcome, LapError):
                raise outcome
            found[entry.path] = outcome
    return found
