"""Judges prompts, suggests new ones, previews an edit. Test videos judge and suggest nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lap_core.datasets.annotation import NORMAL, TEST
from lap_core.encoders.vectors import unit
from lap_core.evaluation.ranking import Ranking
from lap_core.library.ranking import Summary
from lap_core.scoring.factory import open_scorer, score_as_ranked
from lap_core.scoring.live_prompts import LivePrompts
from lap_core.scoring.model_streams import sample_rows
from lap_core.scoring.runs import ScoredVideo, score_videos
from lap_core.semantics.dictionary import MAX_SENTENCE_CHARACTERS, Dictionary, Prompt
from lap_core.timeline import Array
from lap_core.workspace import Workspace
from lap_core.workspace.models import list_models
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines

_MATCH = 0.5  # of Ψ
_DUPLICATE_COSINE = {"visual": 0.93, "text": 0.8}
_RARE_SHARE, _COMMON_SHARE, _USEFUL_AUC = 0.05, 0.2, 0.6
_CAPTIONS_PER_VIDEO, _CANDIDATES, _SAME_COSINE = 16, 4_000, 0.7


class Verdict(StrEnum):
    USEFUL = "useful"
    NEVER_MATCHES = "never matches"
    FIRES_ON_NORMAL = "fires on normal footage"


@dataclass(frozen=True)
class Health:
    prompt: Prompt
    wins: float  # its share of the rows that match any prompt
    auc: float | None  # how well its best match tells abnormal videos from normal ones
    on_normal: float | None  # the share of normal videos in which it matches
    duplicates: list[str]
    verdict: Verdict


@dataclass(frozen=True)
class Suggestion:
    text: str
    video: Video  # where it was seen
    frame: int
    start_s: float
    videos: int  # abnormal videos with a caption like it


@dataclass(frozen=True)
class Move:
    video: Video
    time_s: float  # of the new peak
    old_rank: int  # from 1
    new_rank: int
    old_score: float
    new_score: float


def prompt_health(
    workspace: Workspace, videos: Sequence[Video], dictionary: Dictionary
) -> list[Health]:
    """Judge each prompt on one dataset's training and unlabelled videos, if it has any."""
    prompts, scored = _outside_test(workspace, videos, dictionary)
    if not (videos := [each.video for each in scored]):
        return []
    wins, rows = np.zeros(len(dictionary.prompts)), []
    naming: set[str] = set()
    for each in scored:
        psi = prompts.psi(each.video, str(prompts.stream_of(each.video))).values.astype(np.float32)
        wins += np.bincount(psi.argmax(axis=1), psi.max(axis=1) > _MATCH, len(wins))
        # Motion can raise an event that no prompt matches well, and a prompt still names it.
        naming |= {event.prompt for event in each.scores.events(each.threshold)}
        rows.append(psi.max(axis=0))
    peaks = np.stack(rows)  # (videos, P)
    labelled = np.array([video.label is not None for video in videos])
    normal = np.array([video.is_normal for video in videos])
    stream = str(prompts.stream_of(videos[0]))
    vectors = prompts.matcher(videos[0], stream).prompt_vectors
    alike = vectors @ vectors.T - np.eye(len(vectors)) > _DUPLICATE_COSINE[stream]
    report = []
    for column, prompt in enumerate(dictionary.prompts):
        best = peaks[:, column]
        ones = np.ones(labelled.sum(), int)
        auc = Ranking(best[labelled], ~normal[labelled], ones, ones).counts().auc()
        on_normal, on_abnormal = (
            float((best[kind] > _MATCH).mean()) if kind.any() else None
            for kind in (normal, labelled & ~normal)
        )
        if best.max() <= _MATCH and prompt.text not in naming:
            verdict = Verdict.NEVER_MATCHES
        elif _is_noisy(on_normal or 0, on_abnormal or 0, auc or 0):
            verdict = Verdict.FIRES_ON_NORMAL
        else:
            verdict = Verdict.USEFUL
        duplicates = [dictionary.prompts[other].text for other in np.flatnonzero(alike[column])]
        share = float(wins[column] / max(wins.sum(), 1))
        report.append(Health(prompt, share, auc, on_normal, duplicates, verdict))
    return report


