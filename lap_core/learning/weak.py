"""Fits a weakly supervised model to videos that are labelled as a whole, and to marks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lap_core.anticipation import foresight
from lap_core.detection.examples import Example
from lap_core.detection.model import Card, Detector, profile
from lap_core.detection.plugins import plugin_versions
from lap_core.detection.recipe import Recipe
from lap_core.detection.training import fit
from lap_core.encoders.compute import Compute
from lap_core.errors import LapError
from lap_core.ingest.array_store import Sampling
from lap_core.ingest.resampling import common_sampling, resampled
from lap_core.ingest.streams import psi_streams, stream_names, with_text
from lap_core.learning.teaching import data_version, footage_hashes, video_label
from lap_core.progress import SILENT, Progress
from lap_core.scoring.calibration import enough_of
from lap_core.scoring.factory import scorer_of, threshold_on
from lap_core.scoring.live_prompts import LivePrompts
from lap_core.scoring.model_streams import (
    NORMAL_SAMPLE_ROWS,
    describe,
    sample_rows,
    sampling_needed,
)
from lap_core.scoring.runs import timelines_of
from lap_core.semantics.dictionary import Dictionary
from lap_core.timeline import Array
from lap_core.workspace.records import FOOTAGE_STREAMS, Video
from lap_core.workspace.timelines import Timelines

_FORECAST_VIDEOS = 64
_KINDS = {False: "normal", True: "abnormal", None: "marked"}


def fit_detector(
    root: Path,
    dataset: str,
    videos: Sequence[Video],
    recipe: Recipe,
    dictionary: Dictionary,
    seed: int,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> Detector:
    _check_labels(root, dataset, videos)
    if sampling := sampling_for(root, dataset, videos, recipe):
        videos = resampled(root, videos, sampling, progress)
    names, psi_stream = _choose_streams(dataset, videos, recipe)
    device = (compute or Compute()).resolve_device()
    if uses_captions := "text" in (*names, psi_stream):
        videos = with_text(root, videos, videos[0].dataset.sentence_encoder, progress)
    normal = [video for video in videos if video_label(video) is False]

    references = {f"profile.{n}": profile(sample_rows(root, videos, n, 2048)) for n in names}
    blended = [psi_stream] if psi_stream and recipe.prompt_weight != 0 else []
    calibration: dict[str | None, dict[str, Array]] = {}
    if psi_stream and normal and not recipe.is_paper:
        references["normal"] = sample_rows(root, normal, psi_stream, NORMAL_SAMPLE_ROWS)
        calibration = {None: {psi_stream: references["normal"]}}
    encoder = videos[0].dataset.sentence_encoder
    prompts = LivePrompts(root, dictionary, calibration, encoder, psi_stream or "", progress)
    matched = psi_stream if recipe.mpl or recipe.pal else None
    examples = [_example(Timelines(root, v), names, matched, prompts, recipe) for v in videos]
    network, curves = fit(
        examples,
        recipe,
        seed=seed,
        prompt_count=len(dictionary.prompts),
        device=device,
        progress=progress,
    )
    matches = timelines_of(scorer_of(prompts, None), normal if blended else [], videos)
    card = Card(
        recipe=recipe,
        seed=seed,
        streams={name: describe(root, videos[0], name) for name in names},
        blended={name: describe(root, videos[0], name) for name in blended},
        threshold=0,
        normal_match=max((each.values.max() for each in matches), default=0),
        dataset=dataset,
        data_version=data_version(videos, with_captions=uses_captions),
        videos=Counter(_KINDS[video_label(video)] for video in videos),
        dictionary=dictionary.name,
        dictionary_version=dictionary.version,
        plugin_versions=plugin_versions(recipe.plugins),
        curves=curves,
        trained_on=footage_hashes(videos),
    )
    detector = Detector(card, network, references)
    scores = timelines_of(scorer_of(prompts, detector), enough_of(normal), videos)
    threshold = threshold_on(scores, recipe.false_alarms_per_hour)
    return replace(detector, card=card.model_copy(update={"threshold": threshold}))


def with_forecast(root: Path, detector: Detector, videos: Sequence[Video]) -> Detector:
    """Teach a detector to forecast its own score.

    It learns from abnormal videos first, since only they show what leads up to an event.
    """
    names = list(detector.card.streams)
    abnormal = [video for video in videos if video_label(video) is not False]
    chosen = abnormal if len(abnormal) >= _FORECAST_VIDEOS else videos
    chosen = chosen[:: -(-len(chosen) // _FORECAST_VIDEOS)]
    if sampling := sampling_needed(detector.card.streams):
        chosen = resampled(root, chosen, sampling)
    if "text" in names:
        chosen = with_text(root, chosen, chosen[0].dataset.sentence_encoder)
    timelines = [Timelines(root, video) for video in chosen]
    learned = foresight.learn(detector, [{n: each.stream(n) for n in names} for each in timelines])
    return replace(detector, references=detector.references | learned)


def sampling_for(
    root: Path, dataset: str, videos: Sequence[Video], recipe: Recipe
) -> Sampling | None:
    """How a recipe reads these videos' footage; None if it uses only other streams."""
    names, psi_stream = _choose_streams(dataset, videos, recipe)
    if not {*names, psi_stream} & set(FOOTAGE_STREAMS):
        return None
    return Sampling.SNIPPETS if recipe.is_paper else common_sampling(root, videos)


