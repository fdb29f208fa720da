"""In which order an archive is skimmed, and which moments then get a closer look."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from lap_core.datasets.entries import Entry
from lap_core.semantics.events import Scores
from lap_core.timeline import SKIM_GAP_S

Ranges = tuple[tuple[int, int], ...]

REFINED_SHARE = 0.05
_LEAST_REFINED_S = 120
_ABOVE_USUAL = 1.25  # times a video's median score
_AROUND_PEAK_S = 16


@dataclass(frozen=True)
class Candidate:
    video_id: int
    score: float
    start_frame: int
    end_frame: int
    duration_s: float


def cameras_in_turn(entries: Sequence[Entry]) -> list[Entry]:
    """Order the entries so that every camera gets an early turn.

    Each camera's first file, then each one's second. Without a name, a folder is a camera.
    """
    cameras: dict[object, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.annotation.start_time or ""):
        cameras[entry.annotation.scene or entry.footage.parent].append(entry)
    return list(filter(None, chain(*zip_longest(*cameras.values()))))


def candidates(video_id: int, scores: Scores, threshold: float) -> Iterator[Candidate]:
    """What stands out, with the time on either side that a skim leaves unseen.

    Without motion a score is lower than it will be, so a moment need not be an event yet.
    """
    spans, usual = scores.timeline.spans, float(np.median(scores.timeline.values))
    for event in scores.events(min(threshold, _ABOVE_USUAL * usual)):
        peak_s = float(spans.time_of(event.peak_frame))
        start_s = max(event.start_s - SKIM_GAP_S, peak_s - _AROUND_PEAK_S, 0)
        end_s = min(event.end_s + SKIM_GAP_S / 2, peak_s + _AROUND_PEAK_S, spans.duration_s)
        first, end = spans.seconds.searchsorted([start_s, end_s])
        frames = int(spans.frames[min(first, end - 1)]), int(spans.frames[end])
        yield Candidate(video_id, event.score, *frames, end_s - start_s)


def best_within_budget(found: Iterable[Candidate], skimmed_s: float) -> dict[int, Ranges]:
    """Separate frame ranges by video, starting with the video of the best candidate."""
    budget_s = max(REFINED_SHARE * skimmed_s, _LEAST_REFINED_S)
    chosen: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for each in sorted(found, key=lambda each: -each.score):
        if (budget_s := budget_s - each.duration_s) < 0:
            break
        chosen[each.video_id].append((each.start_frame, each.end_frame))
    return {video_id: _joined(ranges) for video_id, ranges in chosen.items()}


def _joined(ranges: Iterable[tuple[int, int]]) -> Ranges:
    joined: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            start, end = joined[-1][0], max(joined.pop()[1], end)
        joined.append((start, end))
    return tuple(joined)
