"""Records analysed videos: new ones, known ones, and those that have overwritten another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import Annotation
from lap_core.datasets.entries import Entry
from lap_core.workspace.edits import apply_edit, delete_videos
from lap_core.workspace.folder import is_upload
from lap_core.workspace.recognition import Content, KnownVideos, is_same_footage
from lap_core.workspace.records import Captions, Json, Origin, Stream, Video
from lap_core.workspace.sources import has_its_source
from lap_core.workspace.summaries import outdate
from lap_core.workspace.tables import DatasetRow, VideoRow
from lap_core.workspace.unused import stored_for
from lap_core.workspace.videos import existing_dataset
from lap_core.workspace.workspace import Workspace

_ANNOTATED = ("label", "split", "scene", "start_time", "events", "reviewed", "marks")


@dataclass
class Recorder:
    """Records one listing's videos in one dataset, which may be renamed meanwhile."""

    workspace: Workspace
    dataset_name: str  # to create it under
    dataset_id: int | None  # None until it exists
    known: KnownVideos
    names: Mapping[Path | str, str]  # for new videos, by their source or else their path
    recorded: set[int] = field(default_factory=set)
    released: set[str] = field(default_factory=set)  # stored files that may now be unused
    notes: list[str] = field(default_factory=list)

    def record(self, found: Sequence[tuple[Entry, Content]]) -> None:
        """Add videos, or update those that have the same footage, in one transaction."""
        with self.workspace.write() as session:
            dataset = self._dataset(session)
            videos = [self._record(session, dataset, entry, content) for entry, content in found]
        self.dataset_id = dataset.id
        self.recorded |= {video.id for video in videos}

    def _dataset(self, session: Session) -> DatasetRow:
        if self.dataset_id is not None:
            return existing_dataset(session, self.dataset_id)
        if not (dataset := session.scalar(select(DatasetRow).filter_by(name=self.dataset_name))):
            session.add(dataset := DatasetRow(name=self.dataset_name))
            session.flush()
        return dataset

    def _record(
        self, session: Session, dataset: DatasetRow, entry: Entry, content: Content
    ) -> VideoRow:
        video, displaced = self._find(session, dataset, entry, content)
        earlier = (displaced.frozen(), displaced.imported) if displaced else None
        if displaced:
            path = displaced.path
            self._displace(session, displaced, entry)
        elif video is None or video.is_overwritten:
            path = _free_path(session, dataset, entry)
        else:
            path = video.path
        if is_new := video is None:
            video = VideoRow(dataset=dataset, stem=entry.stem, imported={}, streams={}, events=[])
        assert video
        before = None if is_new else video.frozen()
        self._take_content(video, before, entry, content)
        video.path, video.is_overwritten = path, False
        if earlier:
            apply_edit(session, video, {"scene": video.scene or earlier[0].scene})
            _hold_back_rows(video, *earlier, entry)
        _take_annotation(session, video, entry.annotation)
        if is_new:
            wanted = earlier[0].name if earlier else self.names[entry.source or entry.path]
            _add_named(session, video, wanted)
        if not before or before.scored_content() != video.frozen().scored_content():
            outdate(session, video)
        return video

    def _find(
        self, session: Session, dataset: DatasetRow, entry: Entry, content: Content
    ) -> tuple[VideoRow | None, VideoRow | None]:
        """The video that this entry is, and another whose file it has overwritten, if any."""
        present = select(VideoRow).filter_by(dataset_id=dataset.id, is_overwritten=False)
        if entry.source is None:
            joined = self.known.joined_by(entry)
            wanted = VideoRow.id == joined.id if joined else VideoRow.path == entry.path
            return session.scalar(present.where(wanted)), None
        occupant = session.scalar(present.filter_by(source=self.workspace.portable(entry.source)))
        if occupant and is_same_footage(occupant.frozen(), entry.source, content):
            return occupant, None
        found = self.known.take_moved(entry, content)
        found = found or (None if occupant else self.known.take_waiting(entry))
        return session.get(VideoRow, found.id) if found else None, occupant

    def _displace(self, session: Session, video: VideoRow, entry: Entry) -> None:
        """Make way for other footage. The video stays if anything was said about it alone."""
        label = (entry.annotation if video.damage else entry.apart_from_rows()).label
        if video.marks or video.reviewed or video.label not in (None, label):
            video.path, video.is_overwritten = f"{video.path}@{video.id}", True
            session.flush()
            self.notes.append(
                f"{entry.path} now holds other footage, which is a new video. The earlier labels "
                f"and marks stay with '{video.name}'."
            )
        else:
            self.released |= stored_for([video.frozen()])
            delete_videos(session, [video])

    def _take_content(
        self, video: VideoRow, before: Video | None, entry: Entry, content: Content
    ) -> None:
        root = self.workspace.root
        if entry.source and video.source and video.content_key != content.key:
            video.streams = {n: s for n, s in video.streams.items() if s.origin == Origin.IMPORT}
            if video.captions and video.captions.captioner:
                video.captions = None
        if entry.source or not video.source:  # features that join footage leave its clock alone
            is_spare = entry.source and is_upload(root, entry.source)
            if not (is_spare and before and has_its_source(root, before)):
                video.source = self.workspace.portable(entry.source) if entry.source else None
            video.content_key, video.damage, video.fps = content.key, content.damage, content.fps
            video.frames, video.duration_s = content.frames, content.duration_s
        video.streams = _with_streams(video.streams, content)
        video.captions = content.captions or video.captions
        if before:
            self.released |= stored_for([before]) - stored_for([video.frozen()])


