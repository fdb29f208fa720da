"""What paths say about videos: their names, and the labels, cameras and times in them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import takewhile
from pathlib import PurePath, PurePosixPath

from lap_core.datasets.annotation import (
    ABNORMAL,
    NORMAL,
    SPLIT_WORDS,
    TEST,
    TRAIN,
    Annotation,
    may_mean_normal,
    parse_label,
)
from lap_core.errors import LapError
from lap_core.files import as_it_looks
from lap_core.media.formats import VIDEO_SUFFIXES

_TIME_FIELDS = {"%Y": 4, "%y": 2, "%m": 2, "%d": 2, "%H": 2, "%M": 2, "%S": 2}
_CONTAINER_FOLDERS = {"clips", "data", "footage", "frames", "images", "video", "videos"}


def without_suffix(path: str) -> str:
    """Only a video's suffix goes, since names such as `Film.2001__#00-01` hold dots."""
    suffix = PurePosixPath(path).suffix
    return path.removesuffix(suffix) if suffix.lower() in VIDEO_SUFFIXES else path


def shortest_names(paths: Sequence[str]) -> list[str]:
    """Each path's stem, with as much of the path as makes it unique."""
    bare = Counter(map(without_suffix, paths))
    kept = [path if bare[without_suffix(path)] > 1 else without_suffix(path) for path in paths]
    counts = Counter(tail for path in paths for tail in _spellings(path))
    return [next((tail for tail in _tails(path) if counts[tail] == 1), path) for path in kept]


def distinct_paths(places: Sequence[str], shortest: Sequence[str]) -> list[str]:
    """Each of the `shortest` paths, with more of its place's folders until it fits no other."""
    counts = Counter(tail for place in set(places) for tail in _tails(place))
    return [
        next((t for t in _tails(place)[least.count("/") :] if counts[t] == 1), place)
        for place, least in zip(places, shortest, strict=True)
    ]


def folders_in_common(written: str, path: PurePath) -> int:
    """How many of the folders in a written path, from the last one up, are those of `path`."""
    pairs = zip(written.split("/")[-2::-1], path.parts[-2::-1], strict=False)
    return sum(1 for _ in takewhile(lambda pair: _fold(pair[0]) == _fold(pair[1]), pairs))


