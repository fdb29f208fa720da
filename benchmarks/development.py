"""The development footage, ready to be scored again and again with other constants."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import lap_core
from lap_core import Workspace
from lap_core.evaluation.incidents import Recording
from lap_core.evaluation.metrics import VideoWithTruth
from lap_core.learning.truth import against_truth, outside_recordings
from lap_core.semantics.events import Scores
from lap_core.semantics.matchers import Matcher
from lap_core.semantics.naming import Names
from lap_core.semantics.prompt_score import SHIPPED_THRESHOLD, prompt_rows, prompt_stages
from lap_core.streaming import CameraState, Rows
from lap_core.timeline import Array, Timeline
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines

DATASETS = ("cameras", "ucf-20", "samples")


@dataclass(frozen=True, eq=False)
class Clip:
    video: Video
    visual: Timeline
    motion: Timeline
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
        visual, motion = map(Timelines(workspace.root, video).stream, ("visual", "motion"))
        known = against_truth(workspace.root, [video], [visual])
        clips.append(Clip(video, visual, motion, *known, *outside_recordings([video], known)))
    return clips


def scores_from(
    matcher: Matcher, visual: Timeline, motion: Timeline, background: Array | None = None
) -> Scores:
    """Score one recording by itself, through the product's own stages."""
    rows = Rows.over(visual.spans, prompt_rows(matcher, visual, motion, background))
    scored, _ = CameraState(prompt_stages(matcher), matcher.look_ahead_s).step(rows, is_last=True)
    assert scored
    timeline = Timeline(visual.spans, scored["score"])
    return Scores(timeline, Names.among(scored.columns), matcher.dictionary.prompts)
