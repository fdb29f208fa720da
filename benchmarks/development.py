"""The development footage, ready to be scored again and again with other constants."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

import lap_core
from lap_core import Workspace
from lap_core.encoders.embedding import Row
from lap_core.evaluation.incidents import Recording
from lap_core.evaluation.metrics import VideoWithTruth
from lap_core.learning.truth import against_truth, outside_recordings
from lap_core.semantics.events import Scores
from lap_core.semantics.matchers import Matcher
from lap_core.semantics.naming import Names
from lap_core.semantics.prompt_score import SHIPPED_THRESHOLD, prompt_rows, prompt_stages
from lap_core.streaming import CameraState, Rows
from lap_core.timeline import Spans, Timeline
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines

DATASETS = ("cameras", "ucf-20", "samples")


class Streams(NamedTuple):
    visual: Timeline
    motion: Timeline
    boxes: Timeline | None


@dataclass(frozen=True, eq=False)
class Clip:
    video: Video
    streams: Streams
    known: VideoWithTruth  # its scores are placeholders, as are those of `recording`
    recording: Recording

    @property
    def camera(self) -> str:
        """The clips of one person's falls share a room, and so count as one camera."""
        name = self.video.name
        return self.video.scene or (name.partition("_")[0] if "Subject" in name else name)

    def with_scores(self, scores: Scores, matcher: Matcher) -> Recording:
        return replace(
            self.recording,
            scores=scores.timeline,
            threshold=SHIPPED_THRESHOLD,
            category_of=scores.category_over,
            look_ahead_s=matcher.look_ahead_s,
        )


def clips_of(workspace: Workspace, datasets: Sequence[str]) -> list[Clip]:
    clips = []
    for video in (each for name in datasets for each in lap_core.list_videos(workspace, name)):
        stored = Timelines(workspace.root, video)
        streams = Streams(stored.stream("visual"), stored.stream("motion"), stored.boxes())
        known = against_truth(workspace.root, [video], [streams.visual])
        clips.append(Clip(video, streams, known[0], outside_recordings([video], known)[0]))
    return clips


def streams_of(rows: Sequence[Row]) -> Streams:
    """The fast pass's rows, as a second each."""
    spans = Spans.per_frame(np.arange(len(rows) + 1.0))
    columns = zip(*((r.embedding, r.motion, r.box or [np.nan] * 4) for r in rows), strict=True)
    return Streams(*(Timeline(spans, np.array(column)) for column in columns))


def scores_from(matcher: Matcher, streams: Streams) -> Scores:
    """Score one recording by itself, through the product's own stages."""
    rows = Rows.over(streams.visual.spans, prompt_rows(matcher, *streams))
    scored, _ = CameraState(prompt_stages(matcher), matcher.look_ahead_s).step(rows, is_last=True)
    assert scored
    timeline = Timeline(streams.visual.spans, scored["score"])
    return Scores(timeline, Names.among(scored.columns), matcher.dictionary.prompts)
