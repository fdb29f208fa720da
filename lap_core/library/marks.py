"""An analyst's marks. Each change is committed at once, with its history."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import ABNORMAL, NORMAL, Mark, parse_label
from lap_core.errors import ConflictError, LapError
from lap_core.workspace.events import follow_marks
from lap_core.workspace.records import Video
from lap_core.workspace.summaries import outdate_after_marking
from lap_core.workspace.tables import ChangeRow, MarkRow, VideoRow
from lap_core.workspace.videos import existing_video
from lap_core.workspace.workspace import Workspace

MAX_NOTE_CHARACTERS = 2_000


class MarkChange(NamedTuple):
    """Adds a mark, removes one, or replaces one. The reverse of a saved change undoes it.

    A mark that is given or changed goes last, where it overrules the others. Only a new note leaves
    it where it is. A `place` says otherwise, as an undo must.
    """

    video_id: int
    before: Mark | None
    after: Mark | None
    place: int | None = None
    earlier_place: int | None = None

    def reverse(self) -> MarkChange:
        return MarkChange(self.video_id, self.after, self.before, self.earlier_place, self.place)


class Verdict(NamedTuple):
    """What an analyst says of a video's half-open frames with one click."""

    video_id: int
    start_frame: int
    end_frame: int
    label: str


def change_marks(workspace: Workspace, changes: Sequence[MarkChange]) -> list[MarkChange]:
    """Save all these changes or none. Returns them as saved, less those that changed nothing.

    Changes to different marks never collide, so several people can work on one video.
    """
    with workspace.write() as session:
        return [saved for change in changes for saved in _apply(session, change)]


def undo_changes(workspace: Workspace, saved: Sequence[MarkChange]) -> list[MarkChange]:
    return change_marks(workspace, [change.reverse() for change in reversed(saved)])


def give_verdicts(workspace: Workspace, verdicts: Iterable[Verdict]) -> list[MarkChange]:
    """Save each verdict as a mark, all or nothing. Returns what `change_marks` does."""
    with workspace.write() as session:
        changes = (
            as_change(existing_video(session, each.video_id).marks, each) for each in verdicts
        )
        return [saved for change in changes for saved in _apply(session, change)]


def as_change(marks: Sequence[Mark], verdict: Verdict) -> MarkChange:
    """Turn a verdict into a mark, in place of an earlier one on the same frames.

    That mark's note is kept, and so is its category if it is only being confirmed once more.
    """
    video_id, start_frame, end_frame, label = verdict
    frames = start_frame, end_frame
    same = (m for m in reversed(marks) if (m["start_frame"], m["end_frame"]) == frames)
    if not (earlier := next(same, None)):
        mark = Mark(start_frame=start_frame, end_frame=end_frame, label=label, note="")
        return MarkChange(video_id, None, mark)
    is_repeated = label != NORMAL and earlier["label"] not in (NORMAL, ABNORMAL)
    return MarkChange(video_id, earlier, earlier if is_repeated else {**earlier, "label": label})


def _apply(session: Session, change: MarkChange) -> Iterator[MarkChange]:
    video = existing_video(session, change.video_id)
    before, after = change.before, change.after and checked_mark(change.after, video)
    if before and before not in video.marks:
        raise ConflictError(
            f"That mark on '{video.name}' was just changed elsewhere. Its latest state is shown; "
            "make your change again if it still holds."
        )
    if after != before and after in video.marks:  # a mark is stored once
        if before:
            yield from _apply(session, MarkChange(video.id, after, None))
        before = before or after
    earlier_marks, rows, place = video.marks, video.mark_rows, change.place
    earlier_place = earlier_marks.index(before) if before else None
    row = MarkRow() if earlier_place is None else rows.pop(earlier_place)
    if after:
        is_note = before and before != after and after == {**before, "note": after["note"]}
        place = earlier_place if place is None and is_note else place
        for field, value in after.items():
            setattr(row, field, value)
        rows.insert(place := len(rows) if place is None else min(place, len(rows)), row)
    if video.marks != earlier_marks:
        session.add(ChangeRow(video_id=video.id, field="mark", before=before, after=after))
        follow_marks(session, [video.id])
        if _without_notes(video.marks) != _without_notes(earlier_marks):
            outdate_after_marking(
                session, video, was_normal=bool(before and before["label"] == NORMAL)
            )
        yield MarkChange(video.id, before, after, place, earlier_place)


def _without_notes(marks: Sequence[Mark]) -> list[Mark]:
    return [{**mark, "note": ""} for mark in marks]


def labels_in_use(workspace: Workspace, dataset_id: int) -> set[str]:
    """The labels of a dataset's videos and of their marks."""
    of_videos = select(VideoRow.label).filter_by(dataset_id=dataset_id)
    of_marks = select(MarkRow.label).join(VideoRow).filter_by(dataset_id=dataset_id)
    with workspace.read() as session:
        return set(filter(None, session.scalars(of_videos.union(of_marks))))


def checked_mark(mark: Mark, video: Video | VideoRow) -> Mark:
    """The mark as it would be stored."""
    start, end = int(mark["start_frame"]), min(int(mark["end_frame"]), video.frames)
    if not 0 <= start < end:
        raise LapError(f"A mark needs at least one of the {video.frames} frames of '{video.name}'.")
    label, note = parse_label(mark["label"]), " ".join(mark["note"].split())
    if label is None:
        raise LapError("A mark needs a label: normal, abnormal or a category.")
    if max(len(note), len(label)) > MAX_NOTE_CHARACTERS:
        raise LapError(f"A note or label can have {MAX_NOTE_CHARACTERS:,} characters. Shorten it.")
    return Mark(start_frame=start, end_frame=end, label=label, note=note)
