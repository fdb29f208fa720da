"""What a dataset has to teach a model, and whether a model has heard the latest. Needs no torch."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from lap_core.datasets.annotation import NORMAL, TEST, TRAIN, categories
from lap_core.fingerprints import fingerprint
from lap_core.library.snapshot import library_snapshot
from lap_core.semantics.dictionary import Dictionary
from lap_core.workspace import Workspace
from lap_core.workspace.records import Model, Video

VALIDATION_SHARE = 0.1
VIDEOS_TO_VALIDATE = 20  # of each class; with fewer, every video is needed to learn from
_HASH_CHARACTERS = 12


@dataclass(frozen=True)
class DatasetCounts:
    """A dataset in numbers, as training and evaluation see it."""

    normal_videos: int
    abnormal_videos: int
    marked_videos: int  # that teach through their marks alone
    confirmed_marks: int
    dismissed_marks: int
    reviewed_videos: int
    test_videos: int
    uncaptioned_videos: int  # of those that teach
    open_categories: list[str]  # that open-set can leave out, most tested first
    data_versions: tuple[str, ...]  # with and without captions, and for one-class models

    @property
    def lacks(self) -> list[str]:
        """The classes that nothing teaches yet."""
        taught = {
            "normal": self.normal_videos + self.dismissed_marks + self.reviewed_videos,
            "abnormal": self.abnormal_videos + self.confirmed_marks,
        }
        return [name for name, count in taught.items() if not count]

    @property
    def smaller_class(self) -> int:
        return min(self.normal_videos, self.abnormal_videos)


def counts_of(workspace: Workspace, dataset: str) -> DatasetCounts:
    """Count what a dataset has to teach and to test with.

    Until something is written, asking again costs nothing.
    """
    return _counts_at(workspace, dataset, workspace.revision())


def changes_since(model: Model, counts: DatasetCounts, dictionary: Dictionary) -> list[str]:
    """What is no longer as it was when the model was trained."""
    changed = {
        "labels, marks or videos": model.card["data_version"] not in counts.data_versions,
        "prompts": model.card.get("dictionary_version") not in (None, dictionary.version),
    }
    return [what for what, has_changed in changed.items() if has_changed]


def training_videos(videos: Sequence[Video]) -> list[Video]:
    """Pick the videos that teach, in an order that does not depend on when they were added."""
    teaching = (
        v for v in videos if v.split == TRAIN or (v.label is None and (v.marks or v.reviewed))
    )
    return sorted(teaching, key=lambda video: video.path)


def footage_hashes(videos: Iterable[Video]) -> list[str]:
    """Short hashes that copies of the same footage share, and that give away nothing of it."""
    return sorted({video.content_key[:_HASH_CHARACTERS] for video in videos})


def video_label(video: Video) -> bool | None:
    """Whether the video as a whole teaches 'abnormal'; None if only its marks can be relied on."""
    if video.label is None or (video.label == NORMAL and not video.is_normal):
        return None
    return video.label != NORMAL


def data_version(videos: Sequence[Video], *, with_captions: bool = True) -> str:
    """Changes when the videos' labels, marks, features or captions do."""

    def files(video: Video) -> list[str]:
        stored = (stream.file for stream in video.stored_streams.values())
        return sorted([*stored, video.captions.file if with_captions and video.captions else ""])

    def said(video: Video) -> object:
        marks = [(each["start_frame"], each["end_frame"], each["label"]) for each in video.marks]
        return video.label, marks, video.events if video.reviewed else None

    return fingerprint([(video.path, said(video), video.frames, files(video)) for video in videos])


def normal_version(videos: Sequence[Video]) -> str:
    """Changes when what a one-class model would learn from does."""
    normal = [v for v in videos if video_label(v) is False or v.marks or v.reviewed]
    return fingerprint(data_version(normal, with_captions=False), [v.scene for v in normal])


@lru_cache(maxsize=16)
def _counts_at(workspace: Workspace, dataset: str, _revision: int) -> DatasetCounts:
    videos = library_snapshot(workspace).of_dataset(dataset)
    teaching, tested = training_videos(videos), [video for video in videos if video.split == TEST]
    labels = Counter(map(video_label, teaching))
    marks = Counter(mark["label"] != NORMAL for video in teaching for mark in video.marks)
    trained = {name for video in teaching for name in categories(video.label)}
    in_both = Counter(n for video in tested for n in categories(video.label) if n in trained)
    return DatasetCounts(
        normal_videos=labels[False],
        abnormal_videos=labels[True],
        marked_videos=labels[None],
        confirmed_marks=marks[True],
        dismissed_marks=marks[False],
        reviewed_videos=sum(video.reviewed for video in teaching),
        test_videos=len(tested),
        uncaptioned_videos=sum(not (v.captions or "text" in v.streams) for v in teaching),
        open_categories=[name for name, _ in in_both.most_common()] if len(trained) > 1 else [],
        data_versions=(
            data_version(teaching),
            data_version(teaching, with_captions=False),
            normal_version(teaching),
        ),
    )