def suggest_prompts(
    workspace: Workspace, videos: Sequence[Video], dictionary: Dictionary, limit: int = 8
) -> list[Suggestion]:
    """Captions that no prompt covers, that abnormal videos share, and that normal ones lack."""
    captioned = [v for v in videos if v.captions and v.label and not v.has_imported("text")]
    prompts, scored = _outside_test(workspace, captioned, dictionary, "text")
    captioned = [each.video for each in scored]
    abnormal = [video for video in captioned if video.label != NORMAL]
    sources, rows = [], []
    for video in abnormal[:: _stride(len(abnormal), _CANDIDATES // _CAPTIONS_PER_VIDEO)]:
        timelines = Timelines(workspace.root, video)
        captions, embeddings = timelines.captions, timelines.stream("text").values
        assert captions
        uncovered = np.flatnonzero(prompts.psi(video, "text").values.max(axis=1) <= _MATCH)
        for row in uncovered[:: _stride(len(uncovered), _CAPTIONS_PER_VIDEO)]:
            text, spans = " ".join(captions.values[row].split()), captions.spans
            if 0 < len(text) <= MAX_SENTENCE_CHARACTERS:
                sources.append((text, video, int(spans.frames[row]), float(spans.seconds[row])))
                rows.append(embeddings[row])
    if not rows:
        return []
    vectors = unit(np.stack(rows))
    alike = vectors @ vectors.T > _SAME_COSINE
    owners = np.array([video.id for _, video, *_ in sources])
    support = np.array([len(set(owners[each])) for each in alike])
    normal = [video for video in captioned if video.is_normal]
    on_normal = _rows_like(workspace, normal, vectors)
    is_telling = support / len(abnormal) > 2 * on_normal / max(len(normal), 1)
    worth = is_telling * support / (1 + on_normal) ** 2
    suggestions: list[Suggestion] = []
    while len(suggestions) < limit and worth[best := int(worth.argmax())] > 0:
        suggestions.append(Suggestion(*sources[best], int(support[best])))
        worth[alike[best]] = 0
    return suggestions


def ranking_moves(
    workspace: Workspace, ranked: Sequence[Summary], edited: Dictionary
) -> list[Move]:
    """Every video's place now and under another dictionary, the largest change of score first."""
    ranked = [each for each in ranked if each.peak]
    one_class = {model.id for model in list_models(workspace) if model.is_one_class}
    prompted = [each.video for each in ranked if each.video.dataset.model_id not in one_class]
    peaks = {each.video.id: (each.score, each.peak_s) for each in ranked}
    for each in score_as_ranked(workspace, prompted, edited):
        if isinstance(each, ScoredVideo):
            timeline = each.scores.timeline
            peaks[each.video.id] = (
                each.peak,
                float(timeline.spans.seconds[timeline.values.argmax()]),
            )
    new_ranks = {n: rank for rank, n in enumerate(sorted(peaks, key=lambda n: -peaks[n][0]), 1)}
    moves = [
        Move(old.video, peaks[n][1], rank, new_ranks[n], old.score, peaks[n][0])
        for rank, old in enumerate(ranked, 1)
        for n in [old.video.id]
    ]
    return sorted(moves, key=lambda move: -abs(move.new_score - move.old_score))


def _is_noisy(on_normal: float, on_abnormal: float, auc: float) -> bool:
    is_backwards = on_normal >= max(on_abnormal, _RARE_SHARE)
    return is_backwards or (on_normal >= _COMMON_SHARE and auc < _USEFUL_AUC)


def _outside_test(
    workspace: Workspace, videos: Sequence[Video], dictionary: Dictionary, stream: str | None = None
) -> tuple[LivePrompts, list[ScoredVideo]]:
    if not videos:
        return LivePrompts(workspace.root, dictionary), []
    scorer = open_scorer(workspace, videos[0].dataset, dictionary, psi_stream=stream)
    outcomes = score_videos(scorer, [video for video in videos if video.split != TEST])
    return scorer.prompts, [each for each in outcomes if isinstance(each, ScoredVideo)]


def _stride(count: int, limit: int) -> int:
    """The step that takes at most `limit` of `count` items."""
    return max(1, math.ceil(count / limit))


def _rows_like(workspace: Workspace, videos: Sequence[Video], vectors: Array) -> Array:
    """Per vector, how many of a sample of these videos' captions say the same."""
    if not videos:
        return np.zeros(len(vectors))
    sample = unit(sample_rows(workspace.root, videos, "text", _CANDIDATES))
    return np.asarray((vectors @ sample.T > _SAME_COSINE).sum(axis=1))
