"""The server's side of `scripts/marks.js`: one edit in, the video's marks as they now are out."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from lap_core.datasets.annotation import NORMAL, TEST, Mark
from lap_core.errors import ConflictError, LapError
from lap_core.library.catalogue import Json, Video, Workspace, get_video
from lap_core.library.editing import edit_videos
from lap_core.library.marking import true_frames, verdict_on
from lap_core.library.marks import MarkChange, Verdict, as_change, change_marks, checked_mark


class _SentMark(BaseModel):
    start_frame: int
    end_frame: int
    label: str
    note: str


class Edit(BaseModel):
    """Adds, replaces or deletes a mark, or says whether the video is fully reviewed."""

    model_config = ConfigDict(extra="forbid")

    before: _SentMark | None = None
    after: _SentMark | None = None
    place: Annotated[int, Field(ge=0)] | None = None  # among the marks, if not the usual one
    reviewed: bool | None = None


class ShownEvent(BaseModel):
    start_frame: int
    peak_frame: int
    end_frame: int
    label: str  # that confirms it


def verdicts(video: Video, events: Sequence[ShownEvent]) -> list[Json]:
    """Give each event's state, and the edits that would confirm and dismiss it."""

    def edit(event: ShownEvent, label: str) -> Json:
        change = as_change(
            video.marks, Verdict(video.id, event.start_frame, event.end_frame, label)
        )
        return {"before": change.before, "after": change.after}

    return [
        {
            "state": verdict_on(video, each.start_frame, each.peak_frame, each.end_frame),
            "confirm": edit(each, each.label),
            "dismiss": edit(each, NORMAL),
        }
        for each in events
    ]


def marks_state(workspace: Workspace, video: Video) -> Json:
    return {
        "contentKey": video.content_key,
        "marks": video.marks,
        "reviewed": video.reviewed,
        "truth": true_frames(workspace, video),
        "effect": _effect(video),
    }


def apply_edit(workspace: Workspace, video: Video, edit: Edit) -> Json:
    """The new state, with the mark as it was `saved`, or else a `conflict` or a `refusal`."""
    outcome: Json
    try:
        outcome = {"saved": _save(workspace, video, edit)}
    except ConflictError:
        outcome = {"conflict": True}
    except LapError as error:
        outcome = {"refusal": str(error)}
    return outcome | marks_state(workspace, get_video(workspace, video.id))


def _save(workspace: Workspace, video: Video, edit: Edit) -> Mark | None:
    before = _as_mark(edit.before) if edit.before else None
    after = checked_mark(_as_mark(edit.after), video) if edit.after else None
    change_marks(workspace, [MarkChange(video.id, before, after, edit.place)])
    if edit.reviewed is not None:
        edit_videos(workspace, {video.id: {"reviewed": edit.reviewed}})
    return after


def _as_mark(sent: _SentMark) -> Mark:
    return Mark(
        start_frame=sent.start_frame, end_frame=sent.end_frame, label=sent.label, note=sent.note
    )


def _effect(video: Video) -> str:
    if video.split != TEST:
        kind = "Training" if video.label else "Unlabelled"
        return f"{kind} video: its marks teach the next training run."
    when = "now count as truth" if video.reviewed else "become truth once it is fully reviewed"
    return f"Test video: its marks never reach training, and {when}."
