"""Stored events: which videos they lie in, and what the marks on those videos say of them."""

import json
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, exists, func, or_, select, update
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import NORMAL, Mark, standing_confirmations
from lap_core.workspace.tables import EventRow, VideoRow
from lap_core.workspace.videos import read_marks

OWN_LEVEL = -1.0  # stands for each dataset's own threshold


class State(StrEnum):
    OPEN = "open"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class Piece(NamedTuple):
    """The half-open frames of an event that lie in one video."""

    video_id: int
    start_frame: int
    end_frame: int


def pieces_of(event: Any, first_video_frames: int) -> list[Piece]:
    """Split a row of the table `events` into its piece in each video."""
    first = Piece(event.video_id, event.start_frame, min(event.end_frame, first_video_frames))
    return [first, *(Piece(video_id, 0, end) for video_id, end in event.later_pieces or [])]


def said_of(
    pieces: Sequence[Piece], peak: tuple[int, int], marks: Mapping[int, Sequence[Mark]]
) -> tuple[State, str]:
    """An event's state and note. `peak` is a video and a frame, and `marks` are by video.

    The latest mark on its peak decides; failing that, a standing confirmation anywhere in it.
    """
    for mark in reversed(marks.get(peak[0], ())):
        if mark["start_frame"] <= peak[1] < mark["end_frame"]:
            return State.DISMISSED if mark["label"] == NORMAL else State.CONFIRMED, mark["note"]
    for video_id, start_frame, end_frame in pieces:
        for mark in standing_confirmations(marks.get(video_id, ())):
            if mark["start_frame"] < end_frame and start_frame < mark["end_frame"]:
                return State.CONFIRMED, mark["note"]
    return State.OPEN, ""


def touching(video_ids: Collection[int]) -> ColumnElement[bool]:
    """The condition that an event lies in one of these videos, wholly or in part."""
    # One parameter holds them all, since SQLite limits their number.
    wanted = select(func.json_each(json.dumps(list(video_ids))).table_valued("value"))
    other = EventRow.__table__.alias()
    later = func.json_each(other.c.later_pieces).table_valued("value")
    goes_on_there = exists().where(func.json_extract(later.c.value, "$[0]").in_(wanted))
    crossing = select(other.c.id).where(other.c.later_pieces.is_not(None), goes_on_there)
    return or_(EventRow.video_id.in_(wanted), EventRow.id.in_(crossing))


def follow_marks(session: Session, video_ids: Collection[int]) -> None:
    """Bring the state of these videos' events up to date, in the transaction that marked them."""
    session.flush()
    query = select(EventRow.__table__, VideoRow.frames).join(VideoRow).where(touching(video_ids))
    events = [(row, pieces_of(row, row.frames)) for row in session.execute(query)]
    involved = {piece.video_id for _, pieces in events for piece in pieces}
    marks = read_marks(session, VideoRow.id.in_(involved)) if events else {}
    for row, pieces in events:
        state, note = said_of(pieces, (row.peak_video_id, row.peak_at_frame), marks)
        if (state, note) != (row.state, row.note):
            session.execute(update(EventRow).filter_by(id=row.id).values(state=state, note=note))
