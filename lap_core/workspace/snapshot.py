"""The library's records, kept for a process that asks for them at every click."""

import threading
from dataclasses import dataclass

from sqlalchemy import column, func, select
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import NORMAL, standing_confirmations
from lap_core.workspace.tables import Dataset, Table, Video
from lap_core.workspace.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Stays the same object until anything but a mark changes, so it can be a cache's key.

    Marks change with every key press and rarely alter a score. They are updated in place.
    """

    videos: list[Video]

    def of_dataset(self, name: str) -> list[Video]:
        return [video for video in self.videos if video.dataset.name == name]


class Snapshots:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._revision: int | None = None
        self._content: int | None = None
        self._latest = Snapshot([])

    def latest(self) -> Snapshot:
        with self._lock:
            if (revision := self._workspace.revision()) != self._revision:
                with self._workspace.read() as session:
                    self._refresh(session)
                self._revision = revision
            return self._latest

    def _refresh(self, session: Session) -> None:
        marked = select(Video.id, Video.label, Video.marks)
        rows = session.execute(marked.where(func.json_array_length(Video.marks) > 0)).all()
        marks = {row.id: row.marks for row in rows}
        # A confirmed mark takes a normal video out of calibrations and false alarm rates.
        refuted = tuple(r.id for r in rows if r.label == NORMAL and standing_confirmations(r.marks))
        content = hash((_raw_rows(session, Dataset), _raw_rows(session, Video), refuted))
        if content != self._content:
            videos = session.scalars(select(Video).order_by(Video.dataset_id, Video.name))
            self._latest, self._content = Snapshot(list(videos)), content
            return
        for video in self._latest.videos:
            if video.marks or video.id in marks:
                video.marks = marks.get(video.id, [])


def _raw_rows(session: Session, table: type[Table]) -> tuple[object, ...]:
    """All but the marks. Untyped columns skip parsing JSON, which is most of a load's cost."""
    names = [each.name for each in table.__table__.columns if each.name != "marks"]
    return tuple(session.execute(select(*map(column, names)).select_from(table)))
