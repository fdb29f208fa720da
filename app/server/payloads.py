"""Packs the arrays that the viewer draws into responses; `scripts/review.js` unpacks them."""

import json
from dataclasses import asdict

import numpy as np

from lap_core.datasets.annotation import ABNORMAL, anomaly_label, categories
from lap_core.encoders.vectors import as_float
from lap_core.errors import LapError, NotReadyError
from lap_core.learning.pseudo_labelled_frames import gets_pseudo_labels
from lap_core.library import playback
from lap_core.library.catalogue import Json, Video, Workspace, list_models, source_of
from lap_core.library.explanation import explain, forecast_of, scores_by
from lap_core.library.marking import suggested_labels
from lap_core.media.playback import frames_per_fragment
from lap_core.semantics.events import Event
from lap_core.timeline import HORIZONS_S, Array, Spans

_MAX_PSI_CELLS = 16_000_000
_SAME_TIME_S = 1e-6
_NO_MODEL = "Dictionary alone"


def review_payload(workspace: Workspace, video: Video, psi_stream: str | None) -> bytes:
    found = explain(workspace, video, psi_stream)
    scores = found.scores.timeline
    layers = [each for each in (scores, found.psi, found.motion, found.captions) if each]
    # One set of spans serves every row: it is cut wherever any of them changes.
    is_edge = np.zeros(video.frames + 1, bool)
    for each in layers:
        is_edge[each.spans.frames] = True
    edges = np.flatnonzero(is_edge)
    spans = Spans(edges, found.clock.time_of(edges))
    steps = scores.spans.index_of(edges[:-1])
    about: Json = {
        "contentKey": video.content_key,
        "startTime": video.start_time,
        "threshold": found.threshold,
        "events": [_event(event) for event in found.events],
        "peak": _event(found.scores.peak()),
        "scoredBy": found.scorer.model_name or _NO_MODEL,
        "skimmed": video.skimmed,
        "notices": found.scorer.notices([video]),
        "horizons": HORIZONS_S if found.scorer.can_foresee(video) else [],
        "rivals": _rivals(workspace, video),
        "getsPseudoLabels": gets_pseudo_labels(video),
        "firstLabel": next(iter(categories(video.label)), ABNORMAL),
        "suggestedLabels": suggested_labels(workspace, video),
        "prompts": [],
        "captions": None,
        **_playback(workspace, video),
    }
    arrays: dict[str, Array] = {
        **_clock(found.clock),
        "edges": spans.frames.astype(np.int32),
        "scores": scores.values[steps].astype(np.float32),
    }
    if regions := found.regions:
        arrays["boxes"] = _as_bytes(np.nan_to_num(regions.values).clip(0, 1))[steps]
    if found.scorer.has_own_reasons:
        about["reasons"] = [prompt.text for prompt in found.scores.prompts]
        arrays["reasonNumbers"] = found.scores.best_prompt[steps].astype(np.uint8)
    elif found.motion:  # a part of the prompts' score
        arrays["motion"] = _as_bytes(found.motion.align(spans).values)
    if found.psi:
        psi = np.ascontiguousarray(_as_bytes(as_float(found.psi.values)).T)
        highest = psi.max(axis=1).astype(int)
        rows = np.argsort(-highest, kind="stable")[: max(30, _MAX_PSI_CELLS // len(spans))]
        about["prompts"] = [asdict(found.scorer.prompts.dictionary.prompts[row]) for row in rows]
        arrays["psi"] = psi[rows].take(found.psi.spans.index_of(edges[:-1]), axis=1)
    if found.captions:
        about["captions"] = found.captions.values.tolist()
        arrays["captionEdges"] = found.captions.spans.frames.astype(np.int32)
    return _pack(about, arrays)


def rival_payload(workspace: Workspace, video: Video, model_id: int | None) -> bytes:
    """A second score curve, or the reason why this model cannot score this video."""
    try:
        scored = scores_by(workspace, video, model_id)
    except LapError as error:
        return _pack({"problem": str(error), "needsJob": isinstance(error, NotReadyError)}, {})
    scores, threshold = scored.scores.timeline, scored.threshold
    edges, values = scores.spans.frames.astype(np.int32), scores.values.astype(np.float32)
    return _pack({"threshold": threshold}, {"edges": edges, "scores": values})


def forecast_payload(workspace: Workspace, video: Video) -> bytes:
    """One curve for each horizon, or the reason why there is none."""
    try:
        ahead = forecast_of(workspace, video)
    except LapError as error:
        return _pack({"problem": str(error)}, {})
    edges, values = ahead.spans.frames.astype(np.int32), ahead.values.T.astype(np.float32)
    return _pack({}, {"edges": edges, "curves": values})


def _clock(clock: Spans) -> dict[str, Array]:
    """At a steady frame rate, the two ends say it all."""
    steady = clock.cut_at([])
    if np.abs(steady.time_of(clock.frames) - clock.seconds).max() < _SAME_TIME_S:
        clock = steady
    return {"clockFrames": clock.frames.astype(np.int32), "clockSeconds": clock.seconds}


def _rivals(workspace: Workspace, video: Video) -> list[Json]:
    in_use = video.dataset.model_id
    models = (model for model in list_models(workspace) if model.id != in_use)
    rivals = [{"path": f"rival/{model.id}", "name": model.name} for model in models]
    return [{"path": "rival", "name": _NO_MODEL}, *rivals] if in_use else rivals


def _event(event: Event) -> Json:
    return {**asdict(event), "label": anomaly_label(event.category), "categories": event.categories}


def _playback(workspace: Workspace, video: Video) -> Json:
    about: Json = {"unplayable": None, "sheet": None}
    try:
        source_of(workspace.root, video)
    except LapError as error:
        about["unplayable"] = str(error)
    if video.source:
        index = playback.frame_index(workspace, video)
        about["playsAsStored"] = index.info.media_type is not None
        about["fragmentFrames"] = frames_per_fragment(index)
        about["sheet"] = asdict(playback.sheet_layout(workspace, video))
    return about


def _as_bytes(fractions: Array) -> Array:
    return np.asarray((fractions * 255).round(), np.uint8)


def _pack(about: Json, arrays: dict[str, Array]) -> bytes:
    """The header's length, the JSON header, and the arrays; each padded to eight bytes."""

    def padded(data: bytes) -> bytes:
        return data + b" " * (-len(data) % 8)

    layout = [[name, array.dtype.name, array.size] for name, array in arrays.items()]
    header = padded(json.dumps({**about, "arrays": layout}).encode())
    parts = (padded(array.tobytes()) for array in arrays.values())
    return b"".join([len(header).to_bytes(8, "little"), header, *parts])
