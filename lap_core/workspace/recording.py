"""Records analysed videos: new ones, known ones, and those that have overwritten another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import Annotation
from lap_core.datasets.entries import Entry
from lap_core.datasets.names import NameIndex
from lap_core.media.content import has_content, sample_in
from lap_core.workspace.folder import is_upload
from lap_core.workspace.sources import has_its_source
from lap_core.workspace.tables import Captions, Dataset, Json, Stream, Video
from lap_core.workspace.unused import stored_for
from lap_core.workspace.videos import apply_edit, delete_videos, existing_dataset
from lap_core.workspace.workspace import Workspace

_ANNOTATED = ("label", "split", "scene", "start_time", "events", "reviewed", "marks")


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


@dataclass
class Recorder:
    """Records one listing's videos in one dataset, which may be renamed meanwhile."""

    workspace: Workspace
    dataset_name: str  # to create it under
    dataset_id: int | None  # None until it exists
    names: Mapping[Path | str, str]  # for new videos, by their source or else their path
    recorded: set[int] = field(default_factory=set)
    released: set[str] = field(default_factory=set)  # stored files that may now be unused
    notes: list[str] = field(default_factory=list)

    def record(self, found: Sequence[tuple[Entry, Content]]) -> None:
        """Add videos, or update those that have the same footage, in one transaction."""
        with self.workspace.write() as session:
            dataset = self._dataset(session)
            by_stem: dict[str, list[Video]] = {entry.stem: [] for entry, _ in found}
            for video in session.scalars(
                select(Video).filter_by(dataset=dataset).where(Video.stem.in_(by_stem))
            ):
                by_stem[video.stem].append(video)
            videos = [
                self._record(session, dataset, by_stem[entry.stem], entry, content)
                for entry, content in found
            ]
        self.dataset_id = dataset.id
        self.recorded |= {video.id for video in videos}

    def _dataset(self, session: Session) -> Dataset:
        if self.dataset_id is not None:
            return existing_dataset(session, self.dataset_id)
        if not (dataset := session.scalar(select(Dataset).filter_by(name=self.dataset_name))):
            session.add(dataset := Dataset(name=self.dataset_name))
            session.flush()
        return dataset

    def _record(
        self,
        session: Session,
        dataset: Dataset,
        namesakes: list[Video],
        entry: Entry,
        content: Content,
    ) -> Video:
        root = self.workspace.root
        in_place = (v for v in namesakes if v.has_footage and root / str(v.source) == entry.source)
        occupant = next(in_place, None)
        video = _same_video(root, namesakes, occupant, entry, content)
        displaced = occupant if occupant is not video else None
        if displaced:
            path = displaced.path
            self._displace(session, namesakes, displaced, entry)
        elif video is None or video.is_overwritten:
            path = _free_path(entry, {each.path for each in namesakes})
        else:
            path = video.path
        if is_new := video is None:
            video = Video(
                dataset=dataset, stem=entry.stem, imported={}, streams={}, events=[], marks=[]
            )
            namesakes.append(video)
        assert video
        self._take_content(video, entry, content)
        video.path = path
        if displaced:
            video.scene = video.scene or displaced.scene
            self._hold_back_rows(video, displaced, entry)
        _take_annotation(session, video, entry.annotation)
        if is_new:
            wanted = displaced.name if displaced else self.names[entry.source or entry.path]
            _add_named(session, video, wanted)
        return video

    def _displace(
        self, session: Session, namesakes: list[Video], video: Video, entry: Entry
    ) -> None:
        """Make way for other footage. The video stays if anything was said about it alone."""
        label = (entry.annotation if video.damage else entry.apart_from_rows()).label
        if video.marks or video.reviewed or video.label not in (None, label):
            video.path = f"{video.path}@{video.id}"
            session.flush()
            self.notes.append(
                f"{entry.path} now holds other footage, which is a new video. The earlier labels "
                f"and marks stay with '{video.name}'."
            )
        else:
            self.released |= stored_for([video])
            namesakes.remove(video)
            delete_videos(session, [video])

    def _hold_back_rows(self, video: Video, displaced: Video, entry: Entry) -> None:
        """Rows of `labels.csv` that were read for the earlier footage count as read for this too.

        If that footage was cut off or damaged, they were meant for the whole file that is here now.
        """
        if not displaced.damage:
            general = _stated(entry.apart_from_rows())
            held = {k: v for k, v in displaced.imported.items() if k not in general}
            video.imported = held | video.imported

    def _take_content(self, video: Video, entry: Entry, content: Content) -> None:
        root, stored = self.workspace.root, stored_for([video] if video.id else [])
        if entry.source and video.source and video.content_key != content.key:
            video.streams = {name: each for name, each in video.streams.items() if "rows" in each}
            if video.captions and video.captions["captioner"]:
                video.captions = None
        if entry.source or not video.source:  # features that join footage leave its clock alone
            is_spare = (
                entry.source and is_upload(root, entry.source) and has_its_source(root, video)
            )
            if not is_spare:
                video.source = self.workspace.portable(entry.source) if entry.source else None
            video.content_key, video.damage, video.fps = content.key, content.damage, content.fps
            video.frames, video.duration_s = content.frames, content.duration_s
        video.streams = video.streams | content.streams
        video.captions = content.captions or video.captions
        self.released |= stored - stored_for([video])


