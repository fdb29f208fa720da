"""Feeds stored videos to a scorer, run by run, so that it does not matter where files were cut."""

import math
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from lap_core.failures import attempt
from lap_core.scoring.scorer import Scorer
from lap_core.semantics.events import Scores
from lap_core.semantics.naming import Names
from lap_core.streaming import LOOK_AHEAD_S, CameraState, Rows
from lap_core.timeline import Spans, Timeline
from lap_core.workspace.records import Video
from lap_core.workspace.runs import by_camera, fewest_rows, follows, within_reach


@dataclass(frozen=True)
class ScoredVideo:
    video: Video
    scores: Scores
    threshold: float  # of its dataset's calibration or model
    regions: Timeline | None = None  # left, top, right and bottom, if the model can say

    @cached_property
    def peak(self) -> float:
        return float(self.scores.timeline.values.max())


@dataclass(frozen=True)
class Unscored:
    video: Video
    reason: str
    is_fault: bool = True  # False if it has nothing that this kind of scorer could read
    error: Exception | None = None

    def __str__(self) -> str:
        return f"'{self.video.name}' could not be scored. {self.reason}"


type Outcome = ScoredVideo | Unscored


def score_videos(
    scorer: Scorer, videos: Sequence[Video], among: Iterable[Video] = ()
) -> Iterator[Outcome]:
    """Yield each video's scores, or why it has none, in the order of their runs.

    The videos in `among` are read only as far as they come just before or after one of these.
    """
    wanted = {video.id for video in videos}
    cameras = by_camera({video.id: video for video in (*among, *videos)}.values())
    ready = _with_streams(scorer, videos)
    for filmed in cameras:
        if len(filmed) > 1:
            known = (video for video in map(ready.get, filmed) if isinstance(video, Video))
            starts = (attempt(scorer.start, video) for video in known)
            start = next((each for each in starts if isinstance(each, CameraState)), None)
            stretches = _around(filmed, wanted, start.behind if start else 0)
            ready |= _with_streams(scorer, [v for s in stretches for v in s if v not in ready])
        else:
            stretches = [filmed] if filmed[0].id in wanted else []
        for stretch in stretches:
            outcomes = _score_stretch(scorer, [ready[video] for video in stretch])
            yield from (each for each in outcomes if each.video.id in wanted)


def scores_of(
    scorer: Scorer, videos: Sequence[Video], among: Iterable[Video] = ()
) -> list[ScoredVideo]:
    """Like `score_videos`, but in the order given, and a video that cannot be scored raises."""
    videos, found = scorer.with_streams(videos), {}
    for each in score_videos(scorer, videos, among):
        if isinstance(each, Unscored):
            raise each.error or AssertionError(each.reason)
        found[each.video.id] = each
    return [found[video.id] for video in videos]


def timelines_of(
    scorer: Scorer, videos: Sequence[Video], among: Iterable[Video] = ()
) -> list[Timeline]:
    return [each.scores.timeline for each in scores_of(scorer, videos, among)]


def _with_streams(scorer: Scorer, videos: Sequence[Video]) -> dict[Video, Video | Unscored]:
    """Streams are made for many videos at once, and one by one only to find which is at fault."""
    usable = list(filter(scorer.can_score, videos))
    together = attempt(scorer.with_streams, usable) if usable else []
    ready: dict[Video, Video | Unscored] = {}
    if isinstance(together, list):
        ready.update(zip(usable, together, strict=True))
    for video in (video for video in videos if video not in ready):
        alone = attempt(scorer.with_streams, [video])
        ready[video] = alone[0] if isinstance(alone, list) else _unscored(scorer, video, alone)
    return ready


def _around(filmed: Sequence[Video], wanted: Collection[int], behind: int) -> list[list[Video]]:
    """The stretches of a camera's videos that decide the scores of the wanted ones."""
    needed = within_reach(filmed[::-1], wanted, behind, fewest_rows)
    needed |= within_reach(filmed, wanted, 2 * LOOK_AHEAD_S, lambda video: video.duration_s)
    groups = groupby(filmed, key=lambda video: video.id in needed)
    return [list(group) for is_needed, group in groups if is_needed]


def _score_stretch(scorer: Scorer, stretch: Sequence[Video | Unscored]) -> Iterator[Outcome]:
    """A video that cannot be read, or is read in another way, cuts the run in two."""
    feed: _Feed | None = None
    for video, following in pairwise([*stretch, None]):
        assert video
        read = video if isinstance(video, Unscored) else _read(scorer, video)
        if feed and (isinstance(read, Unscored) or read.start is not feed.start):
            yield from feed.finish()
            feed = None
        if isinstance(read, Unscored):
            yield read
            continue
        feed = feed or _Feed(scorer, read.start)
        goes_on = isinstance(following, Video) and follows(read.video, following)
        yield from feed.take(read, is_last=not goes_on or read.start.look_ahead_s == math.inf)


@dataclass(frozen=True)
class _Read:
    video: Video
    start: CameraState
    spans: Spans
    rows: Rows


def _read(scorer: Scorer, video: Video) -> _Read | Unscored:
    read = attempt(lambda: _Read(video, scorer.start(video), *scorer.rows(video)))
    return read if isinstance(read, _Read) else _unscored(scorer, video, read)


def _unscored(scorer: Scorer, video: Video, error: Exception) -> Unscored:
    return Unscored(video, str(error), scorer.can_score(video), error)


class _Feed:
    """Steps through consecutive videos, and hands each back when its last row is finished."""

    def __init__(self, scorer: Scorer, start: CameraState) -> None:
        self._scorer, self.start, self._state = scorer, start, start
        self._waiting: deque[tuple[Video, Spans]] = deque()
        self._finished: list[Rows] = []

    def take(self, read: _Read, *, is_last: bool) -> Iterator[ScoredVideo]:
        self._waiting.append((read.video, read.spans))
        return self._step(read.rows, is_last)

    def finish(self) -> Iterator[ScoredVideo]:
        return self._step(None, is_last=True)

    def _step(self, rows: Rows | None, is_last: bool) -> Iterator[ScoredVideo]:
        scored, self._state = self._state.step(rows, is_last=is_last)
        self._finished += [scored] if scored else []
        while self._waiting and sum(map(len, self._finished)) >= len(self._waiting[0][1]):
            (video, spans), finished = self._waiting.popleft(), Rows.joined(self._finished)
            own, self._finished = finished.part(0, len(spans)), [finished.part(len(spans))]
            names = Names.among(own.columns)
            scores = Scores(Timeline(spans, own["score"]), names, self._scorer.reasons(video))
            has_boxes = "box" in own.columns and not np.isnan(own["box"]).all()
            regions = Timeline(spans, own["box"]) if has_boxes else None
            yield ScoredVideo(video, scores, self._scorer.threshold_for(video), regions)