def set_generated_captions(workspace: Workspace, video: Video, captions: Captions | None) -> bool:
    """Give a video these captions.

    Returns False, and changes nothing, if captions were imported for the video meanwhile.
    """
    with workspace.write() as session:
        if not (row := session.get(VideoRow, video.id)) or row.content_key != video.content_key:
            return False
        is_free = not row.captions or row.captions.captioner is not None
        if is_free and row.captions != captions:
            row.captions = captions
            outdate(session, row)
        return is_free


def set_footage(workspace: Workspace, video: Video, content: Content) -> None:
    """Record another pass over the same footage, unless it was replaced or removed meanwhile."""
    with workspace.write() as session:
        if (row := session.get(VideoRow, video.id)) and row.content_key == content.key:
            row.streams, row.damage = _with_streams(row.streams, content), content.damage
            row.frames, row.duration_s = content.frames, content.duration_s
            outdate(session, row)


def _hold_back_rows(video: VideoRow, displaced: Video, imported: Json, entry: Entry) -> None:
    """Rows of `labels.csv` that were read for the displaced footage count as read for this too.

    If that footage was cut off or damaged, they were meant for the whole file that is here now.
    """
    if not displaced.damage:
        general = _stated(entry.apart_from_rows())
        video.imported = {k: v for k, v in imported.items() if k not in general} | video.imported


def _free_path(session: Session, dataset: DatasetRow, entry: Entry) -> str:
    parts = (entry.source or Path(entry.path)).parts
    paths = (
        Path(*parts[-n:]).as_posix() for n in range(len(Path(entry.path).parts), len(parts) + 1)
    )
    taken = select(VideoRow.id).filter_by(dataset_id=dataset.id)
    return next(path for path in paths if not session.scalar(taken.filter_by(path=path)))


def _add_named(session: Session, video: VideoRow, name: str) -> None:
    """No other video changes its name for a newcomer, which gets its id after a name in use."""
    is_taken = session.scalar(select(VideoRow.id).filter_by(dataset_id=video.dataset.id, name=name))
    video.name = name
    session.add(video)
    session.flush()
    video.name = f"{name}@{video.id}" if is_taken else name


def _stated(annotation: Annotation) -> Json:
    return {key: value for key, value in annotation.stated().items() if key in _ANNOTATED}


def _take_annotation(session: Session, video: VideoRow, annotation: Annotation) -> None:
    """Only what the files say anew is applied, so that adding again undoes no edit in the app."""
    stated = _stated(annotation)
    news = {key: value for key, value in stated.items() if video.imported.get(key) != value}
    if annotation.marks:  # they join the marks made here, and replace none
        known = [*video.imported.get("marks", []), *video.marks]
        news["marks"] = video.marks + [each for each in annotation.marks if each not in known]
    video.imported = video.imported | stated
    apply_edit(session, video, news)


def _with_streams(earlier: dict[str, Stream], content: Content) -> dict[str, Stream]:
    """A new reading of the footage replaces every stream of the last one."""
    is_read = any(stream.origin == Origin.FOOTAGE for stream in content.streams.values())
    kept = {n: s for n, s in earlier.items() if not is_read or s.origin != Origin.FOOTAGE}
    return kept | content.streams