def joined_video(namesakes: Iterable[Video], entry: Entry) -> Video | None:
    """The video that an entry without footage adds to."""
    by_path = {video.path: video for video in namesakes}
    matches = NameIndex(by_path).find(entry.path)
    return by_path[matches[0]] if len(matches) == 1 else None


def set_generated_captions(workspace: Workspace, video: Video, captions: Captions | None) -> bool:
    """Returns False, and changes nothing, if captions were imported for the video meanwhile."""
    with workspace.write() as session:
        if not (record := session.get(Video, video.id)) or record.content_key != video.content_key:
            return False
        is_free = not record.captions or record.captions["captioner"] is not None
        video.captions = record.captions = captions if is_free else record.captions
        return is_free


def set_footage(workspace: Workspace, video: Video, content: Content) -> None:
    """Record another pass over the same footage."""
    with workspace.write() as session:
        for each in filter(None, (video, session.get(Video, video.id))):
            if each.content_key == content.key:  # it may be replaced or removed meanwhile
                each.streams, each.damage = each.streams | content.streams, content.damage
                each.frames, each.duration_s = content.frames, content.duration_s


def _same_video(
    root: Path, namesakes: Sequence[Video], occupant: Video | None, entry: Entry, content: Content
) -> Video | None:
    """The video with this footage: from this very file, moved here, or uploaded once more."""
    if (source := entry.source) is None:
        return joined_video(namesakes, entry)

    def is_this_footage(video: Video) -> bool:
        if video.content_key == content.key:
            return True
        # A key also differs if it is for another frame rate, or is only a sample.
        may_fit = video.fps != content.fps or video.content_key == sample_in(content.key)
        is_as_long = video.frames == content.frames
        return may_fit and is_as_long and has_content(source, video.fps, video.content_key)

    if occupant and is_this_footage(occupant):
        return occupant
    alike = (video for video in namesakes if video.source and is_this_footage(video))
    moved = (v for v in alike if is_upload(root, source) or not has_its_source(root, v))
    waiting = (video for video in namesakes if not video.source)  # they came as features first
    return min(moved, key=lambda video: video.path != entry.path, default=None) or (
        None if occupant else joined_video(waiting, entry)
    )


def _free_path(entry: Entry, taken: set[str]) -> str:
    parts = (entry.source or Path(entry.path)).parts
    lengths = range(len(Path(entry.path).parts), len(parts) + 1)
    return next(path for n in lengths if (path := Path(*parts[-n:]).as_posix()) not in taken)


def _add_named(session: Session, video: Video, name: str) -> None:
    """No other video changes its name for a newcomer, which gets its id after a name in use."""
    is_taken = session.scalar(select(Video.id).filter_by(dataset_id=video.dataset.id, name=name))
    video.name = name
    session.add(video)
    session.flush()
    video.name = f"{name}@{video.id}" if is_taken else name


def _stated(annotation: Annotation) -> Json:
    return {key: value for key, value in annotation.stated().items() if key in _ANNOTATED}


def _take_annotation(session: Session, video: Video, annotation: Annotation) -> None:
    """Only what the files say anew is applied, so that adding again undoes no edit in the app."""
    stated = _stated(annotation)
    news = {key: value for key, value in stated.items() if video.imported.get(key) != value}
    if annotation.marks:  # they join the marks made here, and replace none
        known = [*video.imported.get("marks", []), *video.marks]
        news["marks"] = video.marks + [each for each in annotation.marks if each not in known]
    video.imported = video.imported | stated
    apply_edit(session, video, news)
