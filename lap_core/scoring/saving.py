"""Writes videos' scores into the catalogue, with the events that are cut from them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import batched
from types import SimpleNamespace

import numpy as np
from sqlalchemy import bindparam, delete, insert, or_, select, update
from sqlalchemy.orm import Session

from lap_core.evaluation.alarms import MERGED_GAP_S
from lap_core.scoring.event_rows import event_rows
from lap_core.scoring.runs import Outcome, ScoredVideo, Unscored
from lap_core.workspace import Workspace
from lap_core.workspace.events import OWN_LEVEL, pieces_of, said_of, touching
from lap_core.workspace.records import Json, Video
from lap_core.workspace.summaries import packed, unpacked
from lap_core.workspace.tables import DerivedRow, EventRow, SummaryRow, VideoRow
from lap_core.workspace.videos import read_by_id, read_marks

_SPARKLINE_POINTS = 48
_IDS_PER_QUERY = 2_000
_LEVELS, _LEVELS_KEPT = "events at other thresholds", 4


@contextmanager
def reading_events(workspace: Workspace, threshold: float | None) -> Iterator[Session]:
    """Open a view in which the events at this threshold are stored, or with None the usual ones.

    New scores discard the events at other thresholds, and may arrive at any moment.
    """
    while True:
        with workspace.read() as session:
            if threshold is None or threshold in _levels(session):
                yield session
                return
        _write_events_at(workspace, threshold)


def _write_events_at(workspace: Workspace, threshold: float) -> None:
    """Cut the stored scores into events at another threshold."""
    with workspace.write(is_derived=True) as session:
        earlier = [level for level in _levels(session) if level != threshold]
        _keep_levels(session, levels := earlier[1 - _LEVELS_KEPT :])
        can_matter = or_(SummaryRow.peak_score > threshold, VideoRow.duration_s < MERGED_GAP_S)
        ids = session.scalars(select(VideoRow.id).join(SummaryRow).where(can_matter)).all()
        scored = _stored(session, read_by_id(session, ids))
        _insert_events(session, list(event_rows(scored, threshold)), scored, threshold, "", {})
        session.add(DerivedRow(subject=_LEVELS, inputs="", value={"levels": [*levels, threshold]}))


def save_scores(
    session: Session,
    outcomes: Sequence[Outcome],
    version: str,
    editions: Mapping[int, int],
    run_of: Mapping[int, Sequence[Video]],
) -> None:
    """Write these videos' summaries and events.

    A video that has changed or gone since it was read is left out; its turn comes again.
    """
    query = select(SummaryRow.video_id, SummaryRow.edition, SummaryRow.version, SummaryRow.problem)
    ids = [each.video.id for each in outcomes]
    stored = {r.video_id: r for r in session.execute(query.where(SummaryRow.video_id.in_(ids)))}

    def is_news(each: Outcome) -> bool:
        if not (row := stored.get(each.video.id)) or row.edition != editions.get(each.video.id):
            return False
        is_known_problem = isinstance(each, Unscored) and row.problem == each.reason
        return not (is_known_problem and row.version == version)

    if not (outcomes := list(filter(is_news, outcomes))):
        return
    beside = _stored(session, _sharing_events(session, outcomes, run_of))
    scored = [each for each in outcomes if isinstance(each, ScoredVideo)]
    rewritten = [each.video.id for each in (*outcomes, *beside)]
    gone = delete(EventRow).where(EventRow.level == OWN_LEVEL, touching(rewritten))
    found = session.connection().execute(
        gone.returning(EventRow.video_id, EventRow.start_frame, EventRow.id)
    )
    ids_by_start = {(video_id, frame): event_id for video_id, frame, event_id in found}
    events = list(event_rows([*scored, *beside]))
    _insert_events(session, events, [*scored, *beside], OWN_LEVEL, version, ids_by_start)
    _keep_levels(session, [])
    summaries = [{"of": each.video.id, "version": version, **_summary(each)} for each in outcomes]
    rewrite = update(SummaryRow).where(SummaryRow.video_id == bindparam("of"))
    session.connection().execute(rewrite, summaries)


def stored_scores(workspace: Workspace, videos: Sequence[Video]) -> list[ScoredVideo]:
    """The scores of those of these videos that have any, in the order given."""
    with workspace.read() as session:
        found = {each.video.id: each for each in _stored(session, {v.id: v for v in videos})}
    return [found[video.id] for video in videos if video.id in found]


def _sharing_events(
    session: Session, outcomes: Sequence[Outcome], run_of: Mapping[int, Sequence[Video]]
) -> dict[int, Video]:
    """The videos beside these that an event could run on into, as far as their scores stay high."""
    changed = {each.video.id for each in outcomes}
    runs = {id(run): run for n in changed if len(run := run_of[n]) > 1}.values()
    is_high = select(SummaryRow.peak_score > SummaryRow.threshold)
    beside = {}
    for run in runs:
        for videos in (run, run[::-1]):
            is_open = False
            for video in videos:
                if is_open and video.id not in changed:
                    beside[video.id] = video
                    is_brief = video.duration_s < MERGED_GAP_S
                    is_open = is_brief or bool(session.scalar(is_high.filter_by(video_id=video.id)))
                else:
                    is_open = video.id in changed
    return beside


def _stored(session: Session, videos: Mapping[int, Video]) -> list[ScoredVideo]:
    """The scores that these videos have in the catalogue, if they have any."""
    query = select(SummaryRow.video_id, SummaryRow.threshold, SummaryRow.rows, SummaryRow.reasons)
    scored = []
    for ids in batched(videos, _IDS_PER_QUERY, strict=False):
        for row in session.execute(query.where(SummaryRow.video_id.in_(ids))):
            if row.rows:
                scores, regions = unpacked(row)
                scored.append(ScoredVideo(videos[row.video_id], scores, row.threshold, regions))
    return scored


def _insert_events(
    session: Session,
    events: Sequence[Json],
    scored: Sequence[ScoredVideo],
    level: float,
    version: str,
    ids_by_start: Mapping[tuple[int, int], int],
) -> None:
    """An event that starts where an earlier one did keeps its id."""
    if not events:
        return
    frames = {each.video.id: each.video.frames for each in scored}
    marks = read_marks(session, VideoRow.dataset_id.in_({each["dataset_id"] for each in events}))
    for event in events:
        pieces = pieces_of(SimpleNamespace(**event), frames[event["video_id"]])
        state, note = said_of(pieces, (event["peak_video_id"], event["peak_at_frame"]), marks)
        event_id = ids_by_start.get((event["video_id"], event["start_frame"]))
        event.update(id=event_id, level=level, version=version, state=state, note=note)
    session.connection().execute(insert(EventRow), events)


def _summary(outcome: Outcome) -> Json:
    if isinstance(outcome, Unscored):
        nothing = ("threshold", "peak_score", "peak", "event_count", "sparkline", "reasons", "rows")
        return {"problem": outcome.reason, "is_fault": outcome.is_fault, **dict.fromkeys(nothing)}
    scores, spans = outcome.scores, outcome.scores.timeline.spans
    events = scores.events(outcome.threshold) if outcome.peak > outcome.threshold else []
    peak = max(events, key=lambda event: event.score, default=None) or scores.peak()
    # Each point keeps its stretch's maximum, so that a brief event survives the shrinking.
    firsts = spans.index_of(np.arange(_SPARKLINE_POINTS) * spans.frame_count // _SPARKLINE_POINTS)
    sparkline = np.maximum.reduceat(scores.timeline.values, firsts)
    return {
        "problem": None,
        "is_fault": None,
        "threshold": outcome.threshold,
        "peak_score": outcome.peak,
        "peak": vars(peak),
        "event_count": len(events),
        "sparkline": (255 * sparkline).round().astype(np.uint8).tobytes(),
        **packed(scores, outcome.regions),
    }


def _levels(session: Session) -> list[float]:
    """The other thresholds whose events are stored, oldest first."""
    value = session.scalar(select(DerivedRow.value).filter_by(subject=_LEVELS))
    return list(value["levels"]) if value else []


def _keep_levels(session: Session, levels: Collection[float]) -> None:
    session.execute(
        delete(EventRow).where(EventRow.level > OWN_LEVEL, EventRow.level.not_in(levels))
    )
    session.execute(delete(DerivedRow).filter_by(subject=_LEVELS))