class NameIndex:
    """Finds videos by a name or path as someone typed it: any case, with or without a suffix."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._exact: dict[str, list[str]] = defaultdict(list)
        self._loose: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            for tail in _tails(without_suffix(path)):
                self._loose[_fold(tail)].append(path)
            for form in {path, without_suffix(path)}:
                self._exact[form].append(path)

    def find(self, written: str) -> list[str]:
        """The paths that fit best; more than one if the name is ambiguous."""
        written = written.replace("\\", "/").removeprefix("./").rstrip("/")
        if exact := self._exact.get(written):
            return exact
        for tail in reversed(_tails(without_suffix(written))):
            # Leading folders may be another machine's, but a video's own folders must agree.
            fitting = [
                path
                for path in self._loose.get(_fold(tail), [])
                if tail == without_suffix(written) or _fold(without_suffix(path)) == _fold(tail)
            ]
            if fitting:  # the suffix and the letter case still tell namesakes apart
                as_written = [path for path in fitting if written in _spellings(path)]
                return as_written or fitting
        return []


def labels_from_folders(paths: Sequence[str], root_name: str) -> list[Annotation]:
    """Split and label from folders such as `test/Fighting/` or `normal/`.

    Any other folder is a category only under a split or beside a normal one, and never if it has a
    digit, so that cameras and dates do not become labels.
    """
    folders = [PurePosixPath(path).parts[:-1] for path in paths]
    with_normal = {
        parts[:depth]
        for parts in folders
        for depth, name in enumerate(parts)
        if _stated_label(name) == NORMAL
    }

    def annotate(parts: tuple[str, ...]) -> Annotation:
        label, split = _stated_label(root_name), None
        if () in with_normal:
            split = SPLIT_WORDS.get(root_name.casefold())
        for depth, name in enumerate(parts):
            above = parts[depth - 1].casefold() if depth else ""
            may_be_category = (
                parts[:depth] in with_normal or above in SPLIT_WORDS or label == ABNORMAL
            )
            if name.casefold() in SPLIT_WORDS:
                split = SPLIT_WORDS[name.casefold()]
            elif stated := _stated_label(name):
                label = stated
            elif may_be_category and label in {None, ABNORMAL} and _is_category(name):
                label = parse_label(name)
        return Annotation(label, split if label else None)

    return [annotate(parts) for parts in folders]


def split_of_folders(folders: Iterable[PurePath]) -> str | None:
    """The split in the first name that holds one, such as `testing_videos` or `XDTrain`."""
    names = (folder.name.casefold() for folder in folders)
    return next((split for name in names for split in (TRAIN, TEST) if split in name), None)


class NamePattern:
    """Reads camera and start from the end of a path, as in `{camera}_%Y-%m-%d_%H-%M-%S`."""

    def __init__(self, pattern: str) -> None:
        self._fields: list[str] = []
        expression = ""
        for token in re.findall(r"\{.*?\}|%.|.", without_suffix(pattern.replace("\\", "/"))):
            if token in {"{camera}", "{scene}", *_TIME_FIELDS}:
                self._fields.append(token)
                digits = _TIME_FIELDS.get(token)
                expression += f"([0-9]{{{digits}}})" if digits else "([^/]+?)"
            elif len(token) > 1:
                raise LapError(
                    f"The pattern has '{token}', which is not one of {{camera}}, "
                    f"{', '.join(_TIME_FIELDS)} and *."
                )
            else:
                expression += "[^/]*?" if token == "*" else re.escape(token)
        times = {field.replace("%y", "%Y") for field in self._fields if field in _TIME_FIELDS}
        if not self._fields or (times and not times >= {"%Y", "%m", "%d"}):
            raise LapError(
                f"The pattern '{pattern}' needs {{camera}}, or a whole date, as in "
                "{camera}_%Y-%m-%d_%H-%M-%S."
            )
        self._expression = re.compile(f"(?:^|/){expression}$", re.IGNORECASE)

    def read(self, path: PurePath) -> Annotation:
        """Says nothing if the path does not fit, or holds no real date."""
        if not (match := self._expression.search(without_suffix(path.as_posix()))):
            return Annotation()
        # Recorders write the start and then the end, so the first of a repeated field counts.
        values = dict(zip(self._fields[::-1], match.groups()[::-1], strict=True))
        scene = values.pop("{camera}", None) or values.pop("{scene}", None)
        try:
            start = datetime.strptime(" ".join(values.values()), " ".join(values))
        except ValueError:
            return Annotation()
        return Annotation(scene=scene, start_time=start.isoformat() if values else None)


def _tails(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]


def _spellings(path: str) -> set[str]:
    return {*_tails(path), *_tails(without_suffix(path))}


def _fold(text: str) -> str:
    return as_it_looks(text).casefold()


def _stated_label(folder: str) -> str | None:
    """`Training_Normal_Videos` is normal, and `Normal Street` is only a place."""
    filler = {*SPLIT_WORDS, *_CONTAINER_FOLDERS, "part", "event", "events", "for", "recognition"}
    words = [word for word in re.findall(r"[^\W\d_]+", folder.casefold()) if word not in filler]
    if words[:1] == ["normal"] and set(words[1:]) <= {"anomaly"}:
        return NORMAL
    return ABNORMAL if words in (["abnormal"], ["anomaly"], ["anomalies"], ["anomalous"]) else None


def _is_category(folder: str) -> bool:
    is_camera = re.match(r"(cam|camera|channel|site)(\b|_)", folder, re.IGNORECASE)
    is_place = is_camera or re.search(r"\d", folder) or folder.casefold() in _CONTAINER_FOLDERS
    return not (is_place or may_mean_normal(folder))
