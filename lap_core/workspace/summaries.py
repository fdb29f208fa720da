"""Each video's stored scores, and whether they still hold.

There is one rule. A video's scores hold while its row names the version that scores its dataset
now. Whatever changes the video itself clears that version, with `outdate`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, and_, delete, false, or_, select, update
from sqlalchemy.orm import Session

from lap_core.semantics.dictionary import Prompt
from lap_core.semantics.events import Scores
from lap_core.timeline import Spans, Timeline
from lap_core.workspace.events import touching
from lap_core.workspace.records import Json
from lap_core.workspace.tables import EventRow, SummaryRow, VideoRow

_ROW = [("end_frame", "<i4"), ("end_s", "<f8"), ("score", "<f8"), ("reason", "<u2")]
_ROW_WITH_BOX = [*_ROW, ("box", "<f2", 4)]


def is_stale(versions: Mapping[int, str]) -> ColumnElement[bool]:
    """The condition that a summary no longer holds, given the present version of each dataset."""
    own, stored = SummaryRow.dataset_id, SummaryRow.version
    # Two ranges, since SQLite would answer "is not equal" by reading every row.
    return or_(
        false(),
        *(and_(own == n, stored < version) for n, version in versions.items()),
        *(and_(own == n, stored > version) for n, version in versions.items()),
    )


def outdate(session: Session, video: VideoRow) -> None:
    """Have a video scored again, with its neighbours in time, whose run it may join or cut."""
    session.flush()
    if not session.scalar(select(SummaryRow.id).filter_by(video_id=video.id)):
        session.add(SummaryRow(video_id=video.id, dataset_id=video.dataset_id))
    ids = [video.id]
    if video.camera_id and video.started_at:
        others = select(VideoRow.id).filter_by(camera_id=video.camera_id).limit(1)
        others, start = others.where(VideoRow.id != video.id), VideoRow.started_at
        ids += session.scalars(others.where(start <= video.started_at).order_by(start.desc()))
        ids += session.scalars(others.where(start >= video.started_at).order_by(start))
    again = update(SummaryRow).values(version="", edition=SummaryRow.edition + 1)
    session.execute(again.where(SummaryRow.video_id.in_(ids)))


def forget_scores(session: Session, video: VideoRow) -> None:
    """Prepare for a video's removal. Events that it shares with others are found again."""
    if video.camera_id and video.started_at:
        outdate(session, video)
        session.execute(delete(EventRow).where(touching([video.id])))


def packed(scores: Scores, regions: Timeline | None) -> Json:
    """The columns that `unpacked` reads."""
    spans, is_used = scores.timeline.spans, np.bincount(scores.best_prompt) > 0
    used, reasons = is_used.nonzero()[0], (is_used.cumsum() - 1)[scores.best_prompt]
    rows = np.empty(len(spans), _ROW_WITH_BOX if regions else _ROW)
    rows["end_frame"], rows["end_s"] = spans.frames[1:], spans.seconds[1:]
    rows["score"], rows["reason"] = scores.timeline.values, reasons
    if regions:
        rows["box"] = regions.values
    prompts = (scores.prompts[number] for number in used.tolist())
    return {
        "rows": bytes([regions is not None]) + rows.tobytes(),
        "reasons": [[prompt.text, prompt.category] for prompt in prompts],
    }


def unpacked(summary: Any) -> tuple[Scores, Timeline | None]:
    """A summary's scores, with where in the picture they come from if that is known."""
    has_boxes = summary.rows[0]
    rows = np.frombuffer(summary.rows, _ROW_WITH_BOX if has_boxes else _ROW, offset=1)
    spans = Spans(np.append(0, rows["end_frame"]), np.append(0, rows["end_s"]))
    prompts = [Prompt(*reason) for reason in summary.reasons]
    scores = Scores(Timeline(spans, rows["score"]), rows["reason"], prompts)
    return scores, Timeline(spans, rows["box"]) if has_boxes else None
