"""Each video's stored scores, and whether they still hold.

There is one rule. A video's scores hold while its row names the version that scores its dataset
now. Whatever changes the video itself clears that version, with `outdate`.
"""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, and_, delete, false, or_, select, update
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import NORMAL
from lap_core.semantics.dictionary import Prompt
from lap_core.semantics.events import Scores
from lap_core.semantics.naming import Names
from lap_core.timeline import Spans, Timeline
from lap_core.workspace.events import touching
from lap_core.workspace.records import Json
from lap_core.workspace.tables import EventRow, MarkRow, SummaryRow, VideoRow

# The stored rows are these arrays one after another, and then a box per row if there are any.
_COLUMNS = [np.dtype(kind) for kind in ("<f8", "<f8", "<i4", "<u2", "<u2", "<f2")]
_BOX = np.dtype("<f2")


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
    _clear(session, VideoRow.id.in_(ids))
    outdate_if_dismissing(session, video)


def outdate_if_dismissing(session: Session, video: VideoRow) -> None:
    """Have a camera scored again if this video, which has changed, holds one of its dismissals."""
    if _has_dismissals(session, VideoRow.id == video.id):
        _clear(session, _of_its_camera(video))


def outdate_after_marking(session: Session, video: VideoRow, *, was_normal: bool) -> None:
    """A dismissal quietens its whole camera, except for what any mark covers."""
    session.flush()
    if was_normal or _has_dismissals(session, VideoRow.id == video.id):
        _clear(session, _of_its_camera(video))
    elif _has_dismissals(session, _of_its_camera(video)):
        _clear(session, VideoRow.id == video.id)


def _of_its_camera(video: VideoRow) -> ColumnElement[bool]:
    return VideoRow.camera_id == video.camera_id if video.camera_id else VideoRow.id == video.id


def _has_dismissals(session: Session, videos: ColumnElement[bool]) -> bool:
    marks = select(MarkRow.id).join(VideoRow).where(videos, MarkRow.label == NORMAL)
    return session.scalar(marks.limit(1)) is not None


def _clear(session: Session, videos: ColumnElement[bool]) -> None:
    again = update(SummaryRow).values(version="", edition=SummaryRow.edition + 1)
    session.execute(again.where(SummaryRow.video_id.in_(select(VideoRow.id).where(videos))))


def forget_scores(session: Session, video: VideoRow) -> None:
    """Prepare for a video's removal. Events that it shares with others are found again."""
    outdate_if_dismissing(session, video)
    if video.camera_id and video.started_at:
        outdate(session, video)
        session.execute(delete(EventRow).where(touching([video.id])))


def packed(scores: Scores, regions: Timeline | None) -> Json:
    """Give the values of a summary's columns `rows` and `reasons`, which `unpacked` reads."""
    spans, names = scores.timeline.spans, scores.names
    is_used = np.bincount(np.concatenate([names.reason, names.rival])) > 0
    numbers = is_used.cumsum() - 1
    columns = [scores.timeline.values, spans.seconds[1:], spans.frames[1:]]
    columns += [numbers[names.reason], numbers[names.rival], names.rival_share]
    arrays = [each.astype(kind) for each, kind in zip(columns, _COLUMNS, strict=True)]
    arrays += [regions.values.astype(_BOX)] if regions else []
    prompts = (scores.prompts[number] for number in is_used.nonzero()[0].tolist())
    return {
        "rows": b"".join([len(spans).to_bytes(8, "little"), *(each.tobytes() for each in arrays)]),
        "reasons": [[prompt.text, prompt.category] for prompt in prompts],
    }


def unpacked(summary: Any) -> tuple[Scores, Timeline | None]:
    """Read a summary's scores, with where in the picture they come from if that is known."""
    stored = BytesIO(summary.rows)
    count = int.from_bytes(stored.read(8), "little")
    values, ends_s, end_frames, *names = (
        np.frombuffer(stored.read(count * kind.itemsize), kind) for kind in _COLUMNS
    )
    spans = Spans(np.append(0, end_frames), np.append(0, ends_s))
    boxes = np.frombuffer(stored.read(), _BOX).reshape(-1, 4)
    scores = Scores(
        Timeline(spans, values), Names(*names), [Prompt(*each) for each in summary.reasons]
    )
    return scores, Timeline(spans, boxes) if len(boxes) else None
