"""Scores files that are in no dataset, and leaves nothing of them behind."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lap_core.datasets.folder import Entry, find_videos
from lap_core.datasets.names import shortest_names
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import open_encoder
from lap_core.errors import LapError
from lap_core.progress import SILENT, Progress
from lap_core.semantics.events import Event, Scores
from lap_core.semantics.scoring import PromptScorer
from lap_core.workflows.analyse import Analyser
from lap_core.workflows.batch import analyse_all
from lap_core.workflows.prompts import Prompts, choose_dictionary
from lap_core.workflows.scorers import prompt_scorer, score_streams
from lap_core.workspace import Workspace
from lap_core.workspace.timelines import load_index
from lap_core.workspace.videos import Content


@dataclass(frozen=True)
class VideoScores:
    name: str
    scores: Scores
    events: list[Event]  # highest score first
    damage: str | None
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
    workspace: Workspace | None = None,
    encoder: str | None = None,
    compute: Compute | None = None,
    every_snippet: bool = False,
    progress: Progress = SILENT,
) -> ScoreReport:
    """Score videos or folders. A `workspace` lends its dictionary and its finished fast passes."""
    dictionary = choose_dictionary(workspace, prompts)
    listing = find_videos(paths, with_labels=False)
    if not listing.entries:
        return ScoreReport([], listing.problems)
    model = open_encoder(encoder, compute, progress)
    scorer = prompt_scorer(model, dictionary, progress)
    sources = [entry.source for entry in listing.entries]
    names = dict(zip(sources, shortest_names([each.as_posix() for each in sources]), strict=True))
    results: dict[Path, VideoScores] = {}

    def finish(root: Path, entry: Entry, content: Content) -> None:
        results[entry.source] = _score(names[entry.source], scorer, root, content)

    with TemporaryDirectory(prefix="lap-") as scratch:
        analyser = Analyser(Path(scratch), model, every_snippet)
        earlier = Analyser(workspace.root, model, every_snippet) if workspace else None
        for entry in listing.entries:
            if earlier and (content := earlier.stored_for(entry.source)):
                finish(earlier.root, entry, content)
        new = [entry for entry in listing.entries if entry.source not in results]
        for entry, outcome in analyse_all(analyser, new, progress):
            if isinstance(outcome, LapError):
                listing.problems.append(str(outcome))
            else:
                finish(analyser.root, entry, outcome)
    return ScoreReport([results[each] for each in sources if each in results], listing.problems)


def _score(name: str, scorer: PromptScorer, root: Path, content: Content) -> VideoScores:
    scores = score_streams(scorer, root, content.streams, load_index(root, content.key).clock)
    events = sorted(scores.events(scorer.calibration.threshold), key=lambda event: -event.score)
    versions = scorer.dictionary.version, scorer.calibration.name
    return VideoScores(name, scores, events, content.damage, *versions)