def usual_streams(recipe: Recipe, available: set[str]) -> list[str]:
    # Captions did not help the default head; they reach its score through the prompts instead.
    unwanted = {"text"} if not recipe.synthesis else set()
    if recipe.is_paper:
        unwanted |= {"motion", "whole_frame"}
    elif {"whole_frame", "motion"} <= available:  # close-ups help the prompts, and hinder a head
        unwanted |= {"visual"}
    return sorted(available - unwanted or available)


def _listed(streams: set[str]) -> str:
    return ", ".join(f"'{name}'" for name in sorted(streams)) or "no stream"


def _check_labels(root: Path, dataset: str, videos: Sequence[Video]) -> None:
    """Marks alone are enough, if there are some of each kind."""
    taught: set[object] = {video_label(video) for video in videos}
    for marks in filter(None, (Timelines(root, video).marks() for video in videos)):
        taught.update(marks.values.tolist())
    for kind, label, action in (("normal", False, "dismiss"), ("abnormal", True, "confirm")):
        if label not in taught:
            raise LapError(
                f"Dataset '{dataset}' has no {kind} training video, and training needs both kinds. "
                f"Label a video {kind} and put it in the train split, or {action} an event."
                + (" To learn from normal footage alone, use the recipe 'one-class'." * label)
            )


def _choose_streams(
    dataset: str, videos: Sequence[Video], recipe: Recipe
) -> tuple[list[str], str | None]:
    """The head's inputs with `text` last, and the stream that prompts are matched against."""
    shared = set.intersection(*map(stream_names, videos))
    names = set(recipe.streams or usual_streams(recipe, shared))
    if not names or names - shared:
        wanted = names - shared or stream_names(videos[0])
        lacking = next((video for video in videos if wanted - stream_names(video)), videos[0])
        raise LapError(
            f"The training videos of '{dataset}' share {_listed(shared)}: '{lacking.name}' lacks "
            f"{_listed(wanted - stream_names(lacking)) if wanted else 'features'}. Add them, take "
            "it out of the train split, or choose with --set streams=NAME,NAME."
        )
    uses_prompts = recipe.mpl or recipe.pal
    matchable = [n for n in psi_streams(videos[0]) if all(n in psi_streams(v) for v in videos)]
    if recipe.is_paper:
        matchable = [name for name in matchable if name == "text"]
        if (recipe.synthesis and "text" not in shared) or (uses_prompts and not matchable):
            raise LapError(
                f"The recipe 'paper' needs captions for every training video, and '{dataset}' "
                f"lacks them. Run `lap caption --dataset {dataset}`, use the recipe 'default', or "
                "set synthesis=false, mpl=false and pal=false."
            )
    elif uses_prompts and not matchable:
        raise LapError(f"MPL and PAL need footage or captions, and '{dataset}' has only features.")
    return sorted(names, key=lambda name: (name == "text", name)), next(iter(matchable), None)


def _example(
    timelines: Timelines,
    names: list[str],
    psi_stream: str | None,
    prompts: LivePrompts,
    recipe: Recipe,
) -> Example:
    video, vector = timelines.video, None
    if psi_stream:
        vector, _ = prompts.matcher(video, psi_stream).best_matches(
            timelines.stream(psi_stream), calibrated=not recipe.is_paper
        )
    streams = {name: timelines.stream(name) for name in names}
    return Example(streams, video_label(video), vector, timelines.marks())
