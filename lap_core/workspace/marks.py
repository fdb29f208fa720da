"""An analyst's marks. Each change is committed at once, with its history."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select

from lap_core.datasets.annotation import Mark, parse_label
from lap_core.errors import ConflictError, LapError
from lap_core.workspace.tables import Change, Video
from lap_core.workspace.workspace import Workspace

MAX_NOTE_CHARACTERS = 2_000


class MarkChange(NamedTuple):
    """Adds a mark, removes one, or replaces one. The reverse of a change undoes it."""

    video_id: int
    before: Mark | None
    after: Mark | None

    def reverse(self) -> MarkChange:
        return MarkChange(self.video_id, self.after, self.before)


def change_marks(workspace: Workspace, changes: Sequence[MarkChange]) -> list[MarkChange]:
    """All or nothing. Returns the changes as they were saved, less those that changed nothing.

    Changes to different marks never collide, so several people can work on one video.
    """
    saved = []
    with workspace.write() as session:
        for video_id, before, after in changes:
            if (video := session.get(Video, video_id)) is None:
                raise ConflictError("This video has been removed from the library.")
            marks, after = list(video.marks), after and checked_mark(after, video)
            if before and before not in marks:
                raise ConflictError(
                    f"That mark on '{video.name}' was just changed elsewhere. Its latest state is "
                    "shown; make your change again if it still holds."
                )
            if after == before or (after in marks and not before):
                continue
            after = None if after in marks else after
            place = marks.index(before) if before else len(marks)
            marks[place : place + bool(before)] = [after] if after else []
            video.marks = marks
            session.add(Change(video_id=video_id, field="mark", before=before, after=after))
            saved.append(MarkChange(video_id, before, after))
    return saved


def replacing(video: Video, mark: Mark) -> MarkChange:
    """A change of mind about the same frames replaces the earlier mark, and keeps its note."""
    frames = mark["start_frame"], mark["end_frame"]
    same = (each for each in video.marks if (each["start_frame"], each["end_frame"]) == frames)
    earlier = next(same, None)
    return MarkChange(video.id, earlier, {**mark, "note": earlier["note"]} if earlier else mark)


def labels_in_use(workspace: Workspace, dataset_id: int) -> set[str]:
    """Of a dataset's videos and of their marks."""
    query = select(Video.label, Video.marks).filter_by(dataset_id=dataset_id).distinct()
    with workspace.read() as session:
        rows = session.execute(query).all()
    of_marks = {mark["label"] for _, marks in rows for mark in marks}
    return of_marks | {label for label, _ in rows if label}


def checked_mark(mark: Mark, video: Video) -> Mark:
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
