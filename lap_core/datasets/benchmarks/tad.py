"""TAD (Lv et al. 2021): folders of images named like files. The lists in the download decide."""

import re

from lap_core.datasets.annotation import ABNORMAL, NORMAL, TEST, TRAIN, Annotation
from lap_core.datasets.benchmarks.download import Download
from lap_core.datasets.benchmarks.lists import Line


def read(download: Download) -> dict[str, Annotation]:
    videos = {
        line.name: Annotation(_label(line), TRAIN) for line in download.lines("TAD_train.txt")
    }
    for line in download.lines("TAD_test.txt"):
        if len(numbers := line.numbers()) < 4:
            raise line.error("expected the video, its frames, 0 or 1, and an event's start and end")
        frames, is_abnormal, *edges = numbers
        # A normal video's line gives its whole length in place of an event.
        events = line.events(edges, _label(line)) if is_abnormal else []
        videos[line.name] = Annotation(_label(line), TEST, frames=frames, events=events)
    return videos


def _label(line: Line) -> str:
    if line.name.casefold().startswith(NORMAL):
        return NORMAL
    category = re.fullmatch(r"[0-9]+_([A-Za-z]+)_[0-9]+", line.name)
    return category[1][0].upper() + category[1][1:] if category else ABNORMAL
