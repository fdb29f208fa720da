"""Ranks the library's videos by their highest score."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache

import numpy as np

from lap_core.progress import SILENT, Progress
from lap_core.scoring.dictionaries import Prompts, choose_dictionary
from lap_core.scoring.factory import scoring_inputs
from lap_core.scoring.many import Unscored, can_now_score, score_each
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.events import Event, Scores
from lap_core.workspace import Workspace
from lap_core.workspace.derived import fingerprint, recall, remember
from lap_core.workspace.dictionaries import current_dictionary, save_dictionary
from lap_core.workspace.snapshot import Snapshot, Snapshots
from lap_core.workspace.tables import Json, Video
from lap_core.workspace.videos import list_videos

_SPARKLINE_POINTS = 48

_snapshots = lru_cache(maxsize=1)(Snapshots)


@dataclass(frozen=True)
class Summary:
    video: Video
    peak: Event | None = None  # the highest event, or the highest span of a video without events
    event_count: int | None = None
    sparkline: Sequence[float] = ()
    unscored: Unscored | None = None  # in place of those three

    @property
    def score(self) -> float:
        """For sorting. A video that could not be scored lies below every other."""
        return self.peak.score if self.peak else -1

    @property
    def reason(self) -> str:
        return (
            self.peak.prompt
            if self.peak
            else f"Not scored. {self.unscored and self.unscored.reason}"
        )

    @property
    def peak_s(self) -> float:
        return self.peak.start_s if self.peak else 0

    @cached_property
    def title(self) -> str:
        return f"{self.video.name}  ·  {f'{self.score:.2f}' if self.peak else 'not scored'}"


def rank(
    workspace: Workspace, videos: Sequence[Video], progress: Progress = SILENT
) -> list[Summary]:
    """The videos with their scores in brief, worst first. Only what changed is scored again."""
    dictionary = current_dictionary(workspace)
    datasets = {video.dataset_id: video.dataset for video in videos}
    scoring = {key: scoring_inputs(workspace, each, dictionary) for key, each in datasets.items()}
    inputs = {
        _subject(video): fingerprint(scoring[video.dataset_id], scored_content(video))
        for video in videos
    }
    known, fresh, unscored = recall(workspace, inputs), {}, []
    stale = [video for video in videos if _subject(video) not in known]
    for each in score_each(workspace, stale, dictionary, progress):
        if isinstance(each, Unscored):
            unscored.append(Summary(each.video, unscored=each))
        else:
            fresh[_subject(each.video)] = _summarise(each.scores, each.threshold)
    remember(workspace, {subject: (inputs[subject], value) for subject, value in fresh.items()})
    known |= fresh
    summaries = [
        Summary(video, Event(**value["peak"]), value["events"], value["sparkline"])
        for video in videos
        if (value := known.get(_subject(video)))
    ]
    return sorted([*summaries, *unscored], key=lambda summary: (-summary.score, summary.video.id))


def library_snapshot(workspace: Workspace) -> Snapshot:
    return _snapshots(workspace).latest()


def ranked_library(workspace: Workspace) -> list[Summary]:
    """`rank` on every video. Asking again costs next to nothing, also after a mark."""
    snapshot, dictionary = library_snapshot(workspace), current_dictionary(workspace)
    ranked = _ranked(workspace, snapshot, dictionary.version)
    if can_now_score(workspace, [each.unscored for each in ranked if each.unscored], dictionary):
        _ranked.cache_clear()
    return _ranked(workspace, snapshot, dictionary.version)


@lru_cache(maxsize=1)
def _ranked(workspace: Workspace, snapshot: Snapshot, _dictionary_version: str) -> list[Summary]:
    return rank(workspace, snapshot.videos)


def use_dictionary(
    workspace: Workspace,
    prompts: Prompts,
    progress: Progress = SILENT,
    based_on: Dictionary | None = None,
) -> Dictionary:
    """Make a dictionary the workspace's, and score the library with it."""
    dictionary = choose_dictionary(workspace, prompts)
    save_dictionary(workspace, dictionary, based_on)
    rank(workspace, [v for v in list_videos(workspace) if v.source], progress)
    return dictionary


def _subject(video: Video) -> str:
    return f"summary/{video.id}"


def scored_content(video: Video, *, with_captions: bool = True) -> object:
    """All that a video's scores depend on, of what is stored about it."""
    stored = {
        name: s["file"] for name, s in video.streams.items() if s["preprocessing"] != "captions"
    }
    return (
        stored,
        video.captions if with_captions else None,
        video.frames,
        video.duration_s,
        video.scene,
    )


def _summarise(scores: Scores, threshold: float) -> Json:
    events, spans = scores.events(threshold), scores.timeline.spans
    peak = max(events, key=lambda event: event.score, default=None) or scores.peak()
    points = spans.cut_at(np.linspace(0, spans.frame_count, _SPARKLINE_POINTS + 1).round())
    # Each point keeps its stretch's maximum, so that a brief event survives the shrinking.
    sparkline = scores.timeline.align(points, "max").values.round(3).tolist()
    return {"peak": asdict(peak), "events": len(events), "sparkline": sparkline}
