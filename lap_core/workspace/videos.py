"""Datasets and videos in the catalogue: finding, recording and editing them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import NORMAL, TRAIN
from lap_core.datasets.entries import Entry
from lap_core.datasets.names import NameIndex, shortest_names
from lap_core.datasets.splits import Member, assign_splits
from lap_core.errors import ConflictError, LapError
from lap_core.workspace.tables import Captions, Change, Dataset, Stream, Video
from lap_core.workspace.workspace import Workspace

_ANNOTATED = ("label", "split", "scene", "start_time", "events", "reviewed")


@dataclass(frozen=True)
class Content:
    """What is in a video, and the streams made from it."""

    key: str
    frames: int
    duration_s: float
    damage: str | None
    streams: dict[str, Stream]
    captions: Captions | None = None
    fps: float | None = None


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


def get_dataset(workspace: Workspace, dataset_id: int) -> Dataset:
    with workspace.read() as session:
        if dataset := session.get(Dataset, dataset_id):
            return dataset
    raise LapError("The dataset has been removed from the library.")


def count_videos(workspace: Workspace) -> int:
    with workspace.read() as session:
        return session.scalar(select(func.count(Video.id))) or 0


def list_videos(workspace: Workspace, dataset: str | None = None) -> list[Video]:
    query = select(Video).order_by(Video.dataset_id, Video.name)
    with workspace.read() as session:
        if dataset is not None:
            query = query.where(Video.dataset_id == find_dataset(session, dataset).id)
        return list(session.scalars(query))


def dataset_videos(workspace: Workspace, dataset: str) -> list[Video]:
    """Like `list_videos`, but a dataset that does not exist yet has none."""
    with workspace.read() as session:
        return list(session.scalars(select(Video).join(Dataset).where(Dataset.name == dataset)))


def embedded_video(workspace: Workspace, dataset: str) -> Video | None:
    """Any one video with footage. All of a dataset's have their pictures from the same encoder."""
    query = select(Video).join(Dataset).where(Dataset.name == dataset, Video.source.is_not(None))
    with workspace.read() as session:
        return session.scalar(query.limit(1))


def get_video(workspace: Workspace, video_id: int) -> Video:
    with workspace.read() as session:
        if 0 <= video_id < 2**63 and (video := session.get(Video, video_id)):
            return video
    raise LapError(f"This workspace has no video number {video_id}. Choose one in the library.")


def existing_video(session: Session, video_id: int) -> Video:
    if video := session.get(Video, video_id):
        return video
    raise ConflictError("This video has been removed from the library.")


def record_videos(
    workspace: Workspace, dataset_name: str, found: Sequence[tuple[Entry, Content]]
) -> list[Video]:
    """Add videos, or update those that came from the same files, in one transaction."""
    with workspace.write() as session:
        dataset = session.scalar(select(Dataset).where(Dataset.name == dataset_name))
        if dataset is None:
            session.add(dataset := Dataset(name=dataset_name))
            session.flush()
        by_stem: dict[str, list[Video]] = {entry.stem: [] for entry, _ in found}
        for video in session.scalars(
            select(Video).filter_by(dataset=dataset).where(Video.stem.in_(by_stem))
        ):
            by_stem[video.stem].append(video)
        videos = [
            _record(workspace, session, dataset, by_stem[entry.stem], entry, content)
            for entry, content in found
        ]
        given = select(Video.name).filter_by(dataset_id=dataset.id, is_renamed=True)
        taken = set(session.scalars(given))
        for video in chain(*by_stem.values()):
            if video.name in taken and not video.is_renamed:
                video.name = f"{video.name}@{video.id}"
        return videos


def _record(
    workspace: Workspace,
    session: Session,
    dataset: Dataset,
    namesakes: list[Video],
    entry: Entry,
    content: Content,
) -> Video:
    video = _same_video(workspace, namesakes, entry, content)
    if video is None:
        path = _free_path(entry, {each.path for each in namesakes})
        video = Video(
            dataset=dataset,
            path=path,
            stem=entry.stem,
            imported={},
            streams={},
            events=[],
            marks=[],
        )
        namesakes.append(video)
        session.add(video)
    if entry.source and video.source and video.content_key != content.key:  # the file was replaced
        video.streams, video.captions = {}, None
    if entry.source or not video.source:  # features that join footage leave its clock alone
        video.source = workspace.portable(entry.source) if entry.source else None
        video.content_key, video.damage, video.fps = content.key, content.damage, content.fps
        video.frames, video.duration_s = content.frames, content.duration_s
    video.streams, video.captions = (
        video.streams | content.streams,
        content.captions or video.captions,
    )
    paths = [(workspace.root / (each.source or each.path)).as_posix() for each in namesakes]
    for each, name in zip(namesakes, shortest_names(paths), strict=True):
        each.name = each.name if each.is_renamed else name
    # Only what the files say anew is applied, so that adding again undoes no edit in the app.
    stated = {key: value for key, value in entry.annotation.stated().items() if key in _ANNOTATED}
    news = {key: value for key, value in stated.items() if video.imported.get(key) != value}
    if entry.annotation.marks:  # they join the marks made here, and replace none
        stated["marks"], known = (
            entry.annotation.marks,
            [*video.imported.get("marks", []), *video.marks],
        )
        news["marks"] = video.marks + [each for each in entry.annotation.marks if each not in known]
    video.imported = video.imported | stated
    apply_edit(session, video, news)
    return video


