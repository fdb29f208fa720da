"""Ranks the library, and explains one video."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from lap_core.progress import SILENT, Progress
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.events import Event, Scores
from lap_core.semantics.scoring import PromptScorer, motion_level
from lap_core.timeline import Spans, Timeline
from lap_core.workflows.prompts import Prompts, choose_dictionary
from lap_core.workflows.scorers import load_agitation, score_streams, scorer_for, scoring_inputs
from lap_core.workspace import Workspace
from lap_core.workspace.derived import fingerprint, recall, remember
from lap_core.workspace.dictionaries import current_dictionary, save_dictionary
from lap_core.workspace.tables import Json, Video
from lap_core.workspace.timelines import load_index, load_stream, load_truth
from lap_core.workspace.videos import list_videos

_SPARKLINE_POINTS = 48


@dataclass(frozen=True)
class Summary:
    video: Video
    peak: Event  # the highest event, or the highest snippet of a video without events
    event_count: int
    sparkline: list[float]


@dataclass(frozen=True)
class Explanation:
    video: Video
    scorer: PromptScorer
    scores: Scores
    events: list[Event]
    psi: Timeline
    motion: Timeline  # the other term of the score, from 0 to 1
    truth: Timeline | None


def rank(
    workspace: Workspace, videos: Sequence[Video], progress: Progress = SILENT
) -> list[Summary]:
    """The videos with their scores in brief, worst first. Only what changed is scored again."""
    dictionary = current_dictionary(workspace)
    datasets = {video.dataset_id: video.dataset for video in videos}
    scoring = {key: scoring_inputs(dataset, dictionary) for key, dataset in datasets.items()}
    by_subject = {f"summary/{video.id}": video for video in videos}
    inputs = {
        subject: fingerprint(scoring[video.dataset_id], video.streams)
        for subject, video in by_subject.items()
    }
    known = recall(workspace, inputs)
    stale = {subject: video for subject, video in by_subject.items() if subject not in known}
    examples = {video.dataset_id: video for video in stale.values()}
    scorers = {key: scorer_for(workspace, v, dictionary, progress) for key, v in examples.items()}
    fresh = {key: _summarise(workspace, v, scorers[v.dataset_id]) for key, v in stale.items()}
    remember(workspace, {subject: (inputs[subject], value) for subject, value in fresh.items()})
    summaries = [
        Summary(by_subject[subject], Event(**value["peak"]), value["events"], value["sparkline"])
        for subject, value in (known | fresh).items()
    ]
    return sorted(summaries, key=lambda summary: (-summary.peak.score, summary.video.id))


def explain(workspace: Workspace, video: Video) -> Explanation:
    """Everything that Review draws. Ψ is computed here and never stored."""
    scorer = scorer_for(workspace, video, current_dictionary(workspace))
    clock = load_index(workspace.root, video.content_key).clock
    scores = score_streams(scorer, workspace.root, video.streams, clock)
    psi = scorer.psi(load_stream(workspace.root, video.streams["visual"], clock))
    events = scores.events(scorer.calibration.threshold)
    motion = motion_level(load_agitation(workspace.root, video.streams, clock))
    return Explanation(video, scorer, scores, events, psi, motion, load_truth(video, clock))


def use_dictionary(
    workspace: Workspace, prompts: Prompts, progress: Progress = SILENT
) -> Dictionary:
    """Make a dictionary the workspace's, and score the library with it."""
    dictionary = choose_dictionary(workspace, prompts)
    save_dictionary(workspace, dictionary)
    rank(workspace, list_videos(workspace), progress)
    return dictionary


def _summarise(workspace: Workspace, video: Video, scorer: PromptScorer) -> Json:
    clock = load_index(workspace.root, video.content_key).clock
    scores = score_streams(scorer, workspace.root, video.streams, clock)
    events = scores.events(scorer.calibration.threshold)
    peak = max(events, key=lambda event: event.score, default=None) or scores.peak()
    # Each point keeps its stretch's maximum, so that a brief event survives the shrinking.
    sparkline = scores.timeline.align(_even_spans(clock), "max").values.round(3).tolist()
    return {"peak": asdict(peak), "events": len(events), "sparkline": sparkline}


def _even_spans(clock: Spans) -> Spans:
    return clock.cut_at(np.linspace(0, clock.frame_count, _SPARKLINE_POINTS + 1).round())
