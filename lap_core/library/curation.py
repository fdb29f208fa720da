"""Judges prompts, suggests new ones, previews an edit. Test videos judge and suggest nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lap_core.datasets.annotation import NORMAL, TEST
from lap_core.encoders.vectors import unit
from lap_core.evaluation.ranking import Ranking
from lap_core.failures import where_possible
from lap_core.scoring.factory import open_scorer
from lap_core.scoring.many import ScoredVideo
from lap_core.scoring.model_streams import sample_rows
from lap_core.scoring.scorer import Scorer
from lap_core.semantics.dictionary import MAX_SENTENCE_CHARACTERS, Dictionary, Prompt
from lap_core.timeline import Array
from lap_core.workspace import Workspace
from lap_core.workspace.tables import Video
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
    """From one dataset's training and unlabelled videos; empty if it has none to match against."""
    scorer, videos = _outside_test(workspace, videos, dictionary)
    if not videos:
        return []
    wins, rows = np.zeros(len(dictionary.prompts)), []
    naming: set[str] = set()
    for video in videos:
        psi = scorer.psi(video, str(scorer.psi_stream(video))).values.astype(np.float32)
        wins += np.bincount(psi.argmax(axis=1), psi.max(axis=1) > _MATCH, len(wins))
        # Motion can raise an event that no prompt matches well, and a prompt still names it.
        naming |= {
            event.prompt for event in scorer.score(video).events(scorer.threshold_for(video))
        }
        rows.append(psi.max(axis=0))
    peaks = np.stack(rows)  # (videos, P)
    labelled = np.array([video.label is not None for video in videos])
    normal = np.array([video.is_normal for video in videos])
    stream = str(scorer.psi_stream(videos[0]))
    vectors = scorer.prompts_for(videos[0], stream).prompt_vectors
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
    captioned = [
        v for v in videos if v.captions and v.label and "rows" not in v.streams.get("text", {})
    ]
    scorer, captioned = _outside_test(workspace, captioned, dictionary, "text")
    abnormal = [video for video in captioned if video.label != NORMAL]
    sources, rows = [], []
    for video in abnormal[:: _stride(len(abnormal), _CANDIDATES // _CAPTIONS_PER_VIDEO)]:
        timelines = Timelines(workspace.root, video)
        captions, embeddings = timelines.captions, timelines.stream("text").values
        assert captions
        uncovered = np.flatnonzero(scorer.psi(video, "text").values.max(axis=1) <= _MATCH)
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


def ranking_moves(before: Sequence[ScoredVideo], after: Sequence[ScoredVideo]) -> list[Move]:
    """Every video's place under two dictionaries, the largest change of score first."""

    def ranked(scored: Sequence[ScoredVideo]) -> dict[int, tuple[int, ScoredVideo]]:
        worst_first = sorted(scored, key=lambda each: -each.peak)
        return {each.video.id: (rank, each) for rank, each in enumerate(worst_first, 1)}

    earlier, moves = ranked(before), []
    for video_id, (new_rank, new) in ranked(after).items():
        if video_id not in earlier:
            continue
        (old_rank, old), timeline = earlier[video_id], new.scores.timeline
        time_s = float(timeline.spans.seconds[timeline.values.argmax()])
        moves.append(Move(new.video, time_s, old_rank, new_rank, old.peak, new.peak))
    return sorted(moves, key=lambda move: -abs(move.new_score - move.old_score))


def _is_noisy(on_normal: float, on_abnormal: float, auc: float) -> bool:
    is_backwards = on_normal >= max(on_abnormal, _RARE_SHARE)
    return is_backwards or (on_normal >= _COMMON_SHARE and auc < _USEFUL_AUC)


def _outside_test(
    workspace: Workspace, videos: Sequence[Video], dictionary: Dictionary, stream: str | None = None
) -> tuple[Scorer, list[Video]]:
    if not videos:
        return Scorer(workspace.root, dictionary), []
    scorer = open_scorer(workspace, videos[0].dataset, dictionary, psi_stream=stream)
    usable = [video for video in videos if video.split != TEST and scorer.psi_stream(video)]
    scorer.prepare(usable)
    return scorer, [video for video, _ in where_possible(usable, scorer.score)]


def _stride(count: int, limit: int) -> int:
    """The step that takes at most `limit` of `count` items."""
    return max(1, math.ceil(count / limit))


def _rows_like(workspace: Workspace, videos: Sequence[Video], vectors: Array) -> Array:
    """Per vector, how many of a sample of these videos' captions say the same."""
    if not videos:
        return np.zeros(len(vectors))
    sample = unit(sample_rows(workspace.root, videos, "text", _CANDIDATES))
    return np.asarray((vectors @ sample.T > _SAME_COSINE).sum(axis=1))