def joined_video(namesakes: Sequence[Video], entry: Entry) -> Video | None:
    """The video that an entry without footage adds to."""
    by_path = {video.path: video for video in namesakes}
    matches = NameIndex(by_path).find(entry.path)
    return by_path[matches[0]] if len(matches) == 1 else None


def set_captions(workspace: Workspace, video: Video, captions: Captions | None) -> None:
    with workspace.write() as session:
        video.captions = captions
        if record := session.get(Video, video.id):  # it may be removed while captions are written
            record.captions = captions


def set_footage(workspace: Workspace, video: Video, content: Content) -> None:
    """Record another pass over the same footage."""
    with workspace.write() as session:
        for each in filter(None, (video, session.get(Video, video.id))):
            if each.content_key == content.key:  # it may be replaced or removed meanwhile
                each.streams, each.damage = each.streams | content.streams, content.damage
                each.frames, each.duration_s = content.frames, content.duration_s


def edit_videos(
    workspace: Workspace,
    edits: Mapping[int, Mapping[str, object]],
    seen: Mapping[int, Mapping[str, object]] | None = None,
) -> None:
    """Set label, split, scene or `reviewed`, by video id. `seen` is what the editor was shown."""
    with workspace.write() as session:
        videos = [existing_video(session, video_id) for video_id in edits]
        for video in videos:
            for field, value in (seen or {}).get(video.id, {}).items():
                if (now := getattr(video, field)) not in (value, edits[video.id].get(field, value)):
                    raise ConflictError(
                        f"The {field} of '{video.name}' was just changed elsewhere, to '{now}'. "
                        "Make your change again if it still holds."
                    )
            if edits[video.id].get("split") and not edits[video.id].get("label", video.label):
                raise LapError(f"'{video.name}' is unlabelled, so it has no split. Label it first.")
            apply_edit(session, video, edits[video.id])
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
    if entry.source is None:
        return joined_video(namesakes, entry)
    sources = {workspace.root / video.source: video for video in namesakes if video.source}
    waiting = [video for video in namesakes if not video.source]  # they came as features first
    moved = (
        video
        for source, video in sources.items()
        if video.content_key == content.key and not source.exists()
    )
    return (
        sources.get(entry.source)
        or min(moved, key=lambda video: video.path != entry.path, default=None)
        or joined_video(waiting, entry)
    )


def _free_path(entry: Entry, taken: set[str]) -> str:
    parts = (entry.source or Path(entry.path)).parts
    lengths = range(len(Path(entry.path).parts), len(parts) + 1)
    return next(path for n in lengths if (path := Path(*parts[-n:]).as_posix()) not in taken)


def apply_edit(session: Session, video: Video, values: Mapping[str, object]) -> None:
    if not values.get("label", video.label):
        values = {**values, "split": None}
    for field, value in values.items():
        if value != getattr(video, field):
            if video.id is not None:
                before = getattr(video, field)
                session.add(Change(video_id=video.id, field=field, before=before, after=value))
            setattr(video, field, value)
    calibration = video.dataset.calibration
    if (
        calibration
        and video.id in calibration["videos"]
        and (video.label, video.split) != (NORMAL, TRAIN)
    ):
        video.dataset.calibration = None  # it would carry test or abnormal footage into every score


def _fill_splits(session: Session, dataset: Dataset) -> int:
    labelled = select(Video).filter_by(dataset=dataset).where(Video.label.is_not(None))
    if not session.scalar(labelled.where(Video.split.is_(None)).limit(1)):
        return 0
    videos = list(session.scalars(labelled.order_by(Video.path)))
    members = [Member(each.path, each.label == NORMAL, each.scene, each.split) for each in videos]
    for video, split in zip(videos, assign_splits(members), strict=True):
        apply_edit(session, video, {"split": split})
    return sum(member.split is None for member in members)
