"""UCF-Crime (Sultani et al. 2018): up to two events a video, 1-based, the end included."""

import re

from lap_core.datasets.annotation import NORMAL, TEST, TRAIN, Annotation
from lap_core.datasets.benchmarks.download import Download


def read(download: Download) -> dict[str, Annotation]:
    """Without the list of training videos, every video that has no truth is one."""
    if download.find("Anomaly_Train.txt"):
        training = [line.name for line in download.lines("Anomaly_Train.txt")]
    else:
        training = sorted(download.names)
    videos = {name: Annotation(_label(name), TRAIN) for name in training}
    for line in download.lines("Temporal_Anomaly_Annotation*.txt"):
        events = line.events(line.numbers(skip=1), _label(line.name), first_frame=1, with_end=True)
        videos[line.name] = Annotation(_label(line.name), TEST, events=events)
    return videos


def _label(name: str) -> str:
    category = re.split(r"[_0-9]", name)[0]
    return NORMAL if category.casefold() == NORMAL else category
