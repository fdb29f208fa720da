"""Scores files that are in no dataset, and leaves nothing of them behind."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lap_core.datasets.folder import find_videos
from lap_core.datasets.names import shortest_names
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import open_encoder
from lap_core.errors import LapError
from lap_core.progress import SILENT, Progress
from lap_core.semantics.events import Event, Scores
from lap_core.workflows.analyse import Analyser
from lap_core.workflows.batch import analyse_all
from lap_core.workflows.caption import CaptionPass, write_captions
from lap_core.workflows.matching import encoder_of
from lap_core.workflows.prompts import Prompts, choose_dictionary
from lap_core.workflows.scorer import Scorer, load_detector
from lap_core.workspace import Workspace
from lap_core.workspace.models import find_model
from lap_core.workspace.tables import Stream, Video
from lap_core.workspace.videos import Content

_FROM_FOOTAGE = {"visual", "motion", "text"}


@dataclass(frozen=True)
class VideoScores:
    name: str
    scores: Scores
    events: list[Event]  # highest score first
    damage: str | None
    model: str | None
    dictionary_version: str
    calibration: str

    def to_json(self) -> dict[str, Any]:
        spans, prompts = self.scores.timeline.spans, self.scores.prompts
        frames, seconds = spans.frames.tolist(), spans.seconds.round(6).tolist()
        scored = zip(self.scores.timeline.values.tolist(), self.scores.best_prompt, strict=True)
        return {
            "name": self.name,
            "frames": spans.frame_count,
            "duration_s": seconds[-1],
            "damage": self.damage,
            "model": self.model,
            "dictionary_version": self.dictionary_version,
            "calibration": self.calibration,
            "snippets": [
                {
                    "start_frame": frames[n],
                    "end_frame": frames[n + 1],
                    "start_s": seconds[n],
                    "end_s": seconds[n + 1],
                    "score": score,
                    "prompt": prompts[prompt].text,
                }
                for n, (score, prompt) in enumerate(scored)
            ],
            "events": [asdict(event) for event in self.events],
        }


@dataclass(frozen=True)
class ScoreReport:
    videos: list[VideoScores]  # in the order given
    problems: list[str]


def score(
    paths: Iterable[Path | str],
    *,
    prompts: Prompts | None = None,
    model: str | None = None,
    workspace: Workspace | None = None,
    encoder: str | None = None,
    compute: Compute | None = None,
    every_snippet: bool = False,
    progress: Progress = SILENT,
) -> ScoreReport:
    """Score videos or folders. A `workspace` lends its dictionary, models and finished passes."""
    dictionary = choose_dictionary(workspace, prompts)
    detector = None
    if model:
        if not workspace:
            raise LapError(
                f"There is no workspace with a model '{model}'. Name it with --workspace."
            )
        detector = load_detector(workspace.root, find_model(workspace, model))
    listing = find_videos(paths, footage_only=True)
    if not listing.entries:
        return ScoreReport([], listing.problems)
    if detector and (visual := detector.card.needs.get("visual")) and visual.revision:
        stream = Stream(file="", model=visual.model, revision=visual.revision, preprocessing="")
        embedder = encoder_of(stream, encoder, compute, progress)
    else:
        embedder = open_encoder(encoder, compute, progress)
    sources = [entry.footage for entry in listing.entries]
    names = shortest_names([source.as_posix() for source in sources])
    with TemporaryDirectory(prefix="lap-") as scratch:
        root = Path(scratch)
        analyser = Analyser(root, embedder, every_snippet)
        if workspace:
            analyser.borrow(workspace.root, sources)
        outcomes = {
            entry.source: each for entry, each in analyse_all(analyser, listing.entries, progress)
        }
        videos = []
        for name, source in zip(names, sources, strict=True):
            if isinstance(outcome := outcomes[source], LapError):
                listing.problems.append(str(outcome))
            else:
                videos.append(_unsaved_video(name, source, outcome))
        if detector and "text" in (needs := detector.card.needs.keys()) and needs <= _FROM_FOOTAGE:
            for video, captions, _ in write_captions(
                root, videos, CaptionPass(compute=compute), progress
            ):
                video.captions = captions
        scorer = Scorer(root, dictionary, detector, model_name=model, progress=progress)
        scorer.prepare(videos)
        return ScoreReport([_score(scorer, video) for video in videos], listing.problems)


def _unsaved_video(name: str, source: Path, content: Content) -> Video:
    return Video(
        name=name,
        source=str(source),
        content_key=content.key,
        frames=content.frames,
        duration_s=content.duration_s,
        damage=content.damage,
        streams=content.streams,
    )


def _score(scorer: Scorer, video: Video) -> VideoScores:
    scores = scorer.score(video)
    events = sorted(scores.events(scorer.threshold), key=lambda event: -event.score)
    versions = scorer.model_name, scorer.dictionary.version, scorer.calibration
    return VideoScores(video.name, scores, events, video.damage, *versions)
