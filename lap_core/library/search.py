"""Finds moments by a sentence, or by a moment that looks like them."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lap_core import memory
from lap_core.encoders.vectors import as_float, row_lengths, unit
from lap_core.errors import DamagedError, LapError
from lap_core.failures import attempt
from lap_core.ingest.streams import PSI_STREAMS, psi_streams, with_text
from lap_core.progress import SILENT, Progress
from lap_core.scoring.matching import sentence_vector
from lap_core.semantics.dictionary import Dictionary, Prompt
from lap_core.timeline import Array, Spans
from lap_core.workspace import Workspace
from lap_core.workspace.records import Json, Video
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import list_videos

_APART_S = 10  # two hits in one video are at least this far apart
_PER_VIDEO = 3
_CHUNK_ROWS = 1024  # small enough to stay in the processor's cache once widened


@dataclass(frozen=True)
class Hit:
    video: Video
    frame: int
    start_s: float
    end_s: float
    similarity: float  # a cosine; pictures and captions each have their own range
    stream: str

    def to_json(self) -> Json:
        about = {"dataset": self.video.dataset.name, "name": self.video.name}
        moment = {"frame": self.frame, "start_s": self.start_s, "end_s": self.end_s}
        return about | moment | {"similarity": self.similarity, "source": PSI_STREAMS[self.stream]}


def search(
    workspace: Workspace,
    text: str,
    videos: Sequence[Video] | None = None,
    *,
    limit: int = 24,
    progress: Progress = SILENT,
) -> list[Hit]:
    """The best matches, in footage or else in captions. The default is the whole library."""
    if not (text := " ".join(text.split())):
        raise LapError("Say what to search for, as in 'a red van'.")
    [query] = Dictionary("the search", (Prompt(text),)).texts  # a prompt's limits apply
    groups = _by_encoder(workspace, list_videos(workspace) if videos is None else videos, progress)
    if not groups:
        raise LapError("There is nothing to search: that needs footage or captions. Add some.")
    rankings = []
    for (stream, _), members in groups.items():
        vector = sentence_vector(workspace.root, members, stream, query, progress)
        rankings.append(best_hits(workspace, members, stream, vector, limit, progress))
    # Cosines of different encoders cannot be compared, so their rankings take turns.
    turns = ((place, hit) for hits in rankings for place, hit in enumerate(hits))
    return [hit for _, hit in sorted(turns, key=lambda pair: pair[0])][:limit]


def more_like(
    workspace: Workspace,
    video: Video,
    time_s: float,
    videos: Sequence[Video] | None = None,
    *,
    limit: int = 24,
) -> list[Hit]:
    """Moments that look like this one, other than itself."""
    videos = list_videos(workspace) if videos is None else videos
    wanted, others = {v.id for v in videos}, [v for v in videos if v.id != video.id]
    groups = _by_encoder(workspace, [video, *others], SILENT)
    own = ((key[0], each) for key, each in groups.items() if each[0].id == video.id)
    found = next(own, None)
    if found is None:
        raise LapError(f"'{video.name}' has neither footage nor captions to compare.")
    if not 0 <= time_s <= video.duration_s:
        raise LapError(f"'{video.name}' runs from 0 to {video.duration_s:.1f} s, not to {time_s}.")
    stream, members = found
    rows = Timelines(workspace.root, members[0]).stream(stream)
    row = int(rows.spans.seconds[:-1].searchsorted(time_s, side="right")) - 1
    members = [each for each in members if each.id in wanted]
    hits = best_hits(workspace, members, stream, unit(rows.values[row]), limit + _PER_VIDEO)

    def is_itself(hit: Hit) -> bool:
        return hit.video.id == video.id and hit.start_s - _APART_S < time_s < hit.end_s + _APART_S

    return [hit for hit in hits if not is_itself(hit)][:limit]


def caption_at(workspace: Workspace, video: Video, frame: int) -> str | None:
    with suppress(DamagedError):
        if captions := Timelines(workspace.root, video).captions:
            return str(captions.values[captions.spans.index_of(frame)])
    return None


def best_hits(
    workspace: Workspace,
    videos: Sequence[Video],
    stream: str,
    vector: Array,
    limit: int,
    progress: Progress = SILENT,
) -> list[Hit]:
    """The rows of a stream that are closest to a unit vector, a few per video at most."""

    def matches() -> Iterator[tuple[Video, Spans, Array]]:
        for video in videos:
            if isinstance(found := attempt(_similarities, workspace, video, stream, vector), tuple):
                yield video, *found
            else:
                progress.log(f"'{video.name}' was not searched. {found}")

    best_videos = heapq.nlargest(limit, matches(), key=lambda match: match[2].max())
    hits = [
        hit for video, spans, values in best_videos for hit in _peaks(video, stream, spans, values)
    ]
    return heapq.nlargest(limit, hits, key=lambda hit: hit.similarity)


def _similarities(
    workspace: Workspace, video: Video, stream: str, vector: Array
) -> tuple[Spans, Array]:
    rows = Timelines(workspace.root, video).stream(stream)
    chunks = [
        rows.values[start : start + _CHUNK_ROWS] for start in range(0, len(rows), _CHUNK_ROWS)
    ]
    products = np.concatenate([as_float(chunk) @ vector for chunk in chunks])
    if video.has_imported(stream):  # only imported rows can have another length than 1
        products /= memory.keep_result(
            ("lengths", workspace.root, video.streams[stream].file, len(rows)),
            lambda: np.concatenate([row_lengths(chunk) for chunk in chunks]),
            lambda lengths: lengths.nbytes,
        )
    return rows.spans, products


def _peaks(video: Video, stream: str, spans: Spans, similarities: Array) -> list[Hit]:
    hits: list[Hit] = []
    left = similarities.copy()
    while len(hits) < _PER_VIDEO and np.isfinite(left[row := int(left.argmax())]):
        start_s, end_s = spans.seconds[row : row + 2].tolist()
        frame = int(spans.frames[row] + spans.frames[row + 1]) // 2
        hits.append(Hit(video, frame, start_s, end_s, float(left[row]), stream))
        left[np.abs(spans.seconds[:-1] - start_s) < _APART_S] = -np.inf
    return hits


def _by_encoder(
    workspace: Workspace, videos: Sequence[Video], progress: Progress
) -> dict[tuple[str, str], list[Video]]:
    by_stream: dict[tuple[str, str | None], list[Video]] = defaultdict(list)
    for video in videos:
        for stream in psi_streams(video)[:1]:
            by_stream[stream, video.dataset.sentence_encoder].append(video)
    groups: dict[tuple[str, str], list[Video]] = defaultdict(list)
    for (stream, sentence_encoder), members in by_stream.items():
        if stream == "text":
            members = with_text(workspace.root, members, sentence_encoder, progress)
        for video in members:
            made_by = video.streams[stream]
            groups[stream, made_by.revision or made_by.model].append(video)
    return groups
