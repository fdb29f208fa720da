"""Edits the labels, splits and cameras of videos, and takes such an edit back."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import func, select

from lap_core.datasets.annotation import NORMAL, TEST, TRAIN
from lap_core.errors import ConflictError, LapError
from lap_core.workspace.edits import apply_edit, assign_missing_splits
from lap_core.workspace.records import Json
from lap_core.workspace.tables import ChangeRow, DatasetRow, VideoRow
from lap_core.workspace.videos import existing_video
from lap_core.workspace.workspace import Workspace


@dataclass(frozen=True)
class Edited:
    """All that one edit changed, by video id and field, with what followed from it."""

    before: dict[int, Json]
    after: dict[int, Json]
    lapsed: dict[int, Json]  # the calibrations that it ended, by dataset id

    @property
    def sent_to_test(self) -> int:
        return sum(values.get("split") == TEST for values in self.after.values())


def edit_videos(
    workspace: Workspace,
    edits: Mapping[int, Mapping[str, object]],
    seen: Mapping[int, Mapping[str, object]] | None = None,
) -> Edited:
    """Set label, split, scene or `reviewed`, by video id. `seen` is what the editor was shown."""
    with workspace.write() as session:
        last_change = session.scalar(select(func.max(ChangeRow.id))) or 0
        videos = [existing_video(session, video_id) for video_id in edits]
        calibrations = {video.dataset: video.dataset.calibration for video in videos}
        for video in videos:
            _refuse_if_changed(video, (seen or {}).get(video.id, {}), edits[video.id])
            if edits[video.id].get("split") and not edits[video.id].get("label", video.label):
                raise LapError(f"'{video.name}' is unlabelled, so it has no split. Label it first.")
            apply_edit(session, video, edits[video.id])
        for dataset in calibrations:
            assign_missing_splits(session, dataset)
        lapsed = {d.id: own for d, own in calibrations.items() if own and not d.calibration}
        edited = Edited({}, {}, lapsed)
        for each in session.scalars(
            select(ChangeRow).where(ChangeRow.id > last_change).order_by(ChangeRow.id)
        ):
            edited.before.setdefault(each.video_id, {}).setdefault(each.field, each.before)
            edited.after.setdefault(each.video_id, {})[each.field] = each.after
        return edited


def undo_edit(workspace: Workspace, edited: Edited) -> None:
    """Put back all that an edit changed, unless some of it has been changed again since."""
    with workspace.write() as session:
        for video_id, values in edited.before.items():
            video = existing_video(session, video_id)
            _refuse_if_changed(video, edited.after[video_id], values)
            apply_edit(session, video, values)
        for dataset_id, calibration in edited.lapsed.items():
            usable = select(VideoRow.id).filter_by(dataset_id=dataset_id, label=NORMAL, split=TRAIN)
            if set(calibration["videos"]) <= set(session.scalars(usable)):
                dataset = session.get_one(DatasetRow, dataset_id)
                dataset.calibration = dataset.calibration or calibration


def _refuse_if_changed(
    video: VideoRow, seen: Mapping[str, object], wanted: Mapping[str, object]
) -> None:
    for field, value in seen.items():
        if (now := getattr(video, field)) not in (value, wanted.get(field, value)):
            raise ConflictError(
                f"The {field} of '{video.name}' was just changed elsewhere, to '{now}'. "
                "Make your change again if it still holds."
            )
