"""Brings an encoder, a dictionary and a calibration together to score stored videos."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import ImageTextEncoder, open_encoder
from lap_core.errors import LapError
from lap_core.progress import SILENT, Progress
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.events import Scores, threshold_for_rate
from lap_core.semantics.scoring import METHOD_VERSION, Calibration, PromptScorer
from lap_core.timeline import Spans, Timeline
from lap_core.workspace import Workspace
from lap_core.workspace.derived import fingerprint, recall, remember
from lap_core.workspace.tables import Dataset, Json, Stream, Video
from lap_core.workspace.timelines import load_index, load_stream
from lap_core.workspace.videos import list_videos


def encoder_of(
    video: Video,
    name: str | None = None,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> ImageTextEncoder:
    """The encoder that embedded a video's pictures. `name` says where else to find that model."""
    stream = video.streams["visual"]
    # A workspace made online must open offline, where LAP_ENCODER names a copy of its model.
    copy = os.environ.get("LAP_ENCODER", "")
    if name is None and copy and Path(copy).is_dir():
        encoder = open_encoder(copy, compute, progress)
        if encoder.checkpoint.revision == stream["revision"]:
            return encoder
    encoder = open_encoder(name or stream["model"], compute, progress)
    if encoder.checkpoint.revision != stream["revision"]:
        raise LapError(
            f"Dataset '{video.dataset.name}' was embedded by {stream['model']} (weights "
            f"{stream['revision']}), but this is {encoder.checkpoint.name} (weights "
            f"{encoder.checkpoint.revision}). Use that model, or add the footage as a new dataset."
        )
    return encoder


def prompt_scorer(
    encoder: ImageTextEncoder, dictionary: Dictionary, progress: Progress = SILENT
) -> PromptScorer:
    known = _scorers_of(encoder)
    if dictionary not in known:
        if len(known) >= 16:
            known.clear()
        scorer = PromptScorer.embed(
            dictionary, lambda texts: encoder.embed_sentences(texts, progress)
        )
        return known.setdefault(dictionary, scorer)
    return known[dictionary]


@lru_cache(maxsize=4)
def _scorers_of(encoder: ImageTextEncoder) -> dict[Dictionary, PromptScorer]:
    return {}


def scorer_for(
    workspace: Workspace, video: Video, dictionary: Dictionary, progress: Progress = SILENT
) -> PromptScorer:
    """The scorer for a video's dataset, with the dataset's calibration if it has one."""
    scorer = prompt_scorer(encoder_of(video, progress=progress), dictionary, progress)
    dataset = video.dataset
    if dataset.calibration is None:
        return scorer
    subject, inputs = f"calibration/{dataset.id}", scoring_inputs(dataset, dictionary)
    if not (fitted := recall(workspace, {subject: inputs}).get(subject)):
        fitted = asdict(_fit(workspace, dataset.name, dataset.calibration, scorer))
        remember(workspace, {subject: (inputs, fitted)})
    return replace(scorer, calibration=Calibration(**fitted))


def scoring_inputs(dataset: Dataset, dictionary: Dictionary) -> str:
    """Changes whenever the scores of unchanged footage would."""
    return fingerprint(METHOD_VERSION, dictionary.version, dataset.calibration)


def score_streams(
    scorer: PromptScorer, root: Path, streams: Mapping[str, Stream], clock: Spans
) -> Scores:
    visual = load_stream(root, streams["visual"], clock)
    return scorer.score(visual, load_agitation(root, streams, clock))


def load_agitation(root: Path, streams: Mapping[str, Stream], clock: Spans) -> Timeline:
    motion = load_stream(root, streams["motion"], clock)
    rates = motion.spans.lengths / np.diff(motion.spans.seconds)
    return Timeline(motion.spans, motion.values[:, 0] * rates)  # from per frame to per second


def _fit(workspace: Workspace, dataset: str, settings: Json, scorer: PromptScorer) -> Calibration:
    """Fitted anew for each dictionary, which keeps prompts live."""
    chosen = set(settings["videos"])
    videos: Sequence[Video] = [v for v in list_videos(workspace, dataset) if v.id in chosen]
    root = workspace.root
    clocks = [load_index(root, video.content_key).clock.snippets() for video in videos]
    pairs = list(zip(videos, clocks, strict=True))
    offsets = scorer.prompt_offsets(load_stream(root, v.streams["visual"], c) for v, c in pairs)
    adjusted = replace(scorer, calibration=Calibration(prompt_offsets=offsets))
    normal = (
        score_streams(adjusted, root, video.streams, clock).timeline for video, clock in pairs
    )
    threshold = threshold_for_rate(normal, settings["false_alarms_per_hour"])
    return Calibration(f"{dataset}-{fingerprint(settings)[:6]}", threshold, offsets)
