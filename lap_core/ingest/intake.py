"""Checks each video of an add against its truth and side files, and records those that pass."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lap_core.datasets.entries import Entry, Listing
from lap_core.datasets.names import shortest_names
from lap_core.errors import LapError
from lap_core.ingest.imported import Importer
from lap_core.media.content import has_content, sample_in, sampled_key
from lap_core.timeline import SNIPPET_FRAMES
from lap_core.workspace import Workspace
from lap_core.workspace.edits import fill_splits
from lap_core.workspace.lookup import check_name
from lap_core.workspace.recognition import Content, KnownVideos
from lap_core.workspace.recording import Recorder
from lap_core.workspace.records import Video
from lap_core.workspace.sources import may_differ_unseen
from lap_core.workspace.unused import delete_unused
from lap_core.workspace.videos import get_dataset, videos_of


class Intake:
    """One listing on its way into one dataset. Problems and notes go to the listing."""

    def __init__(
        self, workspace: Workspace, dataset: str, dataset_id: int | None, listing: Listing
    ) -> None:
        check_name(dataset, "dataset")
        self.workspace, self.listing = workspace, listing
        earlier = videos_of(workspace, dataset_id) if dataset_id else []
        has_side_files = any(entry.features or not entry.source for entry in listing.entries)
        self._importer = Importer(
            workspace.root, earlier if has_side_files else [], listing.entries
        )
        self._earlier, self._known = earlier, KnownVideos(workspace.root, earlier)
        names = _names(workspace.root, earlier, listing.entries)
        self._recorder = Recorder(
            workspace, dataset, dataset_id, self._known, names, notes=listing.notes
        )

    def dataset_name(self) -> str:
        known = self._recorder.dataset_id
        return get_dataset(self.workspace, known).name if known else self._recorder.dataset_name

    def videos(self) -> list[Video]:
        """Read the videos recorded so far. Their splits may change as later videos arrive."""
        dataset_id, recorded = self._recorder.dataset_id, self._recorder.recorded
        videos = videos_of(self.workspace, dataset_id) if dataset_id and recorded else []
        return [video for video in videos if video.id in recorded]

    def with_footage(self) -> list[Entry]:
        """The entries to analyse. One that is stored under a sample alone keeps that key if it may.

        It may not if its file was written to since, or if two videos share the sample.
        """
        videos = [video for video in self._earlier if video.source]
        keys = Counter(video.content_key for video in videos)
        by_sample = {
            (video.stem, key): video
            for video in videos
            if (key := video.content_key) == sample_in(key) and keys[key] == 1
        }
        stems, root = {stem for stem, _ in by_sample}, self.workspace.root

        def keyed(entry: Entry) -> Entry:
            with suppress(OSError):  # its own turn will report the cause
                key = sampled_key(entry.footage, entry.annotation.fps)
                if video := by_sample.get((entry.stem, key)):
                    earlier = root / str(video.source)
                    is_this_file = earlier == entry.source or not earlier.exists()
                    if is_this_file and not may_differ_unseen(root, video, entry.footage):
                        return replace(entry, content_key=key)
            return entry

        entries = (entry for entry in self.listing.entries if entry.source)
        return [keyed(entry) if entry.stem in stems else entry for entry in entries]

    def earlier_footage(self, entry: Entry) -> Content | None:
        """What is known of the video that this entry only adds features, captions or labels to."""
        video = self._known.joined_by(entry)
        if video is None or (not video.source and entry.annotation.frames):
            return None
        computed = {name: s for name, s in video.streams.items() if not video.has_imported(name)}
        return Content(
            video.content_key, video.frames, video.duration_s, None, computed, fps=video.fps
        )

    def take(self, found: list[tuple[Entry, Content | None]]) -> None:
        passed = []
        for listed, footage in found:
            try:
                content = self._importer.content(listed, footage)
                entry = self._without_foreign_rows(listed, content)
                _check_truth(entry, content)
            except LapError as error:
                self.listing.problems.append(str(error))
                continue
            passed.append((entry, content))
            if content.damage:
                self.listing.notes.append(f"{entry.path} is {content.damage}.")
        if passed:
            self._recorder.record(passed)

    def fill_splits(self) -> int:
        dataset_id = self._recorder.dataset_id
        return (
            fill_splits(self.workspace, dataset_id) if dataset_id and self._recorder.recorded else 0
        )

    def close(self) -> None:
        """Delete what was stored for footage, features and captions that have been replaced."""
        if self._recorder.released:
            delete_unused(self.workspace, self._recorder.released)

    def _without_foreign_rows(self, entry: Entry, content: Content) -> Entry:
        """An exported row names its footage, and must not be believed of any other."""
        meant = entry.annotation.content
        if meant in (None, content.key, sample_in(content.key)) or not entry.source:
            return entry
        if has_content(entry.source, None, str(meant)):  # a frame rate was given since
            return entry
        self.listing.notes.append(
            f"The rows for {entry.path} were exported for other footage, so they are not used. "
            "If it is the same recording, clear their column 'content'."
        )
        return replace(entry, annotation=entry.apart_from_rows())


def _names(root: Path, earlier: list[Video], entries: list[Entry]) -> dict[Path | str, str]:
    """The shortest name that tells each entry from the others and from the dataset's videos."""
    places = [root / video.source if video.source else video.path for video in earlier]
    places = list(dict.fromkeys([*places, *(entry.source or entry.path for entry in entries)]))
    names = shortest_names([Path(place).as_posix() for place in places])
    return dict(zip(places, names, strict=True))


def _check_truth(entry: Entry, content: Content) -> None:
    """An event may run past the end, but one that starts there belongs to another video."""
    if content.damage:
        return
    length = f"{content.frames} frames ({content.duration_s:.1f} s)"
    has = f"{entry.path} was left out: it has {length}"
    stated = entry.annotation.frames
    if stated and abs(stated - content.frames) > SNIPPET_FRAMES:
        raise LapError(f"{has}, but its truth is for {stated}. Check that they belong together.")
    if any(mark["start_frame"] >= content.frames for mark in entry.annotation.marks or []):
        raise LapError(f"{has}, but a mark starts after that. Correct its row.")
    for event in entry.annotation.events or []:
        if event["start"] >= (content.duration_s if event["unit"] == "s" else content.frames):
            raise LapError(
                f"{has}, but an event starts at {event['start']:g} ({event['unit']}). "
                "Correct its truth."
            )
