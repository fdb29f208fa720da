"""XD-Violence (Wu et al. 2020): names give the classes, and only folders give the splits."""

from lap_core.datasets.annotation import NORMAL, TEST, TRAIN, Annotation
from lap_core.datasets.benchmarks.download import Download
from lap_core.errors import LapError

_CLASSES = {
    "A": NORMAL,
    "B1": "Fighting",
    "B2": "Shooting",
    "B4": "Riot",
    "B5": "Abuse",
    "B6": "CarAccident",
    "G": "Explosion",
}


def read(download: Download) -> dict[str, Annotation]:
    videos = {
        name: Annotation(_label(name), _split(download, name))
        for name in sorted(download.names)
        if "_label_" in name
    }
    has_normal_test = any((each.label, each.split) == (NORMAL, TEST) for each in videos.values())
    for line in download.lines("annotations.txt"):
        if "_label_" not in line.name:
            raise line.error(f"'{line.name}' is not the name of an XD-Violence video")
        events = line.events(line.numbers(), _label(line.name), with_end=True)
        videos[line.name] = Annotation(_label(line.name), TEST, events=events)
    if not has_normal_test and any(each.label == NORMAL for each in videos.values()):
        raise LapError(
            "annotations.txt has no line for normal test videos, so only their folder can mark "
            "them. Keep the test videos or features in a folder with 'test' in its name."
        )
    return videos


def _label(name: str) -> str:
    codes = [code for code in name.rpartition("_label_")[2].split("-") if code != "0"]
    if unknown := set(codes) - _CLASSES.keys():
        raise LapError(
            f"'{name}' has the class '{min(unknown)}', not one of {', '.join(_CLASSES)}."
        )
    return "+".join(dict.fromkeys(_CLASSES[code] for code in codes))


def _split(download: Download, name: str) -> str:
    features = (files[0] for files in download.features.get(name, {}).values())
    return download.folder_split(download.footage.get(name) or next(features)) or TRAIN
