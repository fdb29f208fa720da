"""Datasets and videos in the catalogue: finding, recording and editing them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from sqlalchemy import select
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import NORMAL
from lap_core.datasets.folder import Entry
from lap_core.datasets.names import shortest_names, without_suffix
from lap_core.datasets.splits import Member, assign_splits
from lap_core.errors import LapError
from lap_core.workspace.tables import Change, Dataset, Stream, Video
from lap_core.workspace.workspace import Workspace

_ANNOTATED = ("label", "split", "scene", "start_time", "events")


@dataclass(frozen=True)
class Content:
    """What decoding found, and the streams made from it."""

    key: str
    frames: int
    duration_s: float
    damage: str | None
    streams: dict[str, Stream]


def list_datasets(workspace: Workspace) -> list[Dataset]:
    with workspace.read() as session:
        return list(session.scalars(select(Dataset).order_by(Dataset.name)))


def find_dataset(session: Session, name: str) -> Dataset:
    if dataset := session.scalar(select(Dataset).where(Dataset.name == name)):
        return dataset
    known = ", ".join(f"'{each}'" for each in session.scalars(select(Dataset.name))) or "none"
    raise LapError(
        f"There is no dataset '{name}'. This workspace has: {known}. Add one with `lap add`."
    )


def list_videos(workspace: Workspace, dataset: str | None = None) -> list[Video]:
    query = select(Video).order_by(Video.dataset_id, Video.name)
    with workspace.read() as session:
        if dataset is not None:
            query = query.where(Video.dataset_id == find_dataset(session, dataset).id)
        return list(session.scalars(query))


def sample_video(workspace: Workspace, dataset: str) -> Video | None:
    """Any one video of a dataset. All of them have their pictures from the same encoder."""
    with workspace.read() as session:
        return session.scalar(select(Video).join(Dataset).where(Dataset.name == dataset).limit(1))


def get_video(workspace: Workspace, video_id: int) -> Video:
    with workspace.read() as session:
        if 0 <= video_id < 2**63 and (video := session.get(Video, video_id)):
            return video
    raise LapError(f"This workspace has no video number {video_id}. Choose one in the library.")


def record_video(workspace: Workspace, dataset_name: str, entry: Entry, content: Content) -> Video:
    """Add a video, or update the one that came from the same file."""
    with workspace.write() as session:
        dataset = session.scalar(select(Dataset).where(Dataset.name == dataset_name))
        if dataset is None:
            session.add(dataset := Dataset(name=dataset_name))
            session.flush()
        stem = without_suffix(PurePosixPath(entry.path).name)
        namesakes = list(session.scalars(select(Video).filter_by(dataset=dataset, stem=stem)))
        video = _same_video(workspace, namesakes, entry, content)
        if video is None:
            path = _free_path(entry, {each.path for each in namesakes})
            video = Video(dataset=dataset, path=path, stem=stem, imported={}, streams={}, events=[])
            namesakes.append(video)
        video.source, video.fps = workspace.portable(entry.source), entry.annotation.fps
        kept = video.streams if video.content_key == content.key else {}
        video.content_key, video.streams = content.key, kept | content.streams
        video.frames, video.duration_s = content.frames, content.duration_s
        video.damage = content.damage
        full_paths = [(workspace.root / each.source).as_posix() for each in namesakes]
        for each, name in zip(namesakes, shortest_names(full_paths), strict=True):
            each.name = name
        session.add(video)
        # Only what the files say anew is applied, so that adding again undoes no edit in the app.
        stated = {
            key: value for key, value in entry.annotation.stated().items() if key in _ANNOTATED
        }
        news = {key: value for key, value in stated.items() if video.imported.get(key) != value}
        video.imported = video.imported | stated
        _edit(session, video, news)
        return video


def edit_videos(workspace: Workspace, edits: Mapping[int, Mapping[str, object]]) -> None:
    """Set label, split, scene or start time, by video id."""
    with workspace.write() as session:
        videos = [session.get_one(Video, video_id) for video_id in edits]
        for video in videos:
            if edits[video.id].get("split") and not edits[video.id].get("label", video.label):
                raise LapError(f"'{video.name}' is unlabelled, so it has no split. Label it first.")
            _edit(session, video, edits[video.id])
        for dataset in {video.dataset for video in videos}:
            _fill_splits(session, dataset)


def fill_splits(workspace: Workspace, dataset: str) -> int:
    """Give each labelled video that has no split one. Returns how many got one."""
    with workspace.write() as session:
        return _fill_splits(session, find_dataset(session, dataset))


def history(workspace: Workspace, video_id: int) -> list[Change]:
    with workspace.read() as session:
        return list(
            session.scalars(select(Change).filter_by(video_id=video_id).order_by(Change.id))
        )


def _same_video(
    workspace: Workspace, namesakes: Sequence[Video], entry: Entry, content: Content
) -> Video | None:
    """The video from this very file, or else the same content whose file has gone: it moved."""
    sources = {workspace.root / video.source: video for video in namesakes}
    moved = (
        video
        for source, video in sources.items()
        if video.content_key == content.key and not source.exists()
    )
    return sources.get(entry.source) or min(
        moved, key=lambda video: video.path != entry.path, default=None
    )


def _free_path(entry: Entry, taken: set[str]) -> str:
    parts = entry.source.parts
    lengths = range(len(Path(entry.path).parts), len(parts) + 1)
    return next(path for n in lengths if (path := Path(*parts[-n:]).as_posix()) not in taken)


def _edit(session: Session, video: Video, values: Mapping[str, object]) -> None:
    if not values.get("label", video.label):
        values = {**values, "split": None}
    for field, value in values.items():
        if value != getattr(video, field):
            if video.id is not None:
                before = getattr(video, field)
                session.add(Change(video_id=video.id, field=field, before=before, after=value))
            setattr(video, field, value)


def _fill_splits(session: Session, dataset: Dataset) -> int:
    labelled = select(Video).filter_by(dataset=dataset).where(Video.label.is_not(None))
    if not session.scalar(labelled.where(Video.split.is_(None)).limit(1)):
        return 0
    videos = list(session.scalars(labelled.order_by(Video.path)))
    members = [Member(each.path, each.label == NORMAL, each.scene, each.split) for each in videos]
    for video, split in zip(videos, assign_splits(members), strict=True):
        _edit(session, video, {"split": split})
    return sum(member.split is None for member in members)
