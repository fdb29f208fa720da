"""Scores files that are in no dataset, and leaves nothing of them behind."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lap_core.anticipation.forecast import Outlook
from lap_core.datasets.entries import Entry
from lap_core.datasets.folder import Paths, find_videos
from lap_core.datasets.names import shortest_names
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import open_encoder
from lap_core.errors import LapError
from lap_core.ingest.analyser import Analyser
from lap_core.ingest.array_store import Sampling
from lap_core.ingest.batch import analyse_all
from lap_core.ingest.captions import CaptionPass, write_captions
from lap_core.ingest.streams import encoder_of
from lap_core.progress import SILENT, Progress
from lap_core.scoring.dictionaries import Prompts, choose_dictionary
from lap_core.scoring.factory import scorer_of
from lap_core.scoring.live_prompts import LivePrompts
from lap_core.scoring.model_files import load_model
from lap_core.scoring.model_streams import sampling_needed
from lap_core.scoring.runs import ScoredVideo, scores_of
from lap_core.scoring.scorer import Scorer
from lap_core.semantics.events import Event, Scores, box_at
from lap_core.timeline import HORIZONS_S, Timeline
from lap_core.workspace import Workspace
from lap_core.workspace.models import find_model
from lap_core.workspace.recognition import Content
from lap_core.workspace.records import FOOTAGE_STREAMS, Video

_FROM_FOOTAGE = {*FOOTAGE_STREAMS, "text"}


@dataclass(frozen=True)
class VideoScores:
    name: str
    scores: Scores
    events: list[Event]  # highest score first
    damage: str | None
    model: str | None
    dictionary_version: str
    calibration: str
    regions: Timeline | None  # a box per span of the scores, or NaN
    outlook: Outlook | None

    def region_at(self, frame: int) -> list[float] | None:
        """Left, top, right and bottom, as fractions of the picture."""
        return box_at(self.regions, frame)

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
            "events": [
                asdict(event) | {"region": self.region_at(event.peak_frame)}
                for event in self.events
            ],
            **({"forecast": _forecast_json(self.outlook.ahead)} if self.outlook else {}),
        }


def _forecast_json(ahead: Timeline) -> dict[str, Any]:
    return {
        "horizons_s": HORIZONS_S,
        "made_at_frame": (ahead.spans.frames[1:] - 1).tolist(),
        "scores": ahead.values.tolist(),
    }


@dataclass(frozen=True)
class ScoreReport:
    videos: list[VideoScores]  # in the order given
    problems: list[str]
    notes: list[str]


def score(
    paths: Paths,
    *,
    prompts: Prompts | None = None,
    model: str | None = None,
    scene: str | None = None,
    forecast: bool = False,
    workspace: Workspace | None = None,
    encoder: str | None = None,
    compute: Compute | None = None,
    every_snippet: bool = False,
    progress: Progress = SILENT,
) -> ScoreReport:
    """Score videos or folders. A `workspace` lends its dictionary, models and finished passes.

    `scene` tells a one-class model which of its cameras the footage is from.
    """
    dictionary = choose_dictionary(workspace, prompts)
    detector = None
    if model:
        if not workspace:
            raise LapError(
                f"There is no workspace with a model '{model}'. Name it with --workspace."
            )
        detector = load_model(workspace.root, find_model(workspace, model))
    listing = find_videos(paths, footage_only=True)
    if not listing.entries:
        return ScoreReport([], listing.problems, [])
    needed = detector.card.needs if detector else {}
    if (visual := needed.get("visual") or needed.get("whole_frame")) and visual.revision:
        embedder = encoder_of(visual, encoder, compute, progress)
    else:
        embedder = open_encoder(encoder, compute, progress)
    sampling = Sampling.chosen(every_snippet=every_snippet)
    if detector and not every_snippet:
        sampling = sampling_needed(detector.card.needs) or sampling
    sources = [entry.footage for entry in listing.entries]
    names = shortest_names([source.as_posix() for source in sources])
    with TemporaryDirectory(prefix="lap-") as scratch:
        root = Path(scratch)
        analyser = Analyser(root, embedder, sampling)
        if workspace:
            analyser.borrow(workspace.root, sources)
        outcomes = {
            entry.source: each for entry, each in analyse_all(analyser, listing.entries, progress)
        }
        videos = {}
        for number, (name, entry) in enumerate(zip(names, listing.entries, strict=True)):
            if isinstance(outcome := outcomes[entry.source], LapError):
                listing.problems.append(str(outcome))
            else:
                videos[number] = _unsaved_video(number, name, entry, outcome, scene)
        if detector and "text" in (needs := detector.card.needs.keys()) and needs <= _FROM_FOOTAGE:
            options = CaptionPass(compute=compute)
            for video, captions, _ in write_captions(root, [*videos.values()], options, progress):
                videos[video.id] = replace(video, captions=captions)
        live = LivePrompts(root, dictionary, progress=progress)
        scorer, listed = scorer_of(live, detector, model, compute), list(videos.values())
        scored = [_reported(scorer, each, forecast) for each in scores_of(scorer, listed)]
        return ScoreReport(scored, listing.problems, scorer.notices(listed))


def _unsaved_video(
    number: int, name: str, entry: Entry, content: Content, scene: str | None
) -> Video:
    return Video(
        id=number,
        name=name,
        source=str(entry.footage),
        scene=scene or entry.annotation.scene,
        fps=content.fps,
        content_key=content.key,
        frames=content.frames,
        duration_s=content.duration_s,
        damage=content.damage,
        streams=content.streams,
    )


def _reported(scorer: Scorer, scored: ScoredVideo, forecast: bool) -> VideoScores:
    video, scores = scored.video, scored.scores
    events = sorted(scores.events(scored.threshold), key=lambda event: -event.score)
    versions = scorer.model_name, scorer.prompts.dictionary.version, scorer.calibration
    extras = scored.regions, scorer.outlook(video) if forecast else None
    return VideoScores(video.name, scores, events, video.damage, *versions, *extras)
