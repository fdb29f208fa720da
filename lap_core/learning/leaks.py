"""Finds test videos that training has seen, or would see."""

from collections.abc import Iterable, Sequence

from sqlalchemy import select

from lap_core.datasets.annotation import TEST, TRAIN
from lap_core.learning.teaching import footage_hashes, training_videos
from lap_core.workspace import Workspace
from lap_core.workspace.records import Model, Video
from lap_core.workspace.tables import ChangeRow


def leaked_videos(
    workspace: Workspace, videos: Sequence[Video], model: Model | None
) -> list[Video]:
    """A dataset's test videos whose footage also teaches there, or has taught this model."""
    taught = set(footage_hashes(training_videos(videos)))
    if model and "trained_on" in model.card:
        taught.update(model.card["trained_on"])
    elif model and videos and model.card["dataset"] == videos[0].dataset.name:
        taught.update(footage_hashes(_moved_since(workspace, videos, model)))
    return [v for v in videos if v.split == TEST and taught.intersection(footage_hashes([v]))]


def _moved_since(workspace: Workspace, videos: Sequence[Video], model: Model) -> Iterable[Video]:
    """The videos that taught when a model without a list of its own was made, by their history."""
    later = select(ChangeRow).filter_by(field="split").where(ChangeRow.made_at > model.created_at)
    with workspace.read() as session:
        then = {
            each.video_id: each.before
            for each in session.scalars(later.order_by(ChangeRow.id.desc()))
        }
    return (
        v for v in videos if v.id in then and (then[v.id] == TRAIN or (not then[v.id] and v.marks))
    )
