"""The library's records, kept for a process that asks for them at every click."""

import threading
from dataclasses import dataclass, field, replace
from functools import lru_cache

from sqlalchemy import column, select
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import NORMAL, standing_confirmations
from lap_core.workspace import Workspace
from lap_core.workspace.records import Video
from lap_core.workspace.tables import DatasetRow, Table, VideoRow
from lap_core.workspace.videos import read_marks, read_videos


@dataclass(frozen=True)
class Snapshot:
    """Every video. Two snapshots are equal if only marks differ, so one can be a cache's key.

    Marks change with every key press, and rarely alter what was computed from a video.
    """

    videos: list[Video] = field(compare=False)
    content: int

    def of_dataset(self, name: str) -> list[Video]:
        return [video for video in self.videos if video.dataset.name == name]


class Snapshots:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._revision: int | None = None
        self._latest = Snapshot([], 0)

    def latest(self) -> Snapshot:
        with self._lock:
            if (revision := self._workspace.revision()) != self._revision:
                with self._workspace.read() as session:
                    self._latest = self._read(session)
                self._revision = revision
            return self._latest

    def _read(self, session: Session) -> Snapshot:
        # A confirmed mark takes a normal video out of calibrations and false alarm rates.
        of_normal = read_marks(session, VideoRow.label == NORMAL)
        refuted = frozenset(n for n, marks in of_normal.items() if standing_confirmations(marks))
        tables = _raw_rows(session, DatasetRow), _raw_rows(session, VideoRow)
        if (content := hash((self._workspace.root, tables, refuted))) != self._latest.content:
            return Snapshot(read_videos(session), content)
        marks = read_marks(session)
        videos = [
            video if video.marks == (own := marks.get(video.id, [])) else replace(video, marks=own)
            for video in self._latest.videos
        ]
        return Snapshot(videos, content)


def _raw_rows(session: Session, table: type[Table]) -> tuple[object, ...]:
    """Untyped columns skip parsing JSON, which is most of a load's cost."""
    names = [each.name for each in table.__table__.columns]
    return tuple(session.execute(select(*map(column, names)).select_from(table)))


_snapshots = lru_cache(maxsize=1)(Snapshots)


def library_snapshot(workspace: Workspace) -> Snapshot:
    return _snapshots(workspace).latest()
